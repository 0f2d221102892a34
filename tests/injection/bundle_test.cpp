#include "capture/bundle.hpp"

#include <gtest/gtest.h>

namespace warpfit::capture {
namespace {

const BundleRow full_row = {
    "flux",    "code",     "shape", {{1, 4, "abcd"}}, std::string("im\0age", 6), "entry", {{"factor", "_Z6factor"}},
    {4, 2, 1}, {32, 8, 1}, 256,     {{3, 1024}}};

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
}

}  // namespace
}  // namespace warpfit::capture
