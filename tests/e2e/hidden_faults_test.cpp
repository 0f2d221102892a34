// Ways in which a wrong variant could pass, or an outdated winner pass for fresh.
#include "tests/e2e/tuning.hpp"

namespace warpfit::testing {
namespace {

class HiddenFaults : public Tuning {
 protected:
  // `tables` may add to the launch, and then open tables of its own.
  void write_kernel(const std::string& source, const std::string& y, const std::string& tables = "") const {
    box_.write("k.cu", source);
    box_.write("k.toml",
               "source = 'k.cu'\n[size]\nn = 1\n[parameters]\nMODE = {values = [0, 1], default = 0}\n"
               "[buffers]\ny = {type = 'f32', " +
                   y +
                   "}\n"
                   "[[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [64]\nargs = ['y']\n" +
                   tables);
  }

  ProcessResult export_strictly(const std::string& options) const {
    return warpfit("export k.toml --strict --as env " + options);
  }

  const std::string output_ = "count = 64, role = 'output'";
  const std::string right_either_way_ = "__global__ void k(float* y) { y[threadIdx.x] = 1 + 0 * MODE; }";
};

TEST_F(HiddenFaults, AReferenceThatChangesNothingIsRefused) {
  write_kernel("__global__ void k(float* y) { if (y[threadIdx.x] > 5) y[threadIdx.x] = MODE; }",
               "count = 64, role = 'inout'");
  const ProcessResult result = tune("k.toml").process;
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.err, "the reference changes no buffer"));
}

TEST_F(HiddenFaults, ASentinelIsNoScaleForTheRealResults) {
  write_kernel("__global__ void k(float* y) { y[threadIdx.x] = threadIdx.x < 50 ? 3.4e38f : 1 + MODE; }", output_);
  EXPECT_EQ(tune("k.toml").statuses()["MODE=1"], "wrong_result");
}

TEST_F(HiddenFaults, ASmallFieldOfAStructOfFloatsHasItsOwnScale) {
  write_kernel(
      "struct Body { float x, y, z, mass; };\n"
      "__global__ void k(Body* y) { y[threadIdx.x] = {1e6f, 1e6f, 1e6f, MODE ? 0.f : 0.1f}; }",
      "count = 256, role = 'output'");
  const Tuned tuned = tune("k.toml");
  if (contains(tuned.process.err, "libclang")) GTEST_SKIP() << "no libclang";
  EXPECT_EQ(tuned.statuses()["MODE=1"], "wrong_result");
}

TEST_F(HiddenFaults, AnotherDefaultMakesStaleWhatTheOldOneVerified) {
  write_kernel("__global__ void k(float* y) { y[threadIdx.x] = 1 + MODE; }", output_);
  tune("k.toml --size n=1 --size n=2");
  ASSERT_EQ(export_strictly("--size n=2").exit_code, 0);
  edit("k.toml", "default = 0", "default = 1");
  EXPECT_EQ(tune("k.toml").best, "MODE=1");
  EXPECT_EQ(export_strictly("--size n=1").exit_code, 0);
  const ProcessResult other_size = export_strictly("--size n=2");
  EXPECT_EQ(other_size.exit_code, 1);
  EXPECT_TRUE(contains(other_size.err, "the earlier default"));
}

TEST_F(HiddenFaults, AnotherFormulaMakesItsObjectivesProfileStale) {
  write_kernel(right_either_way_, output_, "[metrics]\nscore = '(1 + MODE) / time_ms'\n");
  tune("k.toml --objective max:score");
  ASSERT_EQ(export_strictly("--objective max:score").exit_code, 0);
  edit("k.toml", "1 + MODE", "9 - MODE");
  EXPECT_TRUE(contains(export_strictly("--objective max:score").err, "the formula of its objective"));
}

TEST_F(HiddenFaults, AFileThatIsOnlyTestedForIsTracked) {
  write_kernel("#if __has_include(<cmath>) && __has_include(\"fast.h\")\n#define FAST\n#endif\n" + right_either_way_,
               output_);
  tune("k.toml");
  ASSERT_EQ(export_strictly("--size n=1").exit_code, 0);
  box_.write("fast.h", "");
  EXPECT_EQ(export_strictly("--size n=1").exit_code, 1);
}

TEST_F(HiddenFaults, MissingDataCannotVouchForAProfile) {
  box_.write("y_1.bin", std::string(256, '\0'));
  write_kernel(right_either_way_, "role = 'inout', file = 'y_{n}.bin'");
  tune("k.toml");
  ASSERT_EQ(export_strictly("--size n=1").exit_code, 0);
  box_.run({"mv", "y_1.bin", "elsewhere.bin"});
  EXPECT_NE(export_strictly("--size n=1").exit_code, 0);
}

TEST_F(HiddenFaults, LoopsThatDifferInOneKernelAreNotTheSameVariant) {
  const auto launch = [](const std::string& kernel) {
    return "[[launch]]\nkernel = '" + kernel + "'\nfor = 'turn in range(2)'\ngrid = [1]\nblock = [64]\nargs = ['y']\n";
  };
  write_kernel(
      "__global__ void k(float* y) { y[threadIdx.x] = 1; }\n"
      "template <int N> __global__ void add(float* y) { y[threadIdx.x] += N; }",
      output_, launch("add<0>") + launch("add<1>") + launch("add<MODE>"));
  EXPECT_EQ(tune("k.toml").statuses()["MODE=1"], "wrong_result");
  EXPECT_TRUE(contains(warpfit("export k.toml --as source").out, "loop repeats"));
}

}  // namespace
}  // namespace warpfit::testing
