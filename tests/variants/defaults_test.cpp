// The built-ins' defaults and starts on GPUs, and what their machine code shows.
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "core/text.hpp"
#include "system/process.hpp"
#include "tests/support/paths.hpp"
#include "tests/variants/harness.hpp"
#include "variants/catalog.hpp"
#include "workload/instance.hpp"

namespace warpfit::testing {
namespace {

// Puts the nvdisasm that scripts/make-venv installs on PATH.
bool has_nvdisasm() {
  std::error_code absent;
  for (const auto& python : std::filesystem::directory_iterator(source_path(".venv/lib"), absent)) {
    const std::string folder = python.path() / "site-packages/nvidia/cu13/bin";
    setenv("PATH", (environment_variable("PATH").value_or("") + ":" + folder).c_str(), 1);
  }
  return find_program("nvdisasm").has_value();
}

std::string default_tile_code(const Target& target) {
  for (const Program& program : target.workload().plan(target.instance().defaults).programs) {
    if (program.kernels.front() == "gemm") return target.compiler().listing(program, Listing::assembly);
  }
  return "";
}

// The instructions, without their modifiers, of the first loop that has one called `arithmetic`.
std::vector<std::string> main_loop(const std::string& listing, const std::string& arithmetic) {
  std::vector<std::string> opcodes;
  std::map<std::string, std::size_t> labels;
  for (const std::string& line : split(listing, '\n')) {
    if (line.starts_with(".L_x_")) labels[line.substr(0, line.find(':'))] = opcodes.size();
    if (!trim(line).starts_with("/*") || line.find(';') == std::string::npos) continue;
    std::string_view text = trim(std::string_view(line).substr(line.find("*/") + 2));
    if (text.starts_with('@')) text = trim(text.substr(text.find(' ')));
    opcodes.emplace_back(text.substr(0, text.find_first_of(" .;")));
    const std::size_t target = text.find(".L_x_");
    if (opcodes.back() != "BRA" || target == std::string_view::npos) continue;
    const auto earlier = labels.find(std::string(text.substr(target, text.find(')') - target)));
    if (earlier == labels.end()) continue;
    std::vector<std::string> loop(opcodes.begin() + static_cast<std::ptrdiff_t>(earlier->second), opcodes.end());
    if (std::ranges::count(loop, arithmetic) > 0) return loop;
  }
  return {};
}

TEST(Defaults, UseMatrixInstructionsInFp64WhereTheArchitectureHasThem) {
  const std::map<std::string, std::string> shapes = {{"sm_75", "none"},      {"sm_80", "m8n8k4"},   {"sm_86", "m8n8k4"},
                                                     {"sm_90", "m16n8k8"},   {"sm_100", "m16n8k8"}, {"gfx908", "none"},
                                                     {"gfx90a", "m16n16k4"}, {"gfx1030", "none"}};
  int tried = 0;
  for (const auto& [arch, shape] : shapes) {
    for (const auto& [problem, size] : {std::pair("gemm", "m=333"), {"syrk", "n=4096"}, {"trsm", "m=4095"}}) {
      const auto target = gpu_target(arch, problem, std::string(size) + ",precision=f64");
      if (!target) continue;
      EXPECT_EQ(target->instance().defaults.at("MMA").text(), shape) << problem << " on " << arch;
      ++tried;
    }
  }
  if (tried == 0) GTEST_SKIP() << "no GPU compiler";
}

TEST(Defaults, HaveStartsAndLieWhereTheSearchLooks) {
  std::vector<std::pair<std::string, std::string>> cases = {
      {"gemm", "precision=f64"}, {"gemm", "m=500,n=300,k=999"}, {"gemm", "m=16,n=16,k=16,batch=9999"},
      {"syrk", "precision=f64"}, {"trsm", "precision=f64"},     {"tridiag", "n=2000,batch=999"},
      {"tridiag", "n=30"},       {"stencil", "nx=511"},         {"bfs", "graph=road"}};
  for (const std::string& name : builtin_names()) cases.emplace_back(name, "");
  for (const auto& [problem, size] : cases) {
    SCOPED_TRACE(::testing::Message() << problem << " " << size);
    const auto target = gpu_target("sm_90", problem, size);
    if (!target) GTEST_SKIP() << "no NVRTC";
    const Instance& instance = target->instance();
    const Space searched(preferred_space(instance, instance.problem.space), constants_of(instance));
    EXPECT_EQ(instance.defaults == instance.problem.space.defaults(), problem == "hydro");
    EXPECT_TRUE(searched.find(instance.defaults));
    const std::vector<Configuration> starts = starts_of(instance);
    EXPECT_GE(starts.size(), 2U);
    EXPECT_LE(starts.size(), 9U);
  }
}

TEST(Defaults, DoNotKeepTheSearchFromWhatIsSet) {
  const auto target = gpu_target("sm_90", "gemm");
  if (!target) GTEST_SKIP() << "no NVRTC";
  const Instance& instance = target->instance();
  const auto searched = [&](const Settings& settings) {
    return Space(preferred_space(instance, narrowed(instance.problem.space, settings)), constants_of(instance));
  };
  const Configuration scalar = instance.defaults.with({{"VECTOR", 1}});
  EXPECT_FALSE(searched({}).find(scalar));
  EXPECT_TRUE(searched({"VECTOR=1,4"}).find(scalar));
}

TEST(DefaultCode, NeverSpillsOnSm90) {
  std::vector<std::pair<std::string, std::string>> cases = {
      {"gemm", "precision=f64"}, {"gemm", "m=16,n=16,k=16,batch=9999"}, {"trsm", "precision=f64,side=right"}};
  for (const std::string& name : builtin_names()) cases.emplace_back(name, "");
  for (const auto& [problem, size] : cases) {
    const auto target = gpu_target("sm_90", problem, size);
    if (!target) GTEST_SKIP() << "no NVRTC";
    for (const KernelInfo& kernel : target->kernels(target->instance().defaults)) {
      EXPECT_EQ(kernel.spill_bytes + kernel.stack_bytes, 0) << kernel.name << " of " << problem << " " << size;
    }
  }
}

TEST(DefaultCode, IsMostlyMultiplyAddsInFp32) {
  const auto target = gpu_target("sm_90", "gemm");
  if (!target || !has_nvdisasm()) GTEST_SKIP() << "needs NVRTC, and nvdisasm from scripts/make-venv";
  const std::string code = default_tile_code(*target);
  const std::vector<std::string> loop = main_loop(code, "FFMA");
  EXPECT_EQ(std::ranges::count(loop, "FFMA"), 16 * 16 * 8);
  EXPECT_LT(loop.size(), 16 * 16 * 8 / 0.9);
  EXPECT_EQ(std::ranges::count(loop, "BAR"), 1);
  // All the rest of the kernel, with both ways of writing C, is shorter than its main loop.
  EXPECT_LT(std::ranges::count(code, ';'), 2 * loop.size());
}

TEST(DefaultCode, FeedsTheTensorCoresInFp64) {
  for (const auto& [arch, instructions] : {std::pair("sm_80", 128), {"sm_90", 32}}) {
    const auto target = gpu_target(arch, "gemm", "precision=f64");
    if (!target || !has_nvdisasm()) GTEST_SKIP() << "needs NVRTC, and nvdisasm from scripts/make-venv";
    std::vector<std::string> loop = main_loop(default_tile_code(*target), "DMMA");
    std::erase(loop, "NOP");
    EXPECT_EQ(std::ranges::count(loop, "DMMA"), instructions) << arch;
    EXPECT_EQ(std::ranges::count(loop, "DFMA"), 0) << arch;
    EXPECT_LE(std::ranges::count(loop, "LDS"), 36) << arch;
    EXPECT_EQ(std::ranges::count(loop, "LDGSTS"), 8) << arch;
    EXPECT_LT(loop.size(), instructions + 128) << arch;
  }
}

TEST(DefaultCode, KeepsTwoBlocksOfMatrixCoreCodeOnAComputeUnit) {
  const auto target = gpu_target("gfx90a", "gemm", "precision=f64");
  if (!target) GTEST_SKIP() << "no hiprtc";
  const KernelInfo kernel = target->kernels(target->instance().defaults).front();
  EXPECT_EQ(kernel.spill_bytes + kernel.stack_bytes, 0);
  EXPECT_LE(kernel.registers, 512 / 2);
}

// Two blocks of eight waves are four waves on each SIMD, which share its 512 registers.
TEST(DefaultCode, TakesMinBlocksForBlocksOnHipToo) {
  const auto target = gpu_target("gfx90a", "gemm");
  if (!target) GTEST_SKIP() << "no hiprtc";
  const auto registers = [&](int blocks) {
    const Configuration wide = target->instance().problem.space.defaults().with({{"BLOCK_M", 256}, {"BLOCK_K", 16}});
    return target->kernels(wide.with({{"MIN_BLOCKS", blocks}})).front().registers;
  };
  EXPECT_GT(registers(1), 512 / 4);
  EXPECT_LE(registers(2), 512 / 4);
}

}  // namespace
}  // namespace warpfit::testing
