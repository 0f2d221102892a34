#include <gmock/gmock.h>

#include "source/ptx/pruning.hpp"

namespace warpfit::ptx_text {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* module_to_prune = R"(// { a comment
.version 9.0
.target sm_90
.address_size 64
.extern .func (.param .b32 result) vprintf(.param .b64 a, .param .b64 b);
.extern .func missing();
.func (.param .b32 result) helper();
.global .align 8 .u64 table[2] = {helper, 0};
.const .align 4 .b8 unused[4] = {1, 2, 3, 4};
.func (.param .b32 result) helper() { { call.uni (r), vprintf, (a, b); } ret; }
.visible .entry wanted(.param .u64 p) .maxntid 64, 1, 1 { mov.u64 %rd1, table; ret; }
.visible .entry other() { call missing; mov.u64 %rd1, unused; ret; }
.file 1 "a;b.cu"
)";

TEST(PtxPruning, KeepsWhatTheNamedKernelsReachAndNothingElse) {
  const PrunedPtx pruned = pruned_to(module_to_prune, {"wanted"});
  for (const char* kept : {".target sm_90", "vprintf(", "helper();", "helper() {", "table[2]", "wanted(", "\"a;b.cu\""})
    EXPECT_THAT(pruned.text, HasSubstr(kept));
  for (const char* dropped : {"missing", "unused", "other"}) EXPECT_THAT(pruned.text, Not(HasSubstr(dropped)));
  EXPECT_THAT(pruned.undefined, ::testing::IsEmpty());
}

TEST(PtxPruning, NamesAFunctionThatNothingDefines) {
  const PrunedPtx pruned = pruned_to(module_to_prune, {"wanted", "other"});
  EXPECT_EQ(pruned.text, module_to_prune);
  EXPECT_THAT(pruned.undefined, ::testing::ElementsAre("missing"));
}

}  // namespace
}  // namespace warpfit::ptx_text
