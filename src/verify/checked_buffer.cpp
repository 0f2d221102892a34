#include "verify/checked_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "data/elements.hpp"
#include "verify/compare.hpp"
#include "verify/device_verifier.hpp"
#include "verify/element_order.hpp"

namespace warpfit {
namespace {

constexpr std::size_t guard_bytes = 4096;
// Up to this size, one download costs less than one for each sample.
constexpr std::size_t most_bytes_sampled_whole = std::size_t{4} << 20;

BufferLayout layout_of_numbers(ElementType type, std::size_t count, std::size_t given_bytes, const std::string& name) {
  if (given_bytes != 0 && given_bytes != count * size_of(type)) {
    throw std::logic_error(fmt::format("{} starts with the wrong number of bytes", name));
  }
  return {element_layout(type), count};
}

Bytes poisoned_element(const ElementLayout& element) {
  Bytes bytes(element.size, std::byte{poison_byte(element.fields.front().type)});
  for (const Field& field : element.fields) {
    std::memset(&bytes[field.offset], poison_byte(field.type), field.count * size_of(field.type));
  }
  return bytes;
}

}  // namespace

CheckedBuffer::CheckedBuffer(Device& device, std::string name, Role role, BufferLayout layout,
                             const ContentSource& initial)
    : device_(device),
      name_(std::move(name)),
      role_(role),
      layout_(std::move(layout)),
      memory_(allocate_needed(device, layout_.shift + bytes() + 2 * guard_bytes)) {
  memory_->confine(name_, layout_.shift + guard_bytes, bytes());
  for (const Segment& segment : layout_.segments) poisoned_elements_.push_back(poisoned_element(segment.element));
  if (!initial || bytes() == 0) return;
  initial_ = std::make_unique<SavedContent>(device, bytes(), role != Role::input);
  initial_->save(initial, layout_.element.size);
}

CheckedBuffer::CheckedBuffer(Device& device, std::string name, Role role, ElementType type, std::size_t count,
                             std::span<const std::byte> initial)
    : CheckedBuffer(device, name, role, layout_of_numbers(type, count, initial.size(), name),
                    source_of_bytes(initial)) {}

CheckedBuffer::~CheckedBuffer() = default;

DevicePointer CheckedBuffer::pointer() const { return memory_->pointer() + layout_.shift + guard_bytes; }

// Reading past an input gives poison. The bands of written buffers differ from that and from each other, so that a
// copy that overruns shows, and read as small floats, so that an addition does.
std::uint8_t CheckedBuffer::guard_byte() const {
  return role_ == Role::input ? poison_byte(type()) : static_cast<std::uint8_t>(0x3A + static_cast<int>(role_));
}

// Integers and floats have different poisons, so a struct of both is written once and then doubled on the device.
void CheckedBuffer::queue_poison(Stream& stream, std::size_t segment) const {
  const Bytes& element = poisoned_elements_[segment];
  const DevicePointer first = pointer() + layout_.segments[segment].offset;
  const std::size_t total = layout_.segments[segment].bytes();
  if (total == 0) return;
  if (std::ranges::count(element, element.front()) == std::ssize(element)) {
    return stream.fill(first, static_cast<std::uint8_t>(element.front()), total);
  }
  stream.upload(first, element.data(), element.size());
  for (std::size_t done = element.size(); done < total; done *= 2) {
    stream.copy(first + done, first, std::min(done, total - done));
  }
}

void CheckedBuffer::reset(Stream& stream) {
  stream.fill(memory_->pointer() + layout_.shift, guard_byte(), guard_bytes);
  stream.fill(pointer() + bytes(), guard_byte(), guard_bytes);
  if (initial_) return initial_->restore(stream, pointer());
  for (std::size_t segment = 0; segment < layout_.segments.size(); ++segment) queue_poison(stream, segment);
}

void CheckedBuffer::rewind(Stream& stream) {
  if (initial_ && role_ != Role::input) initial_->restore(stream, pointer());
}

void CheckedBuffer::expect(std::span<const std::byte> expected, const Tolerance& tolerance) {
  if (expected.size() != bytes()) throw std::logic_error(fmt::format("{} expects the wrong number of bytes", name_));
  expect(source_of_bytes(expected), tolerance);
}

void CheckedBuffer::expect(const ContentSource& expected, const Tolerance& tolerance) {
  if (bytes() == 0) return;
  expected_ = std::make_unique<SavedContent>(device_, bytes(), false);
  expected_->save(expected, layout_.element.size);
  set_tolerances(*device_.create_stream(), tolerance);
}

void CheckedBuffer::expect_as_now(Stream& stream, const Tolerance& tolerance) {
  if (bytes() == 0) return;
  expected_ = std::make_unique<SavedContent>(device_, bytes(), false);
  expected_->save(stream, pointer());
  set_tolerances(stream, tolerance);
}

void CheckedBuffer::set_tolerances(Stream& stream, const Tolerance& tolerance) {
  tolerances_.clear();
  sorted_expected_.clear();
  for (const Segment& segment : layout_.segments) {
    const std::size_t size = segment.element.size;
    const std::size_t step = sample_step(segment);
    const bool has_floats = std::ranges::any_of(segment.element.fields, is_floating, &Field::type);
    const std::size_t count = has_floats ? (segment.count + step - 1) / step : 0;
    const bool whole = has_floats && segment.bytes() <= most_bytes_sampled_whole;
    const Staging staging(device_, whole ? segment.bytes() : count * size, 1);
    const std::span<std::byte> samples = staging.first(segment.bytes());
    if (whole) {
      expected_->read(stream, segment.offset, samples);
      stream.synchronize();
      for (std::size_t i = 0; i < count; ++i) std::memmove(&samples[i * size], &samples[i * step * size], size);
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        expected_->read(stream, segment.offset + i * step * size, samples.subspan(i * size, size));
      }
      stream.synchronize();
    }
    tolerances_.push_back(field_tolerances(segment.element, samples.first(count * size), tolerance));
  }
}

