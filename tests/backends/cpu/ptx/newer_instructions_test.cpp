// Bulk copies, 128-bit registers, packing and the matrix instructions' layouts.
#include <gmock/gmock.h>

#include "tests/backends/cpu/ptx/run_ptx.hpp"

namespace warpfit::ptx {
namespace {

using ::testing::ElementsAre;

constexpr Bits poison = ~Bits{0};

ThreadValues after_one_thread(const std::string& body, const ThreadValues& values) {
  const std::string shared = ".shared .align 16 .b8 tile[32]; .shared .align 8 .b64 arrived;\n";
  return run_kernel(kernel_text(body, shared), {values}, 1).front();
}

// The third value is what the tile holds before the wait, and the fourth what it holds after.
const std::string reads_round_a_wait = R"(
  ld.shared.u64 %d1, [tile]; st.u64 [%values+16], %d1;
  again: mbarrier.try_wait.parity.shared.b64 %p1, [arrived], 0; @!%p1 bra again;
  ld.shared.u64 %d1, [tile]; st.u64 [%values+24], %d1;)";

TEST(PtxCopies, ABulkCopyArrivesOnlyWhenItsBarrierIsWaitedFor) {
  const std::string start = R"(
    st.shared.u64 [tile], 5;
    mbarrier.init.shared.b64 [arrived], 1;
    mbarrier.arrive.expect_tx.shared.b64 _, [arrived], 16;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%values], 16, [arrived];)";
  EXPECT_THAT(after_one_thread(start + reads_round_a_wait, {7, 8, 0, 0}), ElementsAre(7, 8, poison, 7));
}

TEST(PtxCopies, ASmallCopyThatIsTiedToABarrierArrivesWithItToo) {
  const std::string start = R"(
    mbarrier.init.shared.b64 [arrived], 1;
    cp.async.ca.shared.global [tile], [%values], 8;
    cp.async.mbarrier.arrive.noinc.shared.b64 [arrived];)";
  EXPECT_THAT(after_one_thread(start + reads_round_a_wait, {7, 8, 0, 0}), ElementsAre(7, 8, poison, 7));
}

TEST(PtxCopies, ACopyThatItsThreadHasWaitedForIsNotDeliveredAgain) {
  const std::string start = R"(
    mbarrier.init.shared.b64 [arrived], 1;
    cp.async.ca.shared.global [tile], [%values], 8;
    cp.async.mbarrier.arrive.noinc.shared.b64 [arrived];
    cp.async.wait_all;
    st.shared.u64 [tile], 5;)";
  EXPECT_THAT(after_one_thread(start + reads_round_a_wait, {7, 8, 0, 0}), ElementsAre(7, 8, 5, 5));
}

TEST(PtxCopies, ABulkStoreArrivesAtItsWaitOrAtTheBlocksEnd) {
  const std::string store = R"(
    st.shared.v2.u64 [tile], {5, 6};
    cp.async.bulk.global.shared::cta.bulk_group [%values], [tile], 16;
    cp.async.bulk.commit_group;
    ld.u64 %d1, [%values]; st.u64 [%values+16], %d1;)";
  const std::string wait = "cp.async.bulk.wait_group 0; ld.u64 %d1, [%values]; st.u64 [%values+24], %d1;";
  EXPECT_THAT(after_one_thread(store + wait, {}), ElementsAre(5, 6, poison, 5));
  EXPECT_THAT(after_one_thread(store, {}), ElementsAre(5, 6, poison, 0));
}

