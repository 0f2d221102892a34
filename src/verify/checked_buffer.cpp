#include "verify/checked_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "data/elements.hpp"
#include "verify/device_verifier.hpp"
#include "verify/expected_result.hpp"
#include "verify/perturbation.hpp"

namespace warpfit {
namespace {

constexpr std::size_t guard_bytes = 4096;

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
  states().start = std::make_unique<SavedContent>(device, bytes(), role != Role::input);
  states().start->save(initial, layout_.element.size);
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

BufferPlace CheckedBuffer::place() const { return {device_, name_, layout_, pointer()}; }

const SavedContent* CheckedBuffer::start() const {
  return states().start ? states().start.get() : states_.front().start.get();
}

void CheckedBuffer::queue_start(Stream& stream) const {
  if (start() != nullptr) return start()->restore(stream, pointer());
  for (std::size_t segment = 0; segment < layout_.segments.size(); ++segment) queue_poison(stream, segment);
}

void CheckedBuffer::reset(Stream& stream) {
  stream.fill(memory_->pointer() + layout_.shift, guard_byte(), guard_bytes);
  stream.fill(pointer() + bytes(), guard_byte(), guard_bytes);
  queue_start(stream);
}

void CheckedBuffer::rewind(Stream& stream) {
  if (role_ != Role::input) queue_start(stream);
}

bool CheckedBuffer::perturb(Stream& stream) {
  const SavedContent* own = states_.front().start.get();
  if (own == nullptr) return false;
  std::vector<Bytes> samples;
  samples.reserve(layout_.segments.size());
  for (const Segment& segment : layout_.segments) samples.push_back(own->samples(stream, segment));
  perturbation_ = std::make_unique<Perturbation>(name_, layout_, samples, role_ == Role::input);
  if (!perturbation_->changes_anything()) return false;

  std::size_t done = 0;
  const auto perturbed_piece = [&](std::span<std::byte> piece) {
    own->read(stream, done, piece);
    stream.synchronize();
    perturbation_->perturb(done, piece);
    done += piece.size();
  };
  perturb_to(perturbed_piece);
  return true;
}

void CheckedBuffer::perturb_to(const ContentSource& content) {
  std::unique_ptr<SavedContent>& perturbed = states_.at(static_cast<std::size_t>(DataSet::perturbed)).start;
  perturbed = std::make_unique<SavedContent>(device_, bytes(), false);
  perturbed->save(content, layout_.element.size);
}

Bytes CheckedBuffer::jittered_start(Stream& stream, unsigned draw) const {
  if (start() == nullptr) return {};
  Bytes content(bytes());
  start()->read(stream, 0, content);
  stream.synchronize();
  if (perturbation_) perturbation_->jitter(0, content, draw);
  return content;
}

void CheckedBuffer::jitter(Stream& stream, unsigned draw) {
  if (perturbation_) write(stream, jittered_start(stream, draw));
}

void CheckedBuffer::add_jittered_result(Stream& stream, unsigned draw) {
  if (states().expected)
    states().expected->add_jittered_result(stream, read<std::byte>(stream), jittered_start(stream, draw));
}

void CheckedBuffer::expect(std::span<const std::byte> expected, const Tolerance& tolerance) {
  if (expected.size() != bytes()) throw std::logic_error(fmt::format("{} expects the wrong number of bytes", name_));
  expect(source_of_bytes(expected), tolerance);
}

void CheckedBuffer::expect(const ContentSource& expected, const Tolerance& tolerance, const Judging& judging) {
  if (bytes() == 0) return;
  auto content = std::make_unique<SavedContent>(device_, bytes(), false);
  content->save(expected, layout_.element.size);
  states().expected = std::make_unique<ExpectedResult>(*device_.create_stream(), place(), std::move(content), start(),
                                                       tolerance, judging);
}

void CheckedBuffer::expect_as_now(Stream& stream, const Tolerance& tolerance, const Judging& judging) {
  if (bytes() == 0) return;
  auto content = std::make_unique<SavedContent>(device_, bytes(), false);
  content->save(stream, pointer());
  states().expected =
      std::make_unique<ExpectedResult>(stream, place(), std::move(content), start(), tolerance, judging);
}

bool CheckedBuffer::expects_values(Stream& stream) const {
  return states().expected && states().expected->has_values(stream);
}

Census CheckedBuffer::expected_census() const { return states().expected ? states().expected->census() : Census(); }

void CheckedBuffer::write(Stream& stream, std::span<const std::byte> content) {
  if (!content.empty()) stream.upload(pointer(), content.data(), std::min(content.size(), bytes()));
  stream.synchronize();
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

bool CheckedBuffer::is_permuted(Stream& stream) const {
  const ExpectedResult* expected = states().expected.get();
  return expected != nullptr && !check_guards(stream) && expected->check(stream) &&
         !expected->check_in_any_order(stream);
}

bool CheckedBuffer::is_unchanged(Stream& stream) const {
  return start() != nullptr && !first_difference(stream, place(), *start());
}

std::optional<ResultFault> CheckedBuffer::check_content(Stream& stream) const {
  if (states().expected) return states().expected->check(stream);
  if (role_ != Role::input || start() == nullptr) return std::nullopt;
  const std::optional<std::string> change = first_difference(stream, place(), *start());
  if (!change) return std::nullopt;
  return ResultFault{"an input was changed: " + *change};
}

std::optional<std::string> CheckedBuffer::check(Stream& stream) const {
  if (auto overrun = check_guards(stream)) return overrun;
  const std::optional<ResultFault> fault = check_content(stream);
  return fault ? std::optional(fault->message) : std::nullopt;
}

}  // namespace warpfit
