// Buffers and arguments whose types come from the source. Nothing is built or run.
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "data/buffer_data.hpp"
#include "data/random_stream.hpp"
#include "problem_file/problem_file.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/text_checks.hpp"
#include "verify/compare.hpp"
#include "workload/arguments.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit::testing {
namespace {

constexpr const char* typed_source = R"(
typedef float real;
enum Mode { Slow = 3, Fast = 9 };
struct Particle { double energy; int id; bool alive; float mass; Mode mode; };
struct View { const real* data; int count; float2 origin; Mode mode; float weights[3]; };
struct Probe { float gain; float2 origin; double dt; };
__global__ void k(Particle* p, View view, Probe probe, real gain, const float4* v) {}
)";

struct Particle {
  double energy;
  int id;
  bool alive;
  float mass;
  int mode;
};

struct View {
  std::uint64_t data;
  int count;
  alignas(8) float origin[2];
  int mode;
  float weights[3];
};

class SourceTypes : public ::testing::Test {
 protected:
  void SetUp() override {
    box_.write("k.cu", typed_source);
    const auto probe = read_declarations({.source = {"k.cu", typed_source}, .kernels = {"k"}});
    if (!probe->unavailable.empty()) GTEST_SKIP() << probe->unavailable;
  }

  KernelWorkload workload(const std::string& particles, const std::vector<std::string>& args = usual_args) const {
    const std::string text =
        "source = 'k.cu'\n[size]\nn = 64\n[parameters]\nB = [32]\n[buffers]\np = { role = 'inout', " + particles +
        " }\nx = { type = 'f32', count = 'n' }\nj = { type = 'i32', count = 'n' }\n[[launch]]\nkernel = 'k'\ngrid = "
        "[1]\nblock = ['B']\nargs = [" +
        args[0] + "," + args[1] + "," + args[2] + "," + args[3] + "," + args[4] + "]\n";
    return KernelWorkload(make_instance(read_problem_file(box_.write("k.toml", text)), {}, {}));
  }

  std::vector<Particle> particles(const std::string& keys) const {
    const KernelWorkload made = workload("type = 'Particle', " + keys);
    const BufferSpec& spec = made.spec().buffers[0];
    const NamedValues scope = made.scope(made.defaults());
    const BufferLayout layout = made.layout(spec, scope);
    std::vector<Particle> content(layout.count);
    content_source(spec, *spec.fill, layout.element, scope)(std::as_writable_bytes(std::span(content)));
    return content;
  }

  // The bytes of one argument, given as `text`. Every buffer lies at address 4096.
  Bytes packed(std::size_t index, const std::string& text) const {
    std::vector<std::string> args = usual_args;
    args[index] = text;
    const KernelWorkload made = workload("type = 'Particle', count = 'n'", args);
    const NamedValues scope = made.scope(made.defaults());
    std::map<std::string, BufferLayout> layouts;
    for (const BufferSpec& spec : made.spec().buffers) layouts.emplace(spec.name, made.layout(spec, scope));
    const KnownTypes types = made.types_for(made.defaults());
    const PackedArguments all(
        made.spec().launches[0], "k", std::nullopt,
        {scope, types, [&](const std::string& name) { return BufferView{{4096}, &layouts.at(name)}; }});
    const auto* first = static_cast<const std::byte*>(all.views()[index].data);
    return {first, first + all.views()[index].size};
  }

  std::string refusal(std::size_t index, const std::string& text) const {
    return error_of<InputError>([&] { packed(index, text); });
  }

  // `descr` and `data` are those of a one-dimensional array.
  void write_npy(const std::string& descr, std::size_t count, const std::string& data) const {
    const std::string header =
        "{'descr': " + descr + ", 'fortran_order': False, 'shape': (" + std::to_string(count) + ",), }\n";
    box_.write("p.npy", std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data);
  }

  static inline const std::vector<std::string> usual_args = {"'p'", "{}", "{}", "'f32(1)'", "'null'"};
  Sandbox box_;
};

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

TEST_F(SourceTypes, EachFieldIsFilledByItsOwnType) {
  int alive = 0;
  for (const Particle& p : particles("count = 'n'")) {
    EXPECT_TRUE(std::abs(p.energy) <= 1 && p.energy != 0 && p.id >= 0 && p.id < 100 && std::abs(p.mass) <= 1);
    EXPECT_TRUE(p.mode == 3 || p.mode == 9);
    alive += p.alive ? 1 : 0;
  }
  EXPECT_TRUE(alive > 10 && alive < 54);
  const Particle last = particles("count = 'n', fill = { id = '2 * i' }, range = { mass = ['n', 'n + 1'] }").back();
  EXPECT_EQ(last.id, 126);
  EXPECT_TRUE(last.mass >= 64 && last.mass <= 65);
  EXPECT_TRUE(
      contains(error_of<InputError>([this] { particles("count = 1, fill = { mas = 1 }"); }), "did you mean 'mass'?"));
}

TEST_F(SourceTypes, EachFieldIsCheckedByItsOwnTypeAndScale) {
  const KernelWorkload made = workload("type = 'Particle', count = 2");
  const ElementLayout element = made.layout(made.spec().buffers[0], {}).element;
  const std::vector<Particle> expected(2, {1e12, 1'000'000, true, 1e-9F, 3});
  const auto wrong_with = [&](const auto& change) {
    std::vector<Particle> got = expected;
    change(got[1]);
    const auto wanted = std::as_bytes(std::span(expected));
    return first_mismatch(element, field_tolerances(element, {.expected = wanted}, {}),
                          {std::as_bytes(std::span(got)), wanted})
        .value_or(Mismatch{})
        .description;
  };
  EXPECT_EQ(wrong_with([](Particle& p) { p.energy += 1; }), "");
  EXPECT_EQ(wrong_with([](Particle& p) { std::memset(&p.alive + 1, 0x77, 3); }), "") << "padding";
  EXPECT_EQ(wrong_with([](Particle& p) { ++p.id; }), ".id is 1000001, expected 1000000");
  EXPECT_TRUE(contains(wrong_with([](Particle& p) { p.mass = 0; }), ".mass is 0"));
}

