#include <gmock/gmock.h>

#include "core/error.hpp"
#include "source/ptx/edits.hpp"

namespace warpfit::ptx_text {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string edited_ptx(const std::string& bounds, const std::string& body, const KernelChange& change) {
  std::string text =
      ".version 8.0\n.entry other() { ret; }\n.entry _Z1ki1S(.param .u32 n, .param .align 4 .b8 s[12])\n" + bounds +
      "\n{\n.reg .b32 %r<4>; .reg .f32 %f<4>; .reg .b64 %rd<4>; .reg .b16 low;\n" + body + "\n}\n";
  const std::vector<SourceEdit> edits = edits_for({"k.ptx", text}, change);
  for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit) text.replace(edit->offset, edit->length, edit->text);
  return text;
}

TEST(PtxEdits, LaunchBoundsOnlyEverTightenTheKernelsOwn) {
  const KernelChange change = {.kernel = "k", .block_threads = 128, .min_blocks = 4};
  EXPECT_THAT(edited_ptx("", "", change), HasSubstr(".maxntid 128, 1, 1 .minnctapersm 4 {\n.reg"));
  EXPECT_THAT(
      edited_ptx(".maxntid 32, 8, 1\n.minnctapersm 2\n.maxnreg 40", "", change),
      AllOf(HasSubstr(".maxntid 128"), Not(HasSubstr("32, 8")), Not(HasSubstr("sm 2")), Not(HasSubstr("maxnreg"))));
  for (const char* own : {".maxntid 64, 1, 1", ".reqntid 256"}) {
    EXPECT_THAT(edited_ptx(own, "", change),
                AllOf(HasSubstr(own), Not(HasSubstr("128")), HasSubstr(".minnctapersm 4")));
  }
  EXPECT_THAT(edited_ptx(".minnctapersm 2", "", {.kernel = "k", .block_threads = 128}),
              HasSubstr(".minnctapersm 2\n{"));
}

TEST(PtxEdits, AFixedArgumentOverwritesEveryLoadThatItCovers) {
  const KernelChange change = {.kernel = "_Z1ki1S",
                               .fixed = {{.argument = 0, .bytes = "\xfe\xff\xff\xff"},
                                         {.argument = 1, .offset = 4, .bytes = std::string("\0\0\x80\x3f", 4)}}};
  const std::string text = edited_ptx("", R"(ld.param.u32 %r1, [n];
    @%p1 ld.param.s32 %rd1, [n];
    ld.param.u8 low, [n+1];
    ld.param.v2.f32 {%f1, %f2}, [s];
    ld.param.u64 %rd2, [s];
    ld.param.u32 %r2, [s+8];)",
                                      change);
  EXPECT_THAT(text, HasSubstr("[n];  mov.b32 %r1, 0xfffffffe;\n"));
  EXPECT_THAT(text, HasSubstr("@%p1 mov.b64 %rd1, 0xfffffffffffffffe;\n"));
  EXPECT_THAT(text, HasSubstr("mov.b16 low, 0xff;\n"));
  EXPECT_THAT(text, HasSubstr("[s];  mov.b32 %f2, 0x3f800000;\n"));
  EXPECT_THAT(text, AllOf(HasSubstr("%rd2, [s];\n"), HasSubstr("[s+8];\n")));
}

TEST(PtxEdits, NameTheKernelThatIsMissing) {
  EXPECT_THAT([] { edited_ptx("", "", {.kernel = "othre"}); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("other")));
}

}  // namespace
}  // namespace warpfit::ptx_text
