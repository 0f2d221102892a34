#include "workload/buffer_runner.hpp"

#include <algorithm>
#include <utility>

namespace warpfit {

std::vector<DevicePointer> pointers_of(const Buffers& buffers) {
  std::vector<DevicePointer> pointers;
  for (const auto& buffer : buffers) pointers.push_back(buffer->pointer());
  return pointers;
}

BufferRunner::BufferRunner(Buffers buffers, Work work, Check further_check)
    : buffers_(std::move(buffers)),
      pointers_(pointers_of(buffers_)),
      work_(std::move(work)),
      further_check_(std::move(further_check)) {}

void BufferRunner::reset(Stream& stream) {
  for (const auto& buffer : buffers_) buffer->reset(stream);
}

void BufferRunner::rewind(Stream& stream) {
  for (const auto& buffer : buffers_) buffer->rewind(stream);
}

std::optional<std::string> BufferRunner::check(Stream& stream) {
  for (const auto& buffer : buffers_) {
    if (auto wrong = buffer->check(stream)) return wrong;
  }
  return further_check_ ? further_check_(stream) : std::nullopt;
}

bool BufferRunner::wrote_out_of_bounds(Stream& stream) const {
  return std::ranges::any_of(buffers_,
                             [&stream](const auto& buffer) { return buffer->check_guards(stream).has_value(); });
}

}  // namespace warpfit
