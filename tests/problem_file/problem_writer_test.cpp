#include "problem_file/problem_writer.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "problem_file/capture_table.hpp"
#include "problem_file/guesses.hpp"
#include "problem_file/problem_file.hpp"
#include "tests/support/sandbox.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAreArray;

class RandomProblems {
 public:
  RandomProblems(const Sandbox& box, unsigned seed) : box_(box), random_(seed) {}

  Problem make() {
    Problem problem{.name = "p" + text(), .description = text(), .location = box_.path("in/p.toml")};
    problem.size = {{"n", 64 + below(1000)}, {"precision", "f32"}};
    if (chance()) problem.cpu_size = {{"n", 8}};
    problem.space.parameters = {{.name = "BLOCK", .values = {32, 64, 128}, .default_value = 64, .overrides = chance()},
                                {.name = "MODE", .values = {"a\"b", 0.5, true}, .default_value = 0.5}};
    for (int i = below(12); i > 0; --i) problem.space.constraints.emplace_back(fmt::format("BLOCK != {}", i));
    if (chance()) problem.defaults = {{{{"BLOCK", Expression("32")}}, Expression("n < 9")}};
    if (chance()) problem.unconfirmed_launch = "u" + text();
    for (const char* entry : {"size.n", "parameters.BLOCK", "buffers.y", "launch.args", "launch[2].grid"}) {
      if (chance()) mark_guess(problem, entry, "say \"which\" # it is");
    }
    problem.body = kernel(problem.size);
    return problem;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  bool chance() { return below(2) == 0; }
  template <class Item>
  Item one_of(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  std::string text() {
    std::string result;
    for (int i = below(6); i > 0; --i) result += one_of<std::string>({"a", " ", "\"", "\\", "\n", "é", "#", "'", "]"});
    return result;
  }
  Expression number() {
    return Expression(one_of<std::string>({"0", "7", "-3", "n", "n // 2 + 1", "2.5", "(n) + (1)"}));
  }

  ArgumentSpec argument(int depth) {
    using Kind = ArgumentSpec::Kind;
    const int kind = below(depth < 2 ? 5 : 3);
    if (kind == 0) return {.name = "x", .value = number()};
    if (kind == 1) return {.kind = Kind::scalar, .name = one_of<std::string>({"i32", "precision"}), .value = number()};
    if (kind == 2) return {.kind = Kind::null};
    ArgumentSpec structure{.kind = Kind::structure};
    for (int i = below(4); i > 0; --i) {
      structure.members.push_back(argument(depth + 1));
      if (kind == 3) structure.members.back().field = fmt::format("f{}{}", i, text());
    }
    return structure;
  }

  Fill generated_fill() { return one_of<Fill>({RandomFill{}, RandomFill{Expression("0"), Expression("n")}, number()}); }

  BufferSpec input() {
    BufferSpec buffer{.name = "x", .type = "f32", .count = Expression("n"), .fill = generated_fill()};
    const int kind = below(4);
    if (kind == 0) buffer.fill = FileFill{box_.path("data/x.bin")};
    if (kind == 1) buffer.fill = FileFill{box_.path("in"), "{n}/x.bin"};
    if (kind == 2) {
      buffer.fill = RandomFill{};
      buffer.field_fills = {{"at.x", Expression("i")}, {"id", RandomFill{Expression("0"), Expression("n")}}};
    }
    return buffer;
  }

  BufferSpec output() {
    BufferSpec buffer{.name = "y", .type = "precision", .count = Expression("2 * n"), .role = Role::output};
    if (chance()) buffer.expected = FileFill{box_.path("data/x.bin")};
    if (chance()) buffer.parts = {{Expression("0"), "i32"}, {Expression("4 * n"), "f32"}};
    buffer.unordered = chance();
    return buffer;
  }

  LaunchSpec launch() {
    LaunchSpec launch{.kernel = "k<float, BLOCK>", .grid = {number(), number()}, .block = {Expression("BLOCK")}};
    launch.shared = number();
    launch.cooperative = chance();
    if (chance()) launch.loop = {"step", Expression("range(0, n, 16)")};
    for (int i = below(12); i > 0; --i) launch.args.push_back(argument(0));
    if (chance()) launch.args.push_back({.kind = ArgumentSpec::Kind::local, .name = "local", .value = number()});
    return launch;
  }

  CaptureRecord record(const Size& size) {
    const ArgumentValue value{"grid.nx", 2, 8, std::string("\0\xff\x10", 3)};
    return {.kernel = text(),
            .device = text(),
            .structure = text(),
            .parameter_options = {"A=1,2"},
            .size_keys = {{"n", "grid.nx"}},
            .files = {{.copy = "k.cu"}},
            .source_root = text(),
            .build_macros = {text()},
            .launches = {{size,
                          text(),
                          text(),
                          text(),
                          0.25,
                          {value},
                          {value, value},
                          {value},
                          {{"/a", 77}},
                          {{"threads 0", "64"}}}},
            .code_as_written = text(),
            .entries_as_written = {{"launch.grid", text()}}};
  }

  KernelSpec kernel(const Size& size) {
    KernelSpec kernel{.source = {box_.path("k.cu"), box_.read("k.cu")}, .folder = box_.path("in")};
    if (chance()) kernel.include_dirs = {box_.path("data")};
    if (chance()) kernel.options = {with_braces_doubled("-DX={n}" + text()), "-DY={n}"};
    if (chance()) kernel.defines = {{"A", number()}, {"B", Expression("'double'")}};
    if (chance()) kernel.variables = {{"ns::v", argument(0)}};
    if (chance()) kernel.tolerance = {1e-7, 3};
    if (chance()) kernel.other_sizes = {size.with({{"n", 3}}), size.with({{"precision", "f64"}})};
    if (chance()) kernel.capture = record(size);
    if (chance()) kernel.reference = {launch()};
    kernel.buffers = {input(), output()};
    kernel.launches = {launch(), launch()};
    return kernel;
  }

  const Sandbox& box_;
  std::mt19937 random_;
};

class ProblemWriting : public ::testing::Test {
 protected:
  ProblemWriting() {
    box_.write("k.cu", "template <class T, int N> __global__ void k() { MODE; }\n");
    box_.write("data/x.bin", "1234");
  }

  Problem written_and_read(const Problem& problem, const ProblemComments& comments = {}) const {
    return read_problem_file(box_.write("in/p.toml", problem_file_text(problem, comments)));
  }
  static std::string fingerprint(const Problem& problem) {
    return kernel_fingerprint(std::get<KernelSpec>(problem.body), problem.space);
  }
  Problem captured_from(const std::string& original) const {
    Problem problem = RandomProblems(box_, 1).make();
    std::get<KernelSpec>(problem.body).capture = {.files = {{"k.cu", original, hash_of_original(original)}}};
    return problem;
  }

  Sandbox box_;
};

TEST_F(ProblemWriting, RandomProblemsAreReadBackAsTheyWere) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Problem problem = RandomProblems(box_, seed).make();
    SCOPED_TRACE(problem_file_text(problem));
    const Problem read = written_and_read(problem, {{"", "top\nlines"}, {"launch.grid", std::string(300, 'x') + " y"}});

    ASSERT_EQ(fingerprint(read), fingerprint(problem));
    ASSERT_EQ(problem_file_text(read), problem_file_text(problem));
    ASSERT_THAT(read.guesses, UnorderedElementsAreArray(problem.guesses));
    ASSERT_EQ(read.name, problem.name);
    ASSERT_EQ(read.unconfirmed_launch, problem.unconfirmed_launch);
    ASSERT_EQ(read.space.constraints.size(), problem.space.constraints.size());
    ASSERT_EQ(read.space.parameters[0].overrides, problem.space.parameters[0].overrides);
    ASSERT_EQ(read.space.parameters[1].values, problem.space.parameters[1].values);

    const auto& before = std::get<KernelSpec>(problem.body);
    const auto& after = std::get<KernelSpec>(read.body);
    ASSERT_EQ(after.other_sizes, before.other_sizes);
    ASSERT_EQ(after.capture.has_value(), before.capture.has_value());
    if (!before.capture || !after.capture) continue;
    ASSERT_EQ(after.capture->launches[0].shape, before.capture->launches[0].shape);
    ASSERT_EQ(after.capture->launches[0].size_arguments[0].bytes, before.capture->launches[0].size_arguments[0].bytes);
  }
}

