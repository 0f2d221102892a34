// A runner whose whole state is checked buffers: the problem's, which runners share, and scratch of its own.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "verify/checked_buffer.hpp"
#include "workload/workload.hpp"

namespace warpfit {

using Buffers = std::vector<std::shared_ptr<CheckedBuffer>>;

std::vector<DevicePointer> pointers_of(const Buffers& buffers);

class BufferRunner : public Runner {
 public:
  using Work = std::function<void(Stream&, std::span<const DevicePointer>)>;
  using Check = std::function<std::optional<std::string>(Stream&)>;

  // `further_check` is made once the buffers' own have passed.
  BufferRunner(Buffers buffers, Work work, Check further_check = {});

  void reset(Stream& stream) override;
  void rewind(Stream& stream) override;
  void run(Stream& stream) override { work_(stream, pointers_); }
  std::optional<std::string> check(Stream& stream) override;
  bool wrote_out_of_bounds(Stream& stream) const override;

 protected:
  const Buffers& buffers() const { return buffers_; }

 private:
  Buffers buffers_;
  std::vector<DevicePointer> pointers_;
  Work work_;
  Check further_check_;
};

}  // namespace warpfit
