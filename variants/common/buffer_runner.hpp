// The buffers of a built-in, and the runner of its schedule.
#pragma once

#include <memory>
#include <string>

#include "variants/common/reals.hpp"
#include "variants/common/schedule.hpp"
#include "workload/buffer_runner.hpp"

namespace warpfit {

std::shared_ptr<CheckedBuffer> make_buffer(Device& device, const std::string& name, Role role, const Reals& content);
Reals read_reals(Stream& stream, const CheckedBuffer& buffer);
// The problem's buffers, then new ones for the schedule's scratch.
Buffers with_scratch(Device& device, Buffers buffers, const Schedule& schedule);

std::unique_ptr<Runner> schedule_runner(Device& device, const Buffers& buffers, Schedule schedule, Modules modules,
                                        BufferRunner::Check further_check = {});

}  // namespace warpfit
