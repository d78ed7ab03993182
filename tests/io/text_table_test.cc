#include "feedline/base/text_table.h"

#include <gtest/gtest.h>

namespace feedline {
namespace {

TEST(AlignColumns, CountsCharactersAndLetsALastCellRunOn) {
  EXPECT_EQ(AlignColumns({{"größe", "1", "x"}, {"a", "a long note", ""}, {}, {"one long line"}}),
            "größe  1  x\n"
            "a      a long note\n"
            "\n"
            "one long line\n");
}

TEST(AlignColumns, SetsNumbersRight) {
  EXPECT_EQ(AlignColumns({{"queue", "size", "in"}, {"é", "7", "1024"}}, Alignment::kNumbers),
            "queue  size    in\n"
            "é         7  1024\n");
}

}  // namespace
}  // namespace feedline
