#include "variants/common/buffer_runner.hpp"

#include <utility>

namespace warpfit {

std::shared_ptr<CheckedBuffer> make_buffer(Device& device, const std::string& name, Role role, const Reals& content) {
  return std::make_shared<CheckedBuffer>(device, name, role, content.type(), content.count(), content.bytes());
}

Reals read_reals(Stream& stream, const CheckedBuffer& buffer) {
  Reals reals(buffer.type(), static_cast<std::int64_t>(buffer.bytes() / size_of(buffer.type())));
  buffer.read_into(stream, reals.bytes());
  return reals;
}

Buffers with_scratch(Device& device, Buffers buffers, const Schedule& schedule) {
  for (const auto& [name, elements] : schedule.scratch()) {
    buffers.push_back(std::make_shared<CheckedBuffer>(device, name, Role::scratch, schedule.real(), elements));
  }
  return buffers;
}

std::unique_ptr<Runner> schedule_runner(Device& device, const Buffers& buffers, Schedule schedule, Modules modules,
                                        BufferRunner::Check further_check) {
  Buffers all = with_scratch(device, buffers, schedule);
  auto work = [schedule = std::move(schedule), modules](Stream& stream, std::span<const DevicePointer> pointers) {
    schedule.queue(stream, modules, pointers, 0, schedule.launch_count());
  };
  return std::make_unique<BufferRunner>(std::move(all), std::move(work), std::move(further_check));
}

}  // namespace warpfit
