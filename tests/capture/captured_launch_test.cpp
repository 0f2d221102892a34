#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "capture/captured_sizes.hpp"
#include "core/expression.hpp"
#include "system/files.hpp"
#include "tests/support/text_checks.hpp"

namespace warpfit::capture {
namespace {

// Of a kernel (float* y, T value).
CapturedLaunch launch_with(ElementType type, std::uint64_t bits, bool changes_memory = true) {
  static const TemporaryFolder changed;
  static const TemporaryFolder unchanged;
  [[maybe_unused]] static const bool written = (write_file_atomically(changed / "4096.after", "1234"), true);
  const auto bytes_of = [](std::uint64_t word, std::size_t size) {
    return std::string(reinterpret_cast<const char*>(&word), size);
  };
  const SourceType pointer{
      .kind = SourceType::Kind::pointer, .size = 8, .inner_types = {number_type(ElementType::f32)}};
  const LaunchFacts facts{.arguments = {{.bytes = bytes_of(4096, 8)}, {.bytes = bytes_of(bits, size_of(type))}},
                          .saved = {{4096, 4}}};
  return interpret_launch(facts, {{{"y", pointer}, {"value", number_type(type)}}},
                          (changes_memory ? changed : unchanged).path());
}

Value replayed(ElementType type, std::uint64_t bits) {
  return Expression(launch_with(type, bits).values.at("value")).evaluate({});
}

TEST(CapturedLaunch, ScalarsComeBackBitForBit) {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> patterns = {0, 1, 0x8000000000000000, 0x80000000, 0x7FF0000000000000, 0xFF800000, ~0ULL};
  for (int i = 0; i < 300; ++i) patterns.push_back(random());
  for (const std::uint64_t bits : patterns) {
    EXPECT_EQ(static_cast<std::uint64_t>(replayed(ElementType::u64, bits).as_int()), bits);
    const double wide = replayed(ElementType::f64, bits).as_double();
    EXPECT_TRUE(std::isnan(wide) ? std::isnan(std::bit_cast<double>(bits)) : std::bit_cast<std::uint64_t>(wide) == bits)
        << bits;
    const auto low = static_cast<std::uint32_t>(bits);
    const auto narrow = static_cast<float>(replayed(ElementType::f32, low).as_double());
    EXPECT_TRUE(std::isnan(narrow) ? std::isnan(std::bit_cast<float>(low))
                                   : std::bit_cast<std::uint32_t>(narrow) == low)
        << low;
  }
}

TEST(CapturedLaunch, OneThatChangesNothingIsRefused) {
  EXPECT_TRUE(testing::contains(testing::error_of<JobError>([] { launch_with(ElementType::i32, 1, false); }),
                                "changed no memory"));
}

// Blocks of 16 x 16 over a plate, at some step.
CapturedLaunch plate(int nx, int ny, int step, int layers = 1) {
  const auto text = [](int number) { return std::to_string(number); };
  return {.buffers = {{.name = "u"}},
          .integers = {"step", "grid.nx", "grid.ny"},
          .values = {{"step", text(step)},
                     {"grid.nx", text(nx)},
                     {"grid.ny", text(ny)},
                     {"count u", text(nx * ny * layers)},
                     {"threads 0", text((nx + 15) / 16 * 16)},
                     {"threads 1", text((ny + 15) / 16 * 16)},
                     {"threads 2", "1"},
                     {"block 0", "16"},
                     {"block 1", "16"},
                     {"block 2", "1"}}};
}

bool replaces_any(std::size_t /*capture*/) { return true; }

TEST(CapturedSizes, TheIntegersThatShapeTheLaunchAreItsSizes) {
  CapturedSizes sizes;
  sizes.add(plate(100, 100, 5), {}, replaces_any);
  EXPECT_EQ(sizes.size(0).text(), "nx=100,ny=100");
  EXPECT_EQ(sizes.guessed_threads(0, {"grid.nx", "grid.ny"}), "nx");
  EXPECT_EQ(sizes.guessed_threads(1, {"grid.nx", "grid.ny"}), "ny");
  EXPECT_EQ(sizes.guessed_threads(0, {}), "112");
  EXPECT_EQ(sizes.expression("step"), "5");
}

TEST(CapturedSizes, TheSameSizeReplacesAndAnotherIsChosenByItsNames) {
  CapturedSizes sizes;
  sizes.add(plate(100, 50, 5), {}, replaces_any);
  EXPECT_EQ(sizes.add(plate(100, 50, 6), {}, replaces_any), 0U);
  EXPECT_EQ(sizes.add(plate(200, 50, 7), {}, replaces_any), 1U);
  const Expression step(sizes.expression("step"));
  EXPECT_EQ(step.evaluate({{"nx", 100}, {"ny", 50}}), Value(6));
  EXPECT_EQ(step.evaluate({{"nx", 200}, {"ny", 50}}), Value(7));
}

TEST(CapturedSizes, LongerBuffersUnderTheSameNamesGetAnotherName) {
  CapturedSizes sizes;
  sizes.add(plate(100, 50, 5), {}, replaces_any);
  EXPECT_EQ(sizes.add(plate(100, 50, 5, 3), {}, replaces_any), 1U);
  EXPECT_NE(sizes.folder_name(0), sizes.folder_name(1));
}

}  // namespace
}  // namespace warpfit::capture
