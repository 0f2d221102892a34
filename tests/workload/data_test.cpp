#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "data/buffer_data.hpp"
#include "data/data_file.hpp"
#include "source/placeholders.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/text_checks.hpp"
#include "verify/compare.hpp"
#include "workload/arguments.hpp"

namespace warpfit::testing {
namespace {

std::string difference(const std::vector<float>& got, const std::vector<float>& expected) {
  return compare("y", ElementType::f32, std::as_bytes(std::span(got)), std::as_bytes(std::span(expected)), {})
      .value_or("");
}

TEST(Compare, AllowsRoundingAndCancellation) {
  EXPECT_EQ(difference({1.00001F, 1e-7F, -2, 3}, {1, -1e-7F, -2, 3}), "");
}
TEST(Compare, NamesTheIndexAndBothValues) { EXPECT_EQ(difference({1, 2.5F}, {1, 2}), "y[1] is 2.5, expected 2"); }
TEST(Compare, ChecksTinyValues) { EXPECT_NE(difference({1e-9F, 0}, {1e-9F, 1e-9F}), ""); }
TEST(Compare, ChecksZeros) { EXPECT_NE(difference({0, 1e-30F}, {0, 0}), ""); }
TEST(Compare, IsNotBlindedByOneHugeValue) { EXPECT_NE(difference({1e12F, 1, 2}, {1e12F, 1, 1}), ""); }

TEST(Compare, AllowsNanAndInfinityOnlyWhereExpected) {
  EXPECT_EQ(difference({-NAN, INFINITY, 1.00001F}, {NAN, INFINITY, 1}), "");
  EXPECT_NE(difference({NAN}, {1}), "");
  EXPECT_NE(difference({1}, {NAN}), "");
  EXPECT_NE(difference({-INFINITY}, {INFINITY}), "");
  EXPECT_TRUE(contains(difference({std::bit_cast<float>(~0U)}, {NAN}), "never written"));
}

std::string npy(const std::string& descr, const std::string& rest, const std::string& data) {
  const std::string header = "{'descr': '" + descr + "', 'fortran_order': " + rest + ", }\n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(DataFile, ReadsNpyAndRaw) {
  const Sandbox box;
  for (const std::string& path :
       {box.write("a.npy", npy("<i2", "False, 'shape': (2, 1)", "abcd")), box.write("a.bin", "abcd")}) {
    const DataFile file(path, element_layout(ElementType::i16));
    std::string content(2 * file.count(), ' ');
    file.read_into(std::as_writable_bytes(std::span(content)));
    EXPECT_EQ(content, "abcd");
  }
}

TEST(DataFile, RefusesWhatItWouldMisread) {
  const Sandbox box;
  const auto refusal = [&box](const std::string& content) {
    return error_of<InputError>([&] { DataFile(box.write("a.npy", content), element_layout(ElementType::f32)); });
  };
  const std::string data(16, 'x');
  EXPECT_TRUE(contains(refusal(npy("<f8", "False, 'shape': (2,)", data)), "astype('<f4')"));
  EXPECT_TRUE(contains(refusal(npy(">f4", "False, 'shape': (4,)", data)), "holds '>f4'"));
  EXPECT_TRUE(contains(refusal(npy("<f4", "True, 'shape': (2, 2)", data)), "Fortran order"));
  EXPECT_TRUE(contains(refusal(npy("<f4", "False, 'shape': (5,)", data)), "promises 5 elements"));
  EXPECT_TRUE(contains(refusal("1.0 2.0\n"), "neither"));
}

TEST(DataFile, NeverTakesTextForRawNumbers) {
  const Sandbox box;
  const auto read = [&box](const char* name, const std::string& content, ElementType type = ElementType::f32) {
    return DataFile(box.write(name, content), element_layout(type)).count();
  };
  const std::string wide(
      "\xFF\xFE"
      "1\0.\0"
      "5\0\r\0\n\0",
      12);
  for (const std::string& text :
       {std::string("1.5\n2.5\n"), std::string("# \xC2\xB5s, density\r\n1.0\t2.0\r\n"), wide, std::string("x,y\n")}) {
    EXPECT_TRUE(contains(error_of<InputError>([&] { read("t.dat", text); }), "t.dat: is text")) << text;
  }
  EXPECT_TRUE(contains(error_of<InputError>([&] { read("t.bin", "1.5\n2.5\n"); }), "is text"));
  EXPECT_EQ(read("t.dat", "1.5\n2.5\n", ElementType::u8), 8U);
  // These are the floats 0.1 and 12.08.
  EXPECT_EQ(read("t.dat",
                 "\xCD\xCC\xCC\x3D"
                 "AAAA"),
            2U);
}

Bytes make_content(const BufferSpec& buffer, const Fill& fill, const NamedValues& scope) {
  const BufferLayout layout = buffer_layout(buffer, scope, {});
  Bytes content(layout.bytes());
  content_source(buffer, fill, layout.element, scope)(content);
  return content;
}

TEST(Fill, RepeatsItselfAndDiffersByBuffer) {
  const BufferSpec a{.name = "a", .type = "f16", .count = Expression("64")};
  const BufferSpec b{.name = "b", .type = "f16", .count = Expression("64")};
  EXPECT_EQ(make_content(a, RandomFill{}, {}), make_content(a, RandomFill{}, {}));
  EXPECT_NE(make_content(a, RandomFill{}, {}), make_content(b, RandomFill{}, {}));
}

TEST(Fill, TakesAnExpressionInTheIndex) {
  const BufferSpec buffer{.type = "kind", .count = Expression("n")};
  EXPECT_EQ(make_content(buffer, Expression("n * i"), {{"n", 3}, {"kind", "u8"}}),
            (Bytes{std::byte{0}, std::byte{3}, std::byte{6}}));
}

TEST(Arguments, AStructIsLaidOutAsCWould) {
  const auto scalar = [](const char* type) { return ArgumentSpec{ArgumentSpec::Kind::scalar, type, Expression("7")}; };
  const ArgumentSpec inner{.kind = ArgumentSpec::Kind::structure, .members = {scalar("f64"), scalar("i16")}};
  const NamedValues no_values;
  const KnownTypes no_types;
  const PackedArguments packed(
      {.args = {{.kind = ArgumentSpec::Kind::structure, .members = {scalar("u8"), inner, scalar("i32")}}}}, "k",
      std::nullopt, {no_values, no_types});
  struct {
    std::uint8_t first;
    struct {
      double wide;
      std::int16_t narrow;
    } inner;
    std::int32_t last;
  } expected{};
  ASSERT_EQ(packed.views()[0].size, sizeof expected);
  std::memcpy(&expected, packed.views()[0].data, sizeof expected);
  EXPECT_EQ(expected.first + expected.inner.wide + expected.inner.narrow + expected.last, 28);
}

TEST(Placeholders, ReplaceNamesAndNothingElse) {
  EXPECT_EQ(fill_placeholders("--n={n} {{n}} {} {a b}", {{"n", "{n}"}}), "--n={n} {n} {} {a b}");
  EXPECT_EQ(placeholders_in("{a}{{b}}{c}"), (std::vector<std::string>{"a", "c"}));
}

}  // namespace
}  // namespace warpfit::testing
