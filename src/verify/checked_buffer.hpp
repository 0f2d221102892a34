// A device buffer between guard bands, which knows how it starts and what a run may do to it.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"
#include "data/numbers.hpp"
#include "device/device.hpp"
#include "verify/compare.hpp"
#include "verify/data_set.hpp"

namespace warpfit {

class ExpectedResult;
class Perturbation;
class SavedContent;
struct BufferPlace;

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
  // Queues the starting content of a buffer that runs write; does nothing for an input.
  void rewind(Stream& stream);

  // Derives the start on perturbed data from its own. False if it has nothing to perturb, and starts alike on both.
  bool perturb(Stream& stream);
  // Gives that start outright.
  void perturb_to(const ContentSource& content);
  // Chooses the start and the expected result that the other calls work with.
  void use(DataSet data) { data_ = data; }

  // What an output or inout buffer must hold after a run, as elements of its own type.
  void expect(std::span<const std::byte> expected, const Tolerance& tolerance = {});
  void expect(const ContentSource& expected, const Tolerance& tolerance = {}, const Judging& judging = {});
  // Expects what the buffer holds once the stream has finished.
  void expect_as_now(Stream& stream, const Tolerance& tolerance = {}, const Judging& judging = {});
  // Whether anything is expected of it.
  bool is_result() const { return states().expected != nullptr; }
  // False if all that is expected is unwritten or NaN, so that every variant would pass.
  bool expects_values(Stream& stream) const;
  // Of a sample of what is expected.
  Census expected_census() const;

  // These wait for the stream. Whether it holds exactly its starting content:
  bool is_unchanged(Stream& stream) const;
  // The first write that hit a guard band:
  std::optional<std::string> check_guards(Stream& stream) const;
  // That an input is unchanged, or that a result is as expected:
  std::optional<ResultFault> check_content(Stream& stream) const;
  // Both of those:
  std::optional<std::string> check(Stream& stream) const;
  // Whether it fails that check only by the order of its elements:
  bool is_permuted(Stream& stream) const;

  // To measure the spread of the reference's results, jitter each buffer after a reset, run the reference, and add
  // each buffer's result for the same draw. Only a buffer that perturb() was called on is jittered.
  void jitter(Stream& stream, unsigned draw);
  void add_jittered_result(Stream& stream, unsigned draw);

  // These wait for the stream too.
  void write(Stream& stream, std::span<const std::byte> content);
  void read_into(Stream& stream, std::span<std::byte> host) const;
  template <class T>
  std::vector<T> read(Stream& stream) const {
    std::vector<T> host(bytes() / sizeof(T));
    read_into(stream, std::as_writable_bytes(std::span(host)));
    return host;
  }

 private:
  struct States {
    std::unique_ptr<SavedContent> start;
    std::unique_ptr<ExpectedResult> expected;
  };

  States& states() { return states_.at(static_cast<std::size_t>(data_)); }
  const States& states() const { return states_.at(static_cast<std::size_t>(data_)); }
  // Null for a buffer that starts poisoned.
  const SavedContent* start() const;
  BufferPlace place() const;
  Bytes jittered_start(Stream& stream, unsigned draw) const;
  void queue_start(Stream& stream) const;
  void queue_poison(Stream& stream, std::size_t segment) const;
  std::uint8_t guard_byte() const;

  Device& device_;
  std::string name_;
  Role role_;
  BufferLayout layout_;
  std::unique_ptr<Memory> memory_;
  std::vector<Bytes> poisoned_elements_;  // One for each segment.
  std::array<States, data_sets> states_;
  DataSet data_ = DataSet::own;
  std::unique_ptr<Perturbation> perturbation_;
};

}  // namespace warpfit