TEST(PtxWideRegisters, CompareAndExchangeAllSixteenBytes) {
  const std::string swap = R"({
    .reg .b128 old, expected, given;
    ld.b128 expected, [%values+16];
    mov.u64 %d1, 10; mov.u64 %d2, 20; mov.b128 given, {%d1, %d2};
    atom.global.cas.b128 old, [%values], expected, given;
    st.b128 [%values+16], old; })";
  EXPECT_THAT(after_one_thread(swap, {1, 2, 1, 2}), ElementsAre(10, 20, 1, 2));
  EXPECT_THAT(after_one_thread(swap, {1, 2, 1, 3}), ElementsAre(1, 2, 1, 2));
  const std::string exchange = R"({
    .reg .b128 old, given;
    ld.b128 given, [%values+16];
    atom.exch.b128 old, [%values], given;
    mov.b128 {%d1, %d2}, old; st.v2.u64 [%values+16], {%d2, %d1}; })";
  EXPECT_THAT(after_one_thread(exchange, {1, 2, 3, 4}), ElementsAre(3, 4, 2, 1));
  EXPECT_THROW(after_one_thread("ld.b128 %d1, [%values];", {}), Error);
}

TEST(PtxPacking, SaturatesTwoIntegersAndShiftsAThirdAboveThem) {
  const std::string pack = R"(
    cvt.pack.sat.s16.s32 %r1, 70000, -70000; st.u32 [%values], %r1;
    cvt.pack.sat.u8.s32.b32 %r1, 300, -1, 0x1234abcd; st.u32 [%values+8], %r1;
    cvt.pack.sat.s4.s32.b32 %r1, -2, 9, 0x1234abcd; st.u32 [%values+16], %r1;
    cvt.pack.sat.u2.s32.b32 %r1, 1, 7, 1; st.u32 [%values+24], %r1;)";
  EXPECT_THAT(after_one_thread(pack, {}), ElementsAre(0x7fff8000, 0xabcdff00, 0x34abcde7, 0x17));
}

TEST(PtxAtomics, AFloatSumFlushesSubnormalsInGlobalMemoryAlone) {
  const std::string add = R"(
    red.add.f32 [%values], 0f00000001;
    st.shared.u32 [tile], 1; red.shared.add.f32 [tile], 0f00000001;
    ld.shared.u32 %r1, [tile]; st.u32 [%values+8], %r1;)";
  EXPECT_THAT(after_one_thread(add, {1, 0, 0, 0}), ElementsAre(0, 2, 0, 0));
}

TEST(PtxMatrices, MovmatrixTransposes) {
  const auto pair = [](Bits first, Bits second) { return first | second << 16; };
  std::vector<ThreadValues> values(warp_size);
  for (Bits lane = 0; lane < warp_size; ++lane) values[lane][0] = pair(2 * lane, 2 * lane + 1);
  values = run_kernel(
      kernel_text("ld.u32 %r1, [%values]; movmatrix.sync.aligned.m8n8.trans.b16 %r2, %r1; st.u32 [%values], %r2;"),
      values, warp_size);
  for (Bits lane = 0; lane < warp_size; ++lane) {
    const Bits row = lane / 4;
    const Bits column = lane % 4 * 2;
    EXPECT_EQ(values[lane][0], pair(8 * column + row, 8 * (column + 1) + row)) << lane;
  }
}

TEST(PtxMatrices, AWmmaAccumulatorIsLaidOutAsTwoOfMmas) {
  // Each element of the 16 x 16 matrix is its own index, and each lane stores its eight in place of those that it had.
  std::vector<ThreadValues> values(warp_size);
  for (Bits i = 0; i < 128; ++i) values[i / 4][i % 4] = 2 * i | (2 * i + 1) << 32;
  values = run_kernel(kernel_text(R"(
    ld.param.u64 %d1, [values];
    wmma.load.c.sync.aligned.row.m16n16k16.f32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%d1], 16;
    st.v4.u32 [%values], {%r0, %r2, %r4, %r6};)"),
                      values, warp_size);
  const Bits first = 16 * 1 + 2 * 2;  // Lane 6 starts in row 1, at column 4.
  EXPECT_EQ(values[6][0], first | (first + 128) << 32);
  EXPECT_EQ(values[6][1], (first + 8) | (first + 136) << 32);
}

}  // namespace
}  // namespace warpfit::ptx
