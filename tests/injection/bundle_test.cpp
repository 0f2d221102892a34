#include "capture/bundle.hpp"

#include <gtest/gtest.h>

namespace warpfit::capture {
namespace {

const BundleRow full_row = {"flux",
                            "code",
                            "shape",
                            {{1, 4, "abcd"}},
                            {{2, 0, 4, {-3, 9, 2}}},
                            std::string("im\0age", 6),
                            "entry",
                            {{"factor", "_Z6factor"}},
                            {4, 2, 1},
                            {32, 8, 1},
                            256,
                            {{3, 1024}}};

TEST(Bundle, RowsComeBackAsTheyWere) {
  const std::vector<BundleRow> rows = {full_row, {}};
  EXPECT_EQ(decode_bundle(encode_bundle(rows)), rows);
}

TEST(Bundle, AnyChangedOrMissingByteRejectsItWhole) {
  const std::string bytes = encode_bundle({full_row});
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 1;
    EXPECT_FALSE(decode_bundle(changed)) << at;
    EXPECT_FALSE(decode_bundle(bytes.substr(0, at))) << at;
  }
}

TEST(Bundle, ALaunchThatCannotBeMadeRejectsIt) {
  EXPECT_FALSE(decode_bundle(encode_bundle({{.grid = {0, 1, 1}}})));
  EXPECT_FALSE(decode_bundle(encode_bundle({{.block = {std::int64_t{1} << 32, 1, 1}}})));
  EXPECT_FALSE(decode_bundle(encode_bundle({{.image = "code with no entry"}})));
  EXPECT_FALSE(decode_bundle(encode_bundle({{.range_guards = {{.bytes = 9}}}})));
}

IntegerRange range_of(std::initializer_list<std::int64_t> values) {
  IntegerRange range;
  for (const std::int64_t value : values) range.include(value);
  return range;
}

TEST(IntegerRange, HoldsOnlyTheStepsBetweenItsValues) {
  EXPECT_FALSE(IntegerRange().contains(0));
  const IntegerRange counts = range_of({1024, 256, 512});
  for (const std::int64_t count : {256, 512, 768, 1024}) EXPECT_TRUE(counts.contains(count)) << count;
  for (const std::int64_t count : {0, 255, 1000, 1280}) EXPECT_FALSE(counts.contains(count)) << count;
  EXPECT_EQ(range_of({7, 7}), (IntegerRange{7, 7, 0}));
  EXPECT_EQ(range_of({INT64_MAX, INT64_MIN}), (IntegerRange{INT64_MIN, INT64_MAX, UINT64_MAX}));
}

TEST(IntegerRange, TwoJoinAsTheirValuesWould) {
  IntegerRange joined = range_of({0, 12});
  joined.include(range_of({-8, 40}));
  joined.include(IntegerRange());
  EXPECT_EQ(joined, range_of({0, 12, -8, 40}));
  EXPECT_EQ(joined.stride, 4U);
}

TEST(IntegerRange, BytesOfEachWidthKeepTheirSign) {
  EXPECT_EQ(integer_in("\xFF"), -1);
  EXPECT_EQ(integer_in("\x01\x02"), 513);
  EXPECT_EQ(integer_in("\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), -2);
}

}  // namespace
}  // namespace warpfit::capture
