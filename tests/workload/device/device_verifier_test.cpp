// Verifying on a device must say exactly what verifying on the host says. No GPU takes part: the kernel runs on an
// OpenCL driver, and as NVRTC's PTX on the cpu device.
#include "verify/device_verifier.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "backends/registry.hpp"
#include "data/elements.hpp"
#include "tests/support/counting_device.hpp"
#include "tests/support/text_checks.hpp"
#include "variants/graph/expected_values.hpp"
#include "verify/checked_buffer.hpp"

namespace warpfit::testing {
namespace {

void set_number(Bytes& content, std::size_t at, ElementType type, double value) {
  with_element_type(type, [&]<class T>(T) { store_element(&content[at], 0, static_cast<T>(value)); });
}

class OnADevice : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const bool is_opencl = GetParam() == std::string("opencl");
    Backend& backend = backend_named(backends_, GetParam());
    try {
      const DeviceInfo info = backend.devices().front();
      const CompileResult built =
          backend.compiler(info, {is_opencl ? "" : "nvrtc"})->compile(compare_program(backend.language()));
      ASSERT_EQ(built.status, Status::ok) << built.log;
      device_ = std::make_unique<CountingDevice>(backend.open(info.index));
      module_ = device_->load(built.binary);
    } catch (const Unavailable& missing) {
      GTEST_SKIP() << missing.what();
    }
    stream_ = device_->create_stream();
  }

  std::string verdict_on(CheckedBuffer& buffer, const Bytes& result) {
    buffer.reset(*stream_);
    stream_->upload(buffer.pointer(), result.data(), result.size());
    return buffer.check(*stream_).value_or("");
  }

  std::string verdict(const BufferLayout& layout, const Bytes& result, const Bytes& expected,
                      const Tolerance& tolerance) {
    CheckedBuffer buffer(*device_, "y", Role::output, layout);
    buffer.expect(expected, tolerance);
    return verdict_on(buffer, result);
  }

  Backends backends_ = make_backends();
  std::unique_ptr<CountingDevice> device_;
  std::unique_ptr<Module> module_;
  std::unique_ptr<Stream> stream_;
};

TEST_P(OnADevice, VerdictsAndMessagesAreTheHosts) {
  using enum ElementType;
  const std::vector<ElementLayout> elements = {
      element_layout(f32),
      element_layout(f64),
      element_layout(f16),
      element_layout(bf16),
      element_layout(i16),
      {"Padded", 24, {{"e", 0, 1, f64}, {"id", 8, 1, i32}, {"w", 12, 2, f32}, {"on", 20, 1, boolean}}},
      {"Packed", 13, {{"tag", 0, 1, u8}, {"x", 1, 1, f32}, {"y", 5, 1, f64}}}};
  const std::vector<double> specials = {NAN, INFINITY, -INFINITY, 0, -0.0, 1e-42, 1e-310, 3e38, 6e-8};
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(0.5, 2);
  int passed = 0;
  constexpr int rounds = 280;
  for (int round = 0; round < rounds; ++round) {
    const ElementLayout& element = elements[round % elements.size()];
    const BufferLayout layout(element, 1 + random() % (round % 20 == 0 ? 20000 : 200));
    const double scale = std::pow(1e-18, random() % 4 == 0 ? random() % 3 : 0);
    Bytes expected(layout.bytes());
    for (std::size_t at = 0; at < expected.size(); at += element.size) {
      for (const Field& field : element.fields)
        set_number(expected, at + field.offset, field.type, uniform(random) * scale);
    }
    // One number is moved to about the edge of its tolerance, or it or its expected value is made special.
    const Tolerance tolerance{.rtol = random() % 5 == 0 ? 0 : 0.02, .atol = random() % 3 == 0 ? 0.01 * scale : 0};
    const Field& field = element.fields[random() % element.fields.size()];
    const std::size_t at =
        random() % layout.count * element.size + field.offset + (field.count - 1) * size_of(field.type);
    const auto number = [&](double usual) {
      return is_floating(field.type) && random() % 4 == 0 ? specials[random() % specials.size()] : usual;
    };
    set_number(expected, at, field.type, number(4 * scale));
    Bytes result = expected;
    const double reach = std::array{0.3, 0.9995, 1.0005, 20.0}[random() % 4];
    set_number(result, at, field.type, number(4 * scale + reach * (tolerance.atol + 0.02 * 4 * scale)));

    const std::string on_host = verdict(layout, result, expected, tolerance);
    const DeviceVerifier verifier(*device_, *module_);
    ASSERT_EQ(verdict(layout, result, expected, tolerance), on_host) << element.name << ", round " << round;
    passed += on_host.empty() ? 1 : 0;
  }
  EXPECT_GT(passed, rounds / 5);
  EXPECT_LT(passed, rounds * 4 / 5);
}