bool CheckedBuffer::expects_values(Stream& stream) const {
  for (std::size_t index = 0; expected_ && index < layout_.segments.size(); ++index) {
    if (std::ranges::any_of(tolerances_[index], [](const FieldTolerance& field) { return field.typical > 0; }))
      return true;
    const Segment& segment = layout_.segments[index];
    const Staging staging(device_, segment.bytes(), segment.element.size);
    for (std::size_t done = 0; done < segment.bytes();) {
      const std::span<std::byte> piece = staging.first(segment.bytes() - done);
      expected_->read(stream, segment.offset + done, piece);
      stream.synchronize();
      if (holds_values(segment.element, piece)) return true;
      done += piece.size();
    }
  }
  return false;
}

void CheckedBuffer::read_into(Stream& stream, std::span<std::byte> host) const {
  if (!host.empty()) stream.download(host.data(), pointer(), std::min(host.size(), bytes()));
  stream.synchronize();
}

std::optional<std::string> CheckedBuffer::check_guards(Stream& stream) const {
  std::array<std::uint8_t, 2 * guard_bytes> bands{};
  stream.download(bands.data(), memory_->pointer() + layout_.shift, guard_bytes);
  stream.download(bands.data() + guard_bytes, pointer() + bytes(), guard_bytes);
  stream.synchronize();
  const auto* changed =
      std::ranges::find_if(bands, [intact = guard_byte()](std::uint8_t byte) { return byte != intact; });
  if (changed == bands.end()) return std::nullopt;
  const auto size = static_cast<std::int64_t>(layout_.element.size);
  const std::int64_t past_band = (changed - bands.begin()) - static_cast<std::int64_t>(guard_bytes);
  const std::int64_t index =
      past_band < 0 ? (past_band + 1) / size - 1 : static_cast<std::int64_t>(layout_.count) + past_band / size;
  return fmt::format("{}[{}] was written, out of bounds of its {} elements", name_, index, layout_.count);
}

