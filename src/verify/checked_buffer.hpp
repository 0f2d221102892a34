// A device buffer between guard bands, which knows how it starts and what a run may do to it.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"
#include "device/device.hpp"

namespace warpfit {

class SavedContent;
struct FieldTolerance;

// Where the device has a verifier, resetting and a check that passes move only a few kilobytes across the bus.
class CheckedBuffer {
 public:
  // `initial` is the content of an input or inout buffer. Without it the buffer starts poisoned: NaN, for floats.
  CheckedBuffer(Device& device, std::string name, Role role, BufferLayout layout, const ContentSource& initial = {});
  CheckedBuffer(Device& device, std::string name, Role role, ElementType type, std::size_t count,
                std::span<const std::byte> initial = {});
  ~CheckedBuffer();

  const std::string& name() const { return name_; }
  Role role() const { return role_; }
  const BufferLayout& layout() const { return layout_; }
  // Of a buffer of plain numbers.
  ElementType type() const { return layout_.element.fields.front().type; }
  std::size_t bytes() const { return layout_.bytes(); }
  DevicePointer pointer() const;

  // Queues the guard bands and the starting content.
  void reset(Stream& stream);
  // Queues the starting content of a buffer that runs both read and write; does nothing for the others.
  void rewind(Stream& stream);

  // What an output or inout buffer must hold after a run, as elements of its own type.
  void expect(std::span<const std::byte> expected, const Tolerance& tolerance = {});
  void expect(const ContentSource& expected, const Tolerance& tolerance = {});
  // Expects what the buffer holds once the stream has finished.
  void expect_as_now(Stream& stream, const Tolerance& tolerance = {});
  // False if all that is expected is unwritten or NaN, so that every variant would pass.
  bool expects_values(Stream& stream) const;
  // Whether it holds exactly its starting content. Waits for the stream.
  bool is_unchanged(Stream& stream) const;
  // Waits for the stream. Checks the guard bands, that an input is unchanged, and what is expected.
  std::optional<std::string> check(Stream& stream) const;
  // Whether it fails that check only by the order of its elements.
  bool is_permuted(Stream& stream) const;

  // Waits for the stream.
  void read_into(Stream& stream, std::span<std::byte> host) const;
  template <class T>
  std::vector<T> read(Stream& stream) const {
    std::vector<T> host(bytes() / sizeof(T));
    read_into(stream, std::as_writable_bytes(std::span(host)));
    return host;
  }

 private:
  void queue_poison(Stream& stream, std::size_t segment) const;
  void set_tolerances(Stream& stream, const Tolerance& tolerance);
  std::uint8_t guard_byte() const;
  std::optional<std::string> check_guards(Stream& stream) const;
  std::optional<std::string> compare_with(Stream& stream, const SavedContent& wanted, const Segment& segment,
                                          std::span<const FieldTolerance> tolerances) const;
  std::optional<std::string> compare_sorted(Stream& stream, std::size_t segment) const;
  std::string name_of(const Segment& segment) const;

  Device& device_;
  std::string name_;
  Role role_;
  BufferLayout layout_;
  std::unique_ptr<Memory> memory_;
  std::vector<Bytes> poisoned_elements_;  // One for each segment.
  std::unique_ptr<SavedContent> initial_;
  std::unique_ptr<SavedContent> expected_;
  std::vector<std::vector<FieldTolerance>> tolerances_;   // By segment and field.
  mutable std::map<std::size_t, Bytes> sorted_expected_;  // By segment, from their first use.
};

}  // namespace warpfit