TEST_F(ProblemWriting, AMarkOnALineThatIsCommentedOutIsNoGuess) {
  Problem problem = RandomProblems(box_, 1).make();
  problem.guesses.clear();
  mark_guess(problem, "size.n", "its value");
  const std::string text = problem_file_text(problem) + "# m = 3  # FILL IN: an old doubt\r\n";
  EXPECT_THAT(read_problem_file(box_.write("in/p.toml", text)).guesses, ElementsAre("size.n: its value"));
}

TEST_F(ProblemWriting, AnEditOfACapturedOriginalChangesTheFingerprint) {
  const Problem problem = captured_from(box_.write("real.cu", "old"));
  const std::string before = fingerprint(written_and_read(problem));
  box_.write("real.cu", "new");
  const Problem after = written_and_read(problem);
  EXPECT_NE(fingerprint(after), before);
  EXPECT_THAT(after.warnings, ElementsAre(HasSubstr("real.cu has changed since it was captured")));
}

TEST_F(ProblemWriting, AMissingOriginalLeavesTheFingerprintAlone) {
  const Problem problem = captured_from(box_.write("real.cu", "old"));
  const std::string before = fingerprint(written_and_read(problem));
  std::filesystem::remove(box_.path("real.cu"));
  EXPECT_EQ(fingerprint(written_and_read(problem)), before);
}

}  // namespace
}  // namespace warpfit::testing
