// What the PTX reader accepts, and how it refuses the rest.
#include <gmock/gmock.h>

#include "tests/backends/cpu/ptx/run_ptx.hpp"

namespace warpfit::ptx {
namespace {

using ::testing::HasSubstr;

std::string refusal_of(const std::string& text) {
  try {
    decode(std::make_shared<const Module>(text), "test");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

Bits first_value(const std::string& body, const std::string& declarations = "") {
  return run_kernel(kernel_text(body + "st.u64 [%values], %d0;", declarations), {{}}, 1)[0][0];
}

TEST(PtxReader, NamesAnInstructionThatItLacksWithItsSourceLine) {
  const std::string file = ".file 1 \"/work folder/k.cu\"\n";
  EXPECT_EQ(refusal_of(kernel_text(".loc 1 7 3\n tex.1d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%r4}];", file)),
            "/work folder/k.cu:7: error: the cpu device does not support the PTX instruction 'tex.1d.v4.f32.s32'");
}

TEST(PtxReader, RefusesWhatItWouldOtherwiseHaveToIgnore) {
  for (const std::string statement :
       {"prmt.b32.f4e %r0, %r1, %r2, %r3", "min.xorsign.abs.f32 %r0, %r1, %r2", "add.s32 %r0, %r1, %r2, %r3",
        "add.s32 %r0, %r1", "wgmma.fence.sync.aligned", "shfl.up.b32 %r0, %r1, 1, 0",
        "mad.hi.sat.s32 %r0, %r1, %r2, %r3", "ld.v4.b32 {%r0, %r1}, [%d0]", "barrier.cluster.arrive",
        "mov.u32 %tid.x, 0", "add.rz.f16 %r0, %r1, %r2",
        "mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {%r0,%r1,%r2,%r3}, {%r0,%r1}, {%r0,%r1}, {%r0,%r1,%r2,%r3}"}) {
    EXPECT_THAT(refusal_of(kernel_text(statement + ";")),
                HasSubstr("instruction '" + statement.substr(0, statement.find(' ')) + "'"));
  }
  EXPECT_THAT(refusal_of(kernel_text("mov.u32 %r0, %pm0;")), HasSubstr("does not know '%pm0'"));
  EXPECT_THAT(refusal_of(kernel_text("bra nowhere;")), HasSubstr("no label 'nowhere'"));
}

TEST(PtxReader, IgnoresKernelsThatAreNotAskedFor) {
  EXPECT_EQ(
      refusal_of(kernel_text("", ".global .texref image;\n.entry other() { suld.b.1d.b32.trap {%r}, [image, {0}]; }")),
      "");
}

TEST(PtxReader, NamesAnUndefinedSymbolAsTheSourceDoes) {
  EXPECT_THAT(refusal_of(kernel_text("call _Z6helperv;", ".extern .func _Z6helperv();")),
              HasSubstr("undefined symbol 'helper()'"));
  EXPECT_THAT(refusal_of(kernel_text("ld.u32 %r0, [table];", ".extern .global .u32 table;")),
              HasSubstr("undefined symbol 'table'"));
}

TEST(PtxReader, RefusesTextsThatAreCutShortOrPastALimit) {
  const std::string whole = kernel_text("{ .reg .b32 x; mov.u32 x, 1; }", ".global .u32 n[2] = {1, 2};");
  for (std::size_t length = 0; length + 1 < whole.size(); ++length) EXPECT_NE(refusal_of(whole.substr(0, length)), "");
  EXPECT_THAT(refusal_of(kernel_text(std::string(100, '{') + std::string(100, '}'))), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(refusal_of(kernel_text("", ".global .b64 huge[4000000000][4000000000];")), HasSubstr("over the limit"));
  EXPECT_THAT(refusal_of(kernel_text(".local .b8 frame[600000];")), HasSubstr("524288 bytes of local memory"));
  EXPECT_THAT(refusal_of(kernel_text("", ".global .u8 two[2] = {1, 2, 3};")), HasSubstr("no room"));
}

TEST(PtxReader, ReadsEveryFormOfNumber) {
  for (const auto& [text, value] : std::vector<std::pair<std::string, Bits>>{{"0X1fU", 31},
                                                                             {"017", 15},
                                                                             {"0b101", 5},
                                                                             {"-1", ~Bits{0}},
                                                                             {"WARP_SZ", 32},
                                                                             {"4 + 2*8", 20},
                                                                             {"0d3FF8000000000000", bits_of(1.5)},
                                                                             {"0f3FC00000", bits_of(1.5)},
                                                                             {"-15e-1", bits_of(-1.5)}}) {
    EXPECT_EQ(first_value("mov.b64 /* a comment */ %d0, " + text + "; // another\r\n"), value) << text;
  }
}

TEST(PtxReader, InitializesVariablesWithTheAddressesOfOthers) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += (i > 0 ? ", 0xFF" : "0xFF") + std::string(2 * i, '0') + "(generic(numbers)+8)";
  const std::string declarations =
      ".global .align 8 .u8 packed[8] = {" + bytes + "};\n.const .u64 numbers[3] = {5, 6};";
  EXPECT_EQ(first_value("ld.global.u64 %d1, [packed]; ld.u64 %d0, [%d1];", declarations), 6U);
}

TEST(PtxReader, KeepsLabelsAndRegistersInsideTheirBraces) {
  const std::string loop =
      "{ .reg .b32 %r0; mov.u32 %r0, 3; again: add.u64 %d0, %d0, 1; sub.u32 %r0, %r0, 1;"
      "setp.ne.u32 %p0, %r0, 0; @%p0 bra again; }";
  EXPECT_EQ(first_value("mov.u64 %d0, 0; mov.u32 %r0, 100;" + loop + loop + "mad.wide.u32 %d0, %r0, 1, %d0;"), 106U);
}

}  // namespace
}  // namespace warpfit::ptx
