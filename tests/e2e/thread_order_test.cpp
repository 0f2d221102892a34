// Kernels whose threads append their results as they come, or whose blocks wait for each other.
#include "system/process.hpp"
#include "tests/e2e/tuning.hpp"

namespace warpfit::testing {
namespace {

class ThreadOrder : public Tuning {
 protected:
  // MODE 1 appends the same pairs from other threads, 2 loses one, and 3 has the right numbers in the wrong pairs.
  void write_appending_kernel(const std::string& more_keys) const {
    box_.write("k.cu", R"(struct Hit { float distance; int id; };
__global__ void k(Hit* hits, int* count) {
  const int id = MODE == 0 ? threadIdx.x : 63 - threadIdx.x;
  if (id % 2 == 0 && (MODE != 2 || id != 8))
    hits[atomicAdd(count, 1)] = {(MODE == 3 ? 62 - id : id) * (1 + 1e-6f * MODE) - 31, id};
})");
    box_.write("k.toml",
               "source = 'k.cu'\n[parameters]\nMODE = [0, 1, 2, 3]\n[buffers]\n"
               "hits = {type = 'Hit', count = 64, role = 'output'" +
                   more_keys +
                   "}\n"
                   "count = {type = 'i32', count = 1, role = 'inout', fill = 0}\n"
                   "[[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [64]\nargs = ['hits', 'count']\n");
  }

  void write_waiting_kernel(const std::string& more_keys) const {
    box_.write("k.cu", R"(#include <cooperative_groups.h>
__global__ void k(int* y) {
  const auto grid = cooperative_groups::this_grid();
  const int mine = y[grid.thread_rank()];
  grid.sync();
  y[grid.size() - 1 - grid.thread_rank()] = mine;
})");
    box_.write("k.toml",
               "source = 'k.cu'\n[parameters]\nBLOCK = [512, 1024, 1]\n[buffers]\n"
               "y = {type = 'i32', count = 1024, role = 'inout', fill = 'i'}\n"
               "[[launch]]\nkernel = 'k'\ngrid = ['1024 // BLOCK']\nblock = ['BLOCK']\nargs = ['y']\n" +
                   more_keys);
  }
};

TEST_F(ThreadOrder, AnUnorderedBufferMayHoldTheRightElementsInAnyOrder) {
  write_appending_kernel(", unordered = true");
  const Tuned tuned = tune("k.toml");
  if (contains(tuned.process.err, "libclang")) GTEST_SKIP() << "no libclang";
  EXPECT_EQ(tuned.statuses(),
            (std::map<std::string, std::string>{
                {"MODE=0", "ok"}, {"MODE=1", "ok"}, {"MODE=2", "wrong_result"}, {"MODE=3", "wrong_result"}}));
  EXPECT_TRUE(contains(tuned.process.err, "once sorted, hits["));
}

TEST_F(ThreadOrder, ADefaultThatDiffersFromItselfOnlyInOrderSuggestsTheKey) {
  write_appending_kernel("");
  const ProcessResult result = warpfit("run k.toml --device cpu --set MODE=0");
  if (contains(result.err, "libclang")) GTEST_SKIP() << "no libclang";
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.out + result.err, "unordered = true"));
}

TEST_F(ThreadOrder, BlocksWaitForEachOtherInACooperativeLaunch) {
  for (const std::string compiler : {"host", "nvcc"}) {
    if (compiler == "nvcc" && !find_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
    write_waiting_kernel("");
    EXPECT_TRUE(contains(tune("k.toml --compiler " + compiler).process.err, "cooperative = true"));
    write_waiting_kernel("cooperative = true\n");
    EXPECT_EQ(
        tune("k.toml --compiler " + compiler).statuses(),
        (std::map<std::string, std::string>{{"BLOCK=512", "ok"}, {"BLOCK=1024", "ok"}, {"BLOCK=1", "too_large"}}));
  }
}

}  // namespace
}  // namespace warpfit::testing
