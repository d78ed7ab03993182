#include "feedline/formats/csv/line_parser.h"

#include <random>

#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using Fields = std::vector<std::string_view>;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

StatusOr<Fields> Split(std::string_view line, size_t count, const CsvDialect& dialect = {}) {
  Fields fields(count);
  FL_RETURN_IF_ERROR(SplitFields(line, dialect, fields));
  return fields;
}

TEST(CsvFieldsTest, FollowsTensorFlow) {
  EXPECT_EQ(Must(Split(R"("a,b",,"c""d",)", 4)), (Fields{"a,b", "", R"(c""d)", ""}));
  EXPECT_EQ(Must(Split("\r\na,\n\"b\n\"", 2)), (Fields{"a", "b\n"}));
  EXPECT_EQ(Must(Split(R"("a;b")", 2, {';', std::nullopt})), (Fields{"\"a", "b\""}));
  EXPECT_EQ(Must(Split(R"(a,b,"open)", 1, {.selected = {1}})), Fields{"b"});
  EXPECT_TRUE(Fails(Split("", 1), kInvalid, {"expected 1 fields", "found 0"}));
  EXPECT_TRUE(Fails(Split("a,b,", 2), kInvalid, {"expected 2 fields", "found 3"}));
  EXPECT_TRUE(Fails(Split("a,b", 1, {.selected = {2}}), kInvalid, {"at least 3"}));
  EXPECT_TRUE(Fails(Split("a,b\r", 2), kInvalid, {"field 1", "line break"}));
  EXPECT_TRUE(Fails(Split("a\"b", 1), kInvalid, {"a quote"}));
  EXPECT_TRUE(Fails(Split(R"("a"b)", 1), kInvalid, {"'b'"}));
  EXPECT_TRUE(Fails(Split(R"("a"")", 1), kInvalid, {"closing quote"}));
}

TEST(CsvFieldsTest, ALenientDialectTakesWhatPeopleWrite) {
  const CsvDialect lenient{.lenient = true};
  EXPECT_EQ(Must(Split("5\" nail, \"a,b\" ,\rc,", 4, lenient)),
            (Fields{"5\" nail", "a,b", "\rc", ""}));
  EXPECT_EQ(Must(Split("", 1, lenient)), Fields{""});
  EXPECT_EQ(Must(Split("a,  b ", 2, {.lenient = true, .spaced = true})), (Fields{"a", "b "}));
  EXPECT_TRUE(Fails(Split(R"(a,"b"c)", 2, lenient), kInvalid, {"cell 2", "closing quote"}));
}

TEST(CsvFieldsTest, RowsAndFieldsComeBackAsTheyWereWritten) {
  std::mt19937 random(3);
  for (int round = 0; round < 3000; ++round) {
    CsvDialect dialect{.quote = "\"'"[random() % 2], .lenient = true};
    if (random() % 2 == 0) dialect.escape = '\\';
    if (dialect.escape && random() % 3 == 0) dialect.quote.reset();
    std::vector<std::string> texts(1 + random() % 4);
    std::string row;
    for (std::string& text : texts) {
      for (int size = random() % 6; size > 0; --size) text += "a ,\"'\\\n"[random() % 7];
      const bool quoted = dialect.quote && (!dialect.escape || random() % 2 == 0);
      if (&text != texts.data()) row += ',';
      if (quoted) row += *dialect.quote;
      for (const char c : text) {
        if (c == dialect.quote && quoted && (!dialect.escape || random() % 2 == 0)) {
          row += c;
        } else if (c == dialect.quote || c == dialect.escape ||
                   (!quoted && (c == ',' || c == '\n'))) {
          row += '\\';
        }
        row += c;
      }
      if (quoted) row += *dialect.quote;
    }
    ASSERT_EQ(FindRowEnd(row + "\nnext\n", dialect).newline, row.size()) << row;
    Fields fields;
    ASSERT_OK(SplitAllFields(row, dialect, fields)) << row;
    ASSERT_EQ(fields.size(), texts.size()) << row;
    for (size_t i = 0; i < fields.size(); ++i) {
      ASSERT_EQ(Unescaped(row, fields[i], dialect).value_or(std::string(fields[i])), texts[i])
          << row;
    }
  }
}

TEST(CsvFieldsTest, TheShortcutAgreesOnAnyLine) {
  std::mt19937 random(1);
  int taken = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string line(random() % 200, 'x');
    for (char& c : line) c = random() % 6 == 0 ? ',' : c;
    for (int odd = random() % 3; odd > 0 && !line.empty(); --odd) {
      line[random() % line.size()] = "\"\n\r;"[random() % 4];
    }
    CsvDialect dialect{.lenient = random() % 2 == 0};
    if (random() % 2 == 0) dialect.quote.reset();
    size_t count = std::ranges::count(line, ',') + 1 + (random() % 8 == 0 ? 1 : 0);
    if (count > 1 && random() % 8 == 0) --count;
    if (random() % 3 == 0) {
      dialect.selected = {0, static_cast<int64_t>(1 + random() % count)};
      count = 2;
    }
    const std::string padded = line + std::string(kPlainLinePadding, ",\""[random() % 2]);
    Fields fields(count);
    if (!SplitPlainFields(std::string_view(padded).substr(0, line.size()), dialect, fields))
      continue;
    ASSERT_EQ(fields, Must(Split(line, count, dialect))) << line;
    ++taken;
  }
  EXPECT_GT(taken, 5000);
}

TEST(CsvLineParserTest, ReadsBackWhatWasWritten) {
  std::mt19937_64 random(2);
  const CsvLineParser parser = Must(CsvLineParser::Create({}, 3, "-1"));
  const int64_t no_int = 42;
  const std::string_view no_text = "none";
  for (int round = 0; round < 100; ++round) {
    const size_t rows = random() % 100;
    std::vector<std::string> lines;
    std::vector<int64_t> ints;
    std::vector<double> reals;
    std::vector<std::string> texts;
    for (size_t row = 0; row < rows; ++row) {
      const int64_t whole = static_cast<int64_t>(random()) >> (random() % 64);
      const int eighths = static_cast<int>(random() % 8000);
      std::string text(random() % (random() % 20 == 0 ? 9000 : 9), 't');
      std::string field = text;
      if (random() % 3 == 0) {
        field = Cat('"', text, ",\"\"\n\"");
        text += ",\"\n";
      }
      lines.push_back(Cat(whole, ',', eighths / 8.0, ',', field));
      ints.push_back(whole == -1 ? no_int : whole);
      reals.push_back(eighths / 8.0);
      texts.push_back(text.empty() ? std::string(no_text) : text);
    }
    std::vector<int64_t> found_ints(rows);
    std::vector<double> found_reals(rows);
    Fields found_texts(rows);
    const CsvTarget targets[] = {CsvTargetOf<int64_t>{found_ints.data(), &no_int},
                                 CsvTargetOf<double>{found_reals.data()},
                                 CsvTargetOf<std::string_view>{found_texts.data(), &no_text}};
    const Owner unescaped = Must(parser.Parse(Fields(lines.begin(), lines.end()), targets));
    ASSERT_EQ(found_ints, ints);
    ASSERT_EQ(found_reals, reals);
    ASSERT_EQ(found_texts, Fields(texts.begin(), texts.end()));
  }
}

TEST(CsvLineParserTest, ReportsTheFirstBadLine) {
  const CsvLineParser parser = Must(CsvLineParser::Create({.selected = {0, 2}}, 2, ""));
  Fields lines(50, "1,x,2");
  std::vector<float> values(lines.size());
  const CsvTarget targets[] = {CsvTargetOf<float>{values.data()},
                               CsvTargetOf<float>{values.data()}};
  const std::pair<std::string_view, std::string_view> bad_lines[] = {
      {"1,x", "at least 3"},
      {"\xef\xbb\xbf"
       "1,x,2",
       "BOM"},
      {"1,x,4kg", "field 2: expected a float, found '4kg'"},
      {",x,2", "no default"}};
  int64_t row = 40;
  for (const auto& [line, mention] : bad_lines) {
    lines[--row] = line;
    int64_t bad_row = -1;
    EXPECT_TRUE(Fails(parser.Parse(lines, targets, &bad_row), kInvalid, {mention}));
    EXPECT_EQ(bad_row, row);
  }
}

TEST(CsvLineParserTest, SelectedFieldsMustRiseAndMatchTheColumns) {
  EXPECT_TRUE(Fails(CsvLineParser::Create({.selected = {1, 1}}, 2, ""), kInvalid, {"1 after 1"}));
  EXPECT_TRUE(Fails(CsvLineParser::Create({.selected = {-1}}, 1, ""), kInvalid, {"-1"}));
  EXPECT_TRUE(Fails(CsvLineParser::Create({.selected = {0}}, 2, ""), kInvalid, {"2 columns"}));
}

}  // namespace
}  // namespace feedline