TEST_F(SourceTypes, AStructuredArrayIsMatchedByNameAndPaddedAsTheStructIs) {
  const std::string item = bytes_of(7) + bytes_of(2.5) + bytes_of(true) + bytes_of(0.5F) + bytes_of(9U);
  write_npy("[('id', '<i4'), ('energy', '<f8'), ('alive', '|b1'), ('mass', '<f4'), ('mode', '<u4')]", 2, item + item);
  const Particle second = particles("file = 'p.npy'").at(1);
  EXPECT_TRUE(second.energy == 2.5 && second.id == 7 && second.alive && second.mass == 0.5F && second.mode == 9);

  write_npy("[('id', '<f4'), ('energy', '<f8'), ('alive', '|b1'), ('mass', '<f4'), ('mode', '<u4')]", 1, item);
  EXPECT_TRUE(contains(error_of<InputError>([this] { particles("file = 'p.npy'"); }), "its field 'id' is '<f4'"));
}

TEST_F(SourceTypes, ComplexArraysAreReadAsPairs) {
  write_npy("'<c8'", 3, std::string(24, '\0'));
  const auto count_as = [this](const std::string& type) {
    const KernelWorkload made = workload("file = 'p.npy', type = '" + type + "'");
    return made.layout(made.spec().buffers[0], {}).count;
  };
  EXPECT_EQ(count_as("f32"), 6U);
  EXPECT_EQ(count_as("float2"), 3U);
  EXPECT_TRUE(contains(error_of<InputError>([&] { count_as("f64"); }), "astype('<c16')"));
}

TEST_F(SourceTypes, AStructIsGivenByItsFieldsNames) {
  const Bytes bytes = packed(
      1,
      R"toml({ count = "n // 2", data = "x + 16", origin = { y = 3 }, mode = "'Fast'", weights = [1, "f32(2)"] })toml");
  View view{};
  ASSERT_EQ(bytes.size(), sizeof view);
  std::memcpy(&view, bytes.data(), sizeof view);
  EXPECT_TRUE(view.data == 4096 + 64 && view.count == 32 && view.mode == 9);
  EXPECT_TRUE(view.origin[0] == 0 && view.origin[1] == 3 && view.weights[1] == 2 && view.weights[2] == 0);
}

TEST_F(SourceTypes, AListGetsTheStructsTrueLayout) {
  const Bytes by_name = packed(2, "{ gain = 1, origin = [2, 3], dt = 4 }");
  EXPECT_EQ(packed(2, "['f32(1)', ['f32(2)', 'f32(3)'], 'f64(4)']"), by_name);
  EXPECT_EQ(packed(2, "['f32(1)', 'f32(2)', 'f32(3)', 'f64(4)']"), by_name);
  EXPECT_EQ(packed(2, "['f32(1)', 'i32(0)', ['f32(2)', 'f32(3)'], 'f64(4)']"), by_name) << "with its padding spelt out";
}

TEST_F(SourceTypes, AnArgumentOfTheWrongTypeIsRefused) {
  EXPECT_TRUE(contains(refusal(3, "'i32(1)'"), "argument 4 of k is a float of 4 bytes"));
  EXPECT_TRUE(contains(refusal(2, "['i32(1)', ['f32(2)', 'f32(3)'], 'f64(4)']"), "the field 'gain' of argument 3"));
  EXPECT_TRUE(contains(refusal(2, "['f32(1)', 'f64(4)']"), "with 2 values for its 4"));
  EXPECT_TRUE(contains(refusal(1, "{ data = 'j' }"), "the field 'data' of argument 2 of k is a pointer to f32"));
  EXPECT_TRUE(contains(refusal(1, "{ data = 1 }"), "the field 'data'"));
  EXPECT_TRUE(contains(refusal(1, "{ count = 0.5 }"), "0.5 does not fit in i32"));
  EXPECT_TRUE(contains(refusal(1, "{ cuont = 1 }"), "did you mean 'count'?"));
  EXPECT_TRUE(contains(refusal(1, "{ data = 'x + n + 1' }"), "points to element 65, outside the 64 of 'x'"));
  EXPECT_TRUE(contains(refusal(4, "'j'"), "is a pointer to float4"));
  EXPECT_TRUE(contains(refusal(4, "'p'"), "a pointer to Particle"));
  EXPECT_EQ(packed(4, "'x'").size(), 8U);
  EXPECT_TRUE(contains(error_of<InputError>([this] { workload("type = 'Partcle', count = 1"); }),
                       "k.toml:7: unknown type 'Partcle'"));
}

TEST(RandomStream, IsTheStandardEnginesSequenceHoweverItIsDivided) {
  const std::string name = "values";
  std::seed_seq by_name(name.begin(), name.end());
  for (auto [stream, engine] :
       {std::pair(RandomStream(5), std::mt19937_64(5)), std::pair(RandomStream(name), std::mt19937_64(by_name))}) {
    for (const std::size_t items : {1, 103, 104, 200'001, 5}) {
      std::vector<double> drawn(3 * items);
      stream.draw(items, 3, [&drawn](std::size_t first, std::span<const double> fractions) {
        std::ranges::copy(fractions, &drawn[3 * first]);
      });
      for (const double value : drawn) ASSERT_EQ(value, static_cast<double>(engine() >> 11U) * 0x1p-53);
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
