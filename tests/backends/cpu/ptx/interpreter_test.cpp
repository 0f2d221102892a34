// How diverged lanes and waiting warps are scheduled.
#include <gmock/gmock.h>

#include "tests/backends/cpu/ptx/run_ptx.hpp"

namespace warpfit::ptx {
namespace {

using ::testing::HasSubstr;

// What each of 64 threads has in %r0 at the end, in both orders.
void expect_results(const std::string& body, std::uint32_t (*wanted)(std::uint32_t),
                    const std::string& declarations = "") {
  for (const bool reversed : {false, true}) {
    const auto values = run_kernel(kernel_text(body + "\nst.u32 [%values], %r0;", declarations),
                                   std::vector<ThreadValues>(64), 64, reversed);
    for (std::uint32_t rank = 0; rank < 64; ++rank) ASSERT_EQ(values[rank][0], wanted(rank)) << "in thread " << rank;
  }
}

std::string fault_of(const std::string& body, const std::string& declarations = "") {
  try {
    run_kernel(kernel_text(body, declarations), std::vector<ThreadValues>(64));
  } catch (const Fault& fault) {
    return fault.what;
  }
  return "";
}

TEST(PtxInterpreter, JoinsLanesAgainAfterLoopsOfDifferentLengths) {
  expect_results(R"(mov.u32 %r1, 0;
    again: add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %rank; @%p0 bra again;
    activemask.b32 %r0; add.u32 %r0, %r0, %r1;)",
                 [](std::uint32_t rank) { return rank; });
}

TEST(PtxInterpreter, ExchangesBetweenLanesInDifferentBranches) {
  expect_results(R"(and.b32 %r1, %rank, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra even;
    shfl.sync.bfly.b32 %r0, 1000, 1, 31, -1; bra done;
    even: shfl.sync.bfly.b32 %r0, %rank, 1, 31, -1;
    done:)",
                 [](std::uint32_t rank) { return rank % 2 == 0 ? 1000 : rank - 1; });
}

TEST(PtxInterpreter, LetsTheHolderOfASpinLockRun) {
  expect_results(
      R"(spin: atom.cas.b32 %r1, [lock], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;
    ld.u32 %r1, [sum]; add.u32 %r1, %r1, 1; st.u32 [sum], %r1; st.u32 [lock], 0;
    bar.sync 0; ld.u32 %r0, [sum];)",
      [](std::uint32_t) { return 64U; }, ".global .u32 lock; .global .u32 sum;");
}

TEST(PtxInterpreter, LetsAWarpWaitForAnotherWithPlainLoads) {
  expect_results(
      R"(setp.eq.u32 %p0, %rank, 40; @%p0 st.u32 [flag], 7;
    spin: ld.u32 %r0, [flag]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;)",
      [](std::uint32_t) { return 7U; }, ".global .u32 flag;");
}

TEST(PtxInterpreter, PairsAProducerAndAConsumerAtANamedBarrier) {
  expect_results(R"(.shared .u32 slot; setp.lt.u32 %p0, %rank, 32;
    @%p0 bar.sync 3, 64; @!%p0 st.shared.u32 [slot], 9; @!%p0 bar.arrive 3, 64;
    ld.shared.u32 %r0, [slot]; bar.red.popc.u32 %r1, 0, !%p0; add.u32 %r0, %r0, %r1;)",
                 [](std::uint32_t) { return 41U; });
}

TEST(PtxInterpreter, FollowsATableOfBranches) {
  expect_results(R"(rem.u32 %r1, %rank, 3; mov.u32 %r0, 0; table: .branchtargets none, one, two; brx.idx %r1, table;
    two: add.u32 %r0, %r0, 10; one: add.u32 %r0, %r0, 10; none:)",
                 [](std::uint32_t rank) { return rank % 3 * 10; });
}

TEST(PtxInterpreter, FaultsOnAccessesAndCallsThatAGpuWouldNotSurvive) {
  EXPECT_THAT(fault_of("ld.v2.u64 {%d0, %d1}, [%values+4];"), HasSubstr("misaligned"));
  EXPECT_THAT(fault_of(".shared .u32 x[4]; st.shared.u32 [x+16], 0;"), HasSubstr("past the end of the block's shared"));
  EXPECT_THAT(fault_of("call endless;", ".func endless() { call endless; }"), HasSubstr("overflowed"));
  EXPECT_THAT(fault_of("call %values, (), prototype;"), HasSubstr("not to a device function"));
  EXPECT_THAT(fault_of("setp.lt.u32 %p0, %rank, 32; @%p0 bar.sync 0; @!%p0 bar.sync 1;"), HasSubstr("only 32 of 64"));
  EXPECT_THAT(fault_of("bar.warp.sync 1;"), HasSubstr("lane 1 is not in this warp operation's mask"));
}

}  // namespace
}  // namespace warpfit::ptx