class LargeBuffers : public OnADevice {
 protected:
  static constexpr std::size_t count = 150'000;

  LargeBuffers() {
    for (std::size_t i = 0; i < count; ++i) {
      store_element(content_.data(), i, static_cast<float>(i));
      store_element(rounded_.data(), i, static_cast<float>(i) * 1.00001F);
    }
  }

  const BufferLayout layout_{element_layout(ElementType::f32), count};
  Bytes content_ = Bytes(layout_.bytes());
  Bytes rounded_ = content_;
};

TEST_P(LargeBuffers, StayOnTheDeviceUnlessAMismatchIsDescribed) {
  const DeviceVerifier verifier(*device_, *module_);
  CheckedBuffer x(*device_, "x", Role::input, layout_, source_of_bytes(rounded_));
  CheckedBuffer y(*device_, "y", Role::output, layout_);
  y.expect(content_);
  device_->moved_bytes = 0;
  x.reset(*stream_);
  y.reset(*stream_);
  stream_->copy(y.pointer(), x.pointer(), x.bytes());
  EXPECT_EQ(x.check(*stream_), std::nullopt);
  EXPECT_EQ(y.check(*stream_), std::nullopt);
  EXPECT_LT(device_->moved_bytes, 20'000U);

  stream_->fill(x.pointer() + 4 * (count - 1), 0, 4);
  EXPECT_EQ(x.check(*stream_), "an input was changed: x[149999] is 0, expected 150000.5");
  y.reset(*stream_);
  EXPECT_TRUE(contains(y.check(*stream_).value_or(""), "(never written), expected 0"));
  EXPECT_LT(device_->moved_bytes, 120'000U);
}

TEST_P(LargeBuffers, GoThroughOnePinnedBufferWhereTheirCopiesDoNotFit) {
  for (const bool reported : {false, true}) {
    device_->limit_memory(layout_.bytes() * 5 / 2, reported);
    device_->pinned_allocations = 0;
    const DeviceVerifier verifier(*device_, *module_);
    CheckedBuffer x(*device_, "x", Role::input, layout_, source_of_bytes(rounded_));
    CheckedBuffer y(*device_, "y", Role::output, layout_);
    y.expect(content_);
    x.reset(*stream_);
    EXPECT_EQ(x.read<std::byte>(*stream_), rounded_);
    EXPECT_EQ(x.check(*stream_), std::nullopt);
    EXPECT_EQ(verdict_on(y, rounded_), "");
    stream_->fill(y.pointer() + 400'000, 0, 4);
    EXPECT_EQ(y.check(*stream_), "y[100000] is 0, expected 100000");
    EXPECT_EQ(device_->pinned_allocations, 1U);
  }
}

TEST_P(OnADevice, EachFieldOfAnOutputStartsWithItsOwnPoison) {
  const ElementLayout element{"Pair", 8, {{"x", 0, 1, ElementType::f32}, {"id", 4, 1, ElementType::i32}}};
  CheckedBuffer y(*device_, "y", Role::output, BufferLayout(element, 11));
  y.reset(*stream_);
  EXPECT_EQ(y.read<std::uint64_t>(*stream_), std::vector<std::uint64_t>(11, 0xA5A5A5A5FFFFFFFF));
  y.expect_as_now(*stream_);
  EXPECT_FALSE(y.expects_values(*stream_));
}

TEST_P(OnADevice, RanksNearTheReferenceAreNotDownloaded) {
  const DeviceVerifier verifier(*device_, *module_);
  constexpr std::size_t nodes = 4096;
  const auto expected = graph::ranks_near(*device_, std::vector<double>(nodes, 0.5));
  CheckedBuffer values(*device_, "values", Role::output, ElementType::u64, nodes);
  const auto verdict_with = [&](double rank) {
    // This many nodes leave 51 bits of fraction.
    std::vector<std::uint64_t> fixed(nodes, std::uint64_t{1} << 50U);
    fixed[7] = static_cast<std::uint64_t>(std::ldexp(rank, 51));
    stream_->upload(values.pointer(), fixed.data(), values.bytes());
    device_->moved_bytes = 0;
    return expected->check(*stream_, values).value_or("");
  };
  EXPECT_EQ(verdict_with(0.49995), "");
  EXPECT_LT(device_->moved_bytes, 100U);
  EXPECT_TRUE(contains(verdict_with(0.49994), "rank[7] is 0.4999"));
}

std::string backend_name(const ::testing::TestParamInfo<const char*>& info) { return info.param; }
INSTANTIATE_TEST_SUITE_P(Verifier, OnADevice, ::testing::Values("opencl", "cpu"), backend_name);
INSTANTIATE_TEST_SUITE_P(Verifier, LargeBuffers, ::testing::Values("opencl", "cpu"), backend_name);

}  // namespace
}  // namespace warpfit::testing
