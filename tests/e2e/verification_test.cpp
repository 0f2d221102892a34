// What verification needs of workers: a reference that cannot take perturbed data, and variants that write anywhere.
#include "tests/e2e/tuning.hpp"

namespace warpfit::testing {
namespace {

class Verification : public Tuning {
 protected:
  // All of x is 1, and the first half of y is at rest.
  void write_problem(const std::string& body) const {
    box_.write("k.cu",
               "__global__ void k(float* y, const float* x, int way) {\n  const int i = threadIdx.x;\n" + body + "\n}");
    box_.write("k.toml",
               "source = 'k.cu'\nparameters = {WAY = [0, 1, 2]}\n"
               "launch = [{kernel = 'k', grid = [1], block = [64], args = ['y', 'x', 'i32(WAY)']}]\n"
               "[buffers]\nx = {type = 'f32', count = 64, fill = 1}\n"
               "y = {type = 'f32', count = 64, role = 'inout', fill = 'i >= 32'}\n");
  }
};

TEST_F(Verification, WorkThatIsSkippedWhereAllIsAtRestIsFoundInTheSearch) {
  write_problem("if (way != 1 || i >= 32) y[i] *= 2 * x[i];");
  const Tuned tuned = tune("k.toml");
  EXPECT_EQ(tuned.statuses()["WAY=1"], "wrong_result");
  EXPECT_EQ(tuned.statuses()["WAY=2"], "ok");
}

TEST_F(Verification, TuningGoesOnIfTheReferenceCrashesOnPerturbedData) {
  write_problem("y[x[i] == 1 ? i : 1 << 30] += 1 + (way == 1);");
  const Tuned tuned = tune("k.toml");
  EXPECT_EQ(tuned.process.exit_code, 0) << tuned.process.err;
  EXPECT_EQ(tuned.statuses()["WAY=1"], "wrong_result");
  EXPECT_EQ(tuned.statuses()["WAY=2"], "ok");
}

}  // namespace
}  // namespace warpfit::testing
