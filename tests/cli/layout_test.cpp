#include "cli/layout.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/text.hpp"

namespace warpfit::testing {
namespace {

using Lines = std::vector<std::string>;

TEST(Layout, TextBreaksAtSpacesAndAfterCommas) {
  EXPECT_EQ(wrapped("BLOCK=32,TILE=4 and 1,024 more", 10), Lines({"BLOCK=32,", "TILE=4 and", "1,024 more"}));
  EXPECT_EQ(wrapped("a /very/long/path b", 5), Lines({"a", "/very/long/path", "b"}));
}

TEST(Layout, ANameLosesDetailUntilItFits) {
  const std::string name = "void hydro::(anonymous namespace)::flux<Limiter<float, 2>, 4>(float*, int)";
  EXPECT_EQ(shortened_name(name, 100), name);
  EXPECT_EQ(shortened_name(name, 40), "hydro::flux<Limiter<float, 2>, 4>");
  EXPECT_EQ(shortened_name(name, 30), "hydro::flux<Limiter<...>, 4>");
  EXPECT_EQ(shortened_name(name, 20), "hydro::flux<...>");
  EXPECT_EQ(shortened_name(name, 10), "flux<...>");
}

TEST(Layout, WithoutAWidthEachRowIsOneWholeLine) {
  const std::string long_cell = "ns::kernel<" + std::string(200, 'x') + ">";
  EXPECT_EQ(table_lines({{"n", "kernel"}, {{"12", long_cell}}}, std::nullopt),
            Lines({"n   kernel", "12  " + long_cell}));
  EXPECT_EQ(table_lines({{"n", "kernel"}, {{"12", long_cell}}}, 80).back(), "12  ns::kernel<...>");
}

TEST(Layout, AColumnThatFindsNoRoomGoesBeneathItsRow) {
  const Table table{{"device", "time_ms", "config"}, {{"NVIDIA H100 80GB", "1.5", "BLOCK_M=128,BLOCK_N=64,STAGES=3"}}};
  EXPECT_EQ(table_lines(table, 36), Lines({"device            time_ms", "NVIDIA H100 80GB  1.5",
                                           "  config: BLOCK_M=128,BLOCK_N=64,", "          STAGES=3"}));
}

TEST(Layout, AnyTableFitsAndKeepsEveryWordWhole) {
  std::mt19937 random(1);
  for (int repeat = 0; repeat < 200; ++repeat) {
    Table table{.header = Lines(1 + (random() % 9), "head"), .rows = {{}, {}}};
    Lines words;
    for (Lines& row : table.rows) {
      for (row.resize(table.header.size()); std::string & cell : row) {
        for (auto count = random() % 12; count > 0; --count)
          cell += words.emplace_back(std::string(random() % 20, 'w') + "_" + std::to_string(words.size())) + " ";
      }
    }
    const Lines lines = table_lines(table, 80);
    for (const std::string& line : lines) ASSERT_LE(line.size(), 80U) << line;
    const Lines shown = split(join(lines, " "), ' ');
    for (const std::string& word : words) ASSERT_EQ(std::ranges::count(shown, word), 1) << word;
  }
}

}  // namespace
}  // namespace warpfit::testing
