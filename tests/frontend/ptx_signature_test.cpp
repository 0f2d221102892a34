#include "frontend/ptx_signature.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/text.hpp"

namespace warpfit {
namespace {

using ::testing::ElementsAre;

std::string spelt(const SourceType& type) {
  if (type.kind == SourceType::Kind::pointer)
    return (type.inner().is_const ? "const " : "") + spelt(type.inner()) + "*";
  if (type.kind == SourceType::Kind::number) return std::string(to_string(type.element));
  if (type.kind != SourceType::Kind::record) return type.name;
  std::vector<std::string> fields;
  fields.reserve(type.fields.size());
  for (const SourceField& field : type.fields) fields.push_back(field.name + ": " + spelt(field.type));
  return "{" + join(fields, ", ") + "}";
}

std::vector<std::string> spelt(const KernelSignature& signature) {
  std::vector<std::string> types;
  types.reserve(signature.arguments.size());
  for (const KernelArgument& argument : signature.arguments) types.push_back(spelt(argument.type));
  for (const DeviceVariable& variable : signature.variables)
    types.push_back(variable.name + " " + spelt(variable.type));
  return types;
}

std::string ptx_of(const std::string& parameters, const std::string& body, const std::string& before = "") {
  return fmt::format(".version 8.0\n{}\n.entry k({})\n{{\n.reg .b32 %r<9>; .reg .b64 %d<9>;\n{}\n}}\n", before,
                     parameters, body);
}

std::vector<std::string> launched_types(const std::string& ptx, bool holds_address = false) {
  return spelt(ptx_signature(ptx, "k", [holds_address](std::size_t, std::size_t) { return holds_address; }));
}

const std::string two_pointers = ".param .u64 y, .param .u64 x";
const std::string load_both = R"(ld.param.u64 %d1, [y]; ld.param.u64 %d2, [x];
  cvta.to.global.u64 %d3, %d1; mad.wide.s32 %d4, %r8, 4, %d2;
)";

TEST(PtxSignature, ABuffersTypeIsWhatEveryAccessAgreesOn) {
  const auto types = [](const std::string& body) { return launched_types(ptx_of(two_pointers, load_both + body)); };
  EXPECT_THAT(types("ld.global.nc.v2.f64 {%d5, %d6}, [%d4+-16]; cvt.rzi.s32.f64 %r1, %d5; st.global.u32 [%d3], %r1;"),
              ElementsAre("i32*", "const f64*"));
  // Newer compilers load and store plain bits.
  EXPECT_THAT(types("ld.global.b32 %r1, [%d4]; mov.b32 %r2, %r1; add.f32 %r3, %r2, %r2; st.global.b32 [%d3], %r3;"),
              ElementsAre("f32*", "const f32*"));
  EXPECT_THAT(types("ld.b32 %r1, [%d4]; add.f16x2 %r2, %r1, %r1; atom.global.add.f32 %r3, [%d3], %r4;"),
              ElementsAre("f32*", "const f16*"));
  EXPECT_THAT(types("red.global.add.u32 [%d3], 1; ld.f32 %r2, [%d4];"), ElementsAre("i32*", "const f32*"));
  EXPECT_THAT(types("mov.u32 %r1, 0; st.global.u32 [%d3], %r1; st.global.f32 [%d3+4], %r2; ld.f32 %r2, [%d4];"),
              ElementsAre("f32*", "const f32*"));
}

// Such bytes are compared exactly. As floats, a wrong integer among them could pass.
TEST(PtxSignature, ABufferThatIsMixedCopiedOrHandedOnHasNoType) {
  const auto type_of_y = [](const std::string& body) {
    return launched_types(ptx_of(two_pointers, load_both + body))[0];
  };
  EXPECT_EQ(type_of_y("ld.global.u32 %r1, [%d4]; st.global.u32 [%d3], %r1;"), "void*");
  EXPECT_EQ(type_of_y("st.global.f32 [%d3], %r2; add.s32 %r1, %r3, 1; st.global.u32 [%d3+4], %r1;"), "void*");
  EXPECT_EQ(type_of_y("st.global.f32 [%d3], %r2; ld.global.u32 %r1, [%d4]; st.global.u32 [%d3+4], %r1;"), "void*");
  EXPECT_EQ(type_of_y("ld.global.f32 %r2, [%d3]; { .param .b64 a; st.param.b64 [a+0], %d1; call f, (a); }"), "void*");
}

TEST(PtxSignature, OnlyTheLaunchTellsAnOffsetFromThePointerThatItIsAddedTo) {
  const std::string ptx = ptx_of(two_pointers, R"(ld.param.u64 %d1, [y]; ld.param.u64 %d2, [x];
    cvta.to.global.u64 %d3, %d1; add.s64 %d4, %d2, %d3; st.global.f32 [%d4], %r1;)");
  EXPECT_THAT(launched_types(ptx, false), ElementsAre("f32*", "i64"));
  EXPECT_THAT(launched_types(ptx, true), ElementsAre("f32*", "f32*"));
  const Declarations open = ptx_declarations({.source = {"k.ptx", ptx}, .kernels = {"k"}}, {});
  EXPECT_THAT(spelt(open.kernels.at("k")), ElementsAre("f32*", "b64"));
}

TEST(PtxSignature, AStructHasTheFieldsThatAreLoadedOrAllIfItsAddressIsTaken) {
  const std::string parameter = ".param .u32 n, .param .align 8 .b8 body[32]";
  const std::string loads =
      R"(ld.param.u64 %d1, [body]; ld.param.v2.f32 {%r1, %r2}, [body+16]; ld.param.u8 %r3, [body+16];
    $L: st.f64 [%d1], %d2;)";
  EXPECT_THAT(launched_types(ptx_of(parameter, loads)), ElementsAre("i32", "{at0: f64*, at16: f32, at20: f32}"));
  EXPECT_THAT(launched_types(ptx_of(parameter, loads + "mov.b64 %d3, body;")),
              ElementsAre("i32", "{at0: f64*, at8: i64, at16: f32, at20: f32, at24: i64}"));
}

TEST(PtxSignature, ListsTheVariablesThatAProgramCanSet) {
  const std::string variables = R"(.const .align 4 .b8 weights[16]; .const .align 8 .b8 mesh[16];
    .global .u32 unused; .global .b8 $str[2] = {65, 0}; .shared .b8 tile[8];)";
  const std::string body = R"(mov.u64 %d1, weights; add.s64 %d2, %d1, %d7; ld.const.f32 %r1, [%d2];
    ld.const.u64 %d3, [mesh+8]; cvta.to.global.u64 %d4, %d3; st.global.f32 [%d4], %r1;
    mov.u64 %d5, $str; st.shared.f32 [tile], %r1;)";
  EXPECT_THAT(launched_types(ptx_of("", body, variables)), ElementsAre("weights f32[4]", "mesh {at8: f32*}"));
}

}  // namespace
}  // namespace warpfit