std::optional<std::string> CheckedBuffer::compare_with(Stream& stream, const SavedContent& wanted,
                                                       const Segment& segment,
                                                       std::span<const FieldTolerance> tolerances) const {
  const std::optional<DevicePointer> on_device = wanted.on_device();
  const std::vector<ElementRange> doubtful =
      on_device && device_.verifier() != nullptr
          ? device_.verifier()->kernel().doubtful_tiles(stream, pointer(), *on_device, segment, tolerances,
                                                        layout_.shift)
          : std::vector<ElementRange>{{0, segment.count}};
  const std::size_t size = segment.element.size;
  Bytes fetched;
  for (const ElementRange& range : doubtful) {
    const Staging staging(device_, range.count * size, size);
    for (std::size_t done = range.first * size, end = done + range.count * size; done < end;) {
      const std::span<std::byte> got = staging.first(end - done);
      stream.download(got.data(), pointer() + segment.offset + done, got.size());
      if (on_device) {
        fetched.resize(got.size());
        wanted.read(stream, segment.offset + done, fetched);
      }
      stream.synchronize();
      const auto expected = on_device ? fetched : wanted.on_host().subspan(segment.offset + done, got.size());
      if (const std::optional<Mismatch> mismatch = first_mismatch(segment.element, tolerances, got, expected)) {
        return fmt::format("{}[{}]{}", name_of(segment), done / size + mismatch->element, mismatch->description);
      }
      done += got.size();
    }
  }
  return std::nullopt;
}

std::string CheckedBuffer::name_of(const Segment& segment) const {
  return segment.offset == 0 ? name_ : fmt::format("({} + {} bytes)", name_, segment.offset);
}

std::optional<std::string> CheckedBuffer::compare_sorted(Stream& stream, std::size_t segment) const {
  const Segment& part = layout_.segments[segment];
  if (part.count == 0) return std::nullopt;
  Bytes content(part.bytes());
  if (!sorted_expected_.contains(segment)) {
    expected_->read(stream, part.offset, content);
    stream.synchronize();
    sorted_expected_[segment] = sorted_elements(part.element, content);
  }
  stream.download(content.data(), pointer() + part.offset, content.size());
  stream.synchronize();
  const std::optional<Mismatch> mismatch = first_mismatch(
      part.element, tolerances_[segment], sorted_elements(part.element, content), sorted_expected_[segment]);
  if (!mismatch) return std::nullopt;
  return fmt::format("once sorted, {}[{}]{}", name_of(part), mismatch->element, mismatch->description);
}

bool CheckedBuffer::is_permuted(Stream& stream) const {
  if (!expected_ || !check(stream) || check_guards(stream)) return false;
  for (std::size_t segment = 0; segment < layout_.segments.size(); ++segment) {
    if (compare_sorted(stream, segment)) return false;
  }
  return true;
}

bool CheckedBuffer::is_unchanged(Stream& stream) const {
  return initial_ && std::ranges::none_of(layout_.segments, [&](const Segment& segment) {
           const std::vector<FieldTolerance> exact(segment.element.fields.size());
           return compare_with(stream, *initial_, segment, exact).has_value();
         });
}

std::optional<std::string> CheckedBuffer::check(Stream& stream) const {
  if (auto overrun = check_guards(stream)) return overrun;
  for (std::size_t index = 0; index < layout_.segments.size(); ++index) {
    const Segment& segment = layout_.segments[index];
    if (expected_) {
      auto wrong = layout_.unordered ? compare_sorted(stream, index)
                                     : compare_with(stream, *expected_, segment, tolerances_[index]);
      if (wrong) return wrong;
    } else if (initial_ && role_ == Role::input) {
      const std::vector<FieldTolerance> exact(segment.element.fields.size());
      if (auto change = compare_with(stream, *initial_, segment, exact)) return "an input was changed: " + *change;
    }
  }
  return std::nullopt;
}

}  // namespace warpfit
