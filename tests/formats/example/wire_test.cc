#include <gtest/gtest.h>

#include "feedline/formats/example/key_table.h"
#include "feedline/formats/example/varints.h"
#include "feedline/tests/formats/example/random_records.h"

namespace feedline::wire {
namespace {

// The count, then the values that fit. Input and output have no spare bytes, for the sanitizer.
std::vector<int64_t> Decoded(decltype(DecodeVarints) decode, std::string_view packed,
                             int64_t room) {
  const std::vector<char> exact(packed.begin(), packed.end());
  std::vector<int64_t> values(room);
  const int64_t count = decode({exact.data(), exact.size()}, values.data(), room);
  values.resize(std::clamp<int64_t>(count, 0, room));
  values.insert(values.begin(), count);
  return values;
}

TEST(VarintsTest, BothDecodersReadWhatWasWrittenIntoAnyRoom) {
  RandomRecords random(1);
  for (int round = 0; round < 3000; ++round) {
    const int64_t count = random.Below(200);
    const int64_t room = random.Below(2) == 0 ? count + kVarintSlack : random.Below(250);
    const uint64_t mask = UINT64_MAX >> (random.Below(2) == 0 ? 36 + random.Below(28) : 0);
    std::vector<int64_t> expected = {count};
    std::string packed;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t value = random.Number() & mask;
      packed += Varint(value);
      if (i < room) expected.push_back(static_cast<int64_t>(value));
    }
    ASSERT_EQ(Decoded(DecodeVarints, packed, room), expected);
    ASSERT_EQ(Decoded(DecodeVarintsPortable, packed, room), expected);
  }
}

TEST(VarintsTest, BothDecodersAgreeOnArbitraryBytes) {
  RandomRecords random(2);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    const size_t tenths_continued = random.Below(9);
    std::string packed(random.Below(150), 0);
    for (char& byte : packed) {
      byte = static_cast<char>(random.Below(128) | (random.Below(10) < tenths_continued ? 128 : 0));
    }
    const int64_t room = random.Below(200);
    const std::vector<int64_t> expected = Decoded(DecodeVarintsPortable, packed, room);
    ASSERT_EQ(Decoded(DecodeVarints, packed, room), expected);
    refused += expected[0] < 0 ? 1 : 0;
  }
  EXPECT_GT(refused, 500);
  EXPECT_LT(refused, 4500);
}

TEST(VarintsTest, ElevenBytesAreTooManyAtAnyOffset) {
  for (size_t before = 0; before < 100; ++before) {
    const std::string start = std::string(before, 1) + std::string(9, '\x80');
    EXPECT_EQ(Decoded(DecodeVarints, start + "\x01", 200).back(), INT64_MIN);
    EXPECT_EQ(Decoded(DecodeVarints, start + "\x80\x01", 200)[0], -1);
  }
}

TEST(VarintsTest, GroupsAreJoinedAlikeWithAndWithoutPext) {
  RandomRecords random(3);
  for (int round = 0; round < 1000; ++round) {
    const uint64_t value = random.Number() >> 8;
    const auto word = Load<uint64_t>((Varint(value) + std::string(8, 0)).data());
    ASSERT_EQ(JoinSevenBitGroups(word, false), value);
    ASSERT_EQ(JoinSevenBitGroups(word, kHasFastPext), value);
  }
}

TEST(KeyTableTest, TellsApartNamesThatDifferInAnyOneByte) {
  std::vector<std::string> names;
  std::vector<std::string> others;
  for (size_t size = 0; size < 70; ++size) {
    names.emplace_back(size, '\0');
    for (size_t at = 0; at < size; ++at) {
      names.emplace_back(size, '\0')[at] = 'a';
      others.emplace_back(size, '\0')[at] = 'b';
    }
  }
  const KeyTable table(names);
  for (size_t i = 0; i < names.size(); ++i) ASSERT_EQ(table.Find(names[i]), i);
  for (const std::string& other : others) ASSERT_EQ(table.Find(other), table.size());
}

TEST(KeyTableTest, AnEmptyTableFindsNothing) {
  const KeyTable table({});
  EXPECT_EQ(table.Find(""), table.size());
  EXPECT_EQ(table.Find("a"), table.size());
}

}  // namespace
}  // namespace feedline::wire
