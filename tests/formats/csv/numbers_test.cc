#include "feedline/formats/csv/numbers.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <random>

namespace feedline {
namespace {

template <typename T>
std::optional<T> Parsed(std::string_view text) {
  T value{};
  return ParseNumber(text, value) ? std::optional(value) : std::nullopt;
}

// Whether the shortcut takes `text`. If so, it must give the very bits that ParseNumber gives.
template <typename T>
bool ShortcutTakes(const std::string& text) {
  const std::string padded = "9.9-9.9-9.9-9.99" + text;
  T value{};
  if (!ParseShortNumber(std::string_view(padded).substr(kShortNumberBytes), value)) return false;
  const std::optional<T> expected = Parsed<T>(text);
  EXPECT_TRUE(expected && std::memcmp(&*expected, &value, sizeof value) == 0) << text;
  return true;
}

TEST(NumbersTest, IntegersAreDecimalAndMustFit) {
  EXPECT_EQ(Parsed<int32_t>(" +007\t"), 7);
  EXPECT_EQ(Parsed<int32_t>("-2147483648"), INT32_MIN);
  EXPECT_EQ(Parsed<int64_t>("9223372036854775807"), INT64_MAX);
  EXPECT_EQ(Parsed<int64_t>("9223372036854775808"), std::nullopt);
  for (const char* text : {"", " ", "-", "+-1", "++1", "- 1", "1.0", "1e3", "0x1", "2147483648"}) {
    EXPECT_EQ(Parsed<int32_t>(text), std::nullopt) << text;
  }
}

TEST(NumbersTest, FloatsHaveManySpellings) {
  const std::pair<const char*, float> good[] = {{"+.5", 0.5F},
                                                {"5.", 5},
                                                {"\n-1.5E+2 ", -150},
                                                {"-0x1.8p1", -3},
                                                {"0x1e", 30},
                                                {"0x.8", 0.5F},
                                                {"Infinity", INFINITY},
                                                {"1e39", INFINITY},
                                                {"-0x1p999", -INFINITY},
                                                {"0x1p-999", 0},
                                                {"1e99999999999999999999", INFINITY},
                                                {"1e-99999999999999999999", 0},
                                                {"1e-45", 1e-45F}};
  for (const auto& [text, value] : good) EXPECT_EQ(Parsed<float>(text), value) << text;
  EXPECT_EQ(Parsed<float>("1" + std::string(60, '0') + "e-9"), INFINITY);
  EXPECT_EQ(Parsed<float>("0." + std::string(60, '0') + "1e9"), 0);
  EXPECT_TRUE(std::signbit(*Parsed<float>("-1e-60")));
  EXPECT_TRUE(std::isnan(*Parsed<double>("-NaN")));
  for (const char* text :
       {"", ".", "1e", "e5", "1.5f", "-+1", "+-1", "0x", "0x1p", "0x-1", "0xinf"}) {
    EXPECT_EQ(Parsed<float>(text), std::nullopt) << text;
  }
}

TEST(NumbersTest, TheShortcutAgreesOnAnyShortText) {
  std::mt19937 random(1);
  int taken = 0;
  for (int round = 0; round < 50000 && !HasFailure(); ++round) {
    std::string text(1 + random() % 19, 0);
    for (char& c : text) c = static_cast<char>('0' + random() % 10);
    if (random() % 2 == 0) text[random() % text.size()] = '.';
    if (random() % 2 == 0) text[0] = '-';
    if (random() % 4 == 0) text[random() % text.size()] = "-./:e \xb0\xae"[random() % 8];
    taken += ShortcutTakes<float>(text) + ShortcutTakes<double>(text) +
             ShortcutTakes<int32_t>(text) + ShortcutTakes<int64_t>(text);
  }
  EXPECT_GT(taken, 50000);
}

TEST(NumbersTest, TextNearTheMidpointOfTwoFloatsIsRoundedOnce) {
  std::mt19937 random(2);
  for (int round = 0; round < 50000 && !HasFailure(); ++round) {
    const float below = std::uniform_real_distribution<float>(1, 10)(random);
    char text[32];
    std::snprintf(text, sizeof text, "%.14f", (double{below} + std::nextafter(below, 99.0F)) / 2);
    EXPECT_EQ(Parsed<float>(text), std::strtof(text, nullptr)) << text;
    ShortcutTakes<float>(text);
  }
}

}  // namespace
}  // namespace feedline
