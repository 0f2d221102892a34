// What a buffer must hold after a run on one set of data, and the comparison with it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/numbers.hpp"
#include "verify/compare.hpp"
#include "verify/device_verifier.hpp"

namespace warpfit {

// A buffer on a device. The layout outlives whatever is given this.
struct BufferPlace {
  Device& device;
  std::string name;
  const BufferLayout& layout;
  DevicePointer pointer;
};

// How the buffer differs from `content`, bit for bit. Waits for the stream.
std::optional<std::string> first_difference(Stream& stream, const BufferPlace& buffer, const SavedContent& content);

class ExpectedResult {
 public:
  // `start` is null for a buffer that starts poisoned. Otherwise it outlives this object.
  ExpectedResult(Stream& stream, BufferPlace buffer, std::unique_ptr<SavedContent> content, const SavedContent* start,
                 const Tolerance& tolerance, const Judging& judging);

  // All of these wait for the stream.
  std::optional<ResultFault> check(Stream& stream) const;
  std::optional<ResultFault> check_in_any_order(Stream& stream) const;
  // False if all that is expected is unwritten or NaN, so that every variant would pass.
  bool has_values(Stream& stream) const;

  // Of a sample of the expected numbers.
  const Census& census() const { return census_; }

  // `result` is what the reference made of `jittered_start`, and of the other buffers' jittered starts.
  void add_jittered_result(Stream& stream, std::span<const std::byte> result,
                           std::span<const std::byte> jittered_start);

 private:
  const Bytes& sorted_content(Stream& stream) const;

  BufferPlace buffer_;
  std::unique_ptr<SavedContent> content_;
  const SavedContent* start_;  // Null unless the buffer is judged by its change.
  std::vector<ScaledRegion> regions_;
  std::vector<ScaledRegion> whole_segments_;  // For comparing in any order, where an element's place says nothing.
  Census census_;
  Bytes spread_;                  // Laid out as the content is. Empty until it is measured.
  mutable Bytes sorted_content_;  // Segment by segment, from its first use.
};

}  // namespace warpfit
