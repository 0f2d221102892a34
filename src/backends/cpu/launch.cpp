#include "backends/cpu/launch.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace warpfit::cpu {

Launch::Launch(const CpuKernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments,
               const DeviceState& device)
    : code_(kernel.code()), shape_(shape), reversed_(device.reversed), observer_(device.observer) {
  if (const auto refusal = kernel.refusal(shape, arguments)) {
    throw DeviceError(DeviceError::Kind::refused, fmt::format("cannot launch {}: {}", code_->info.name, *refusal));
  }
  blocks_ = shape.grid[0] * shape.grid[1] * shape.grid[2];

  const auto slots_for = [](const Argument& argument) { return (argument.size + sizeof(Slot) - 1) / sizeof(Slot); };
  std::size_t slots = 0;
  for (const Argument& argument : arguments) slots += slots_for(argument);
  values_.resize(slots);
  arguments_.reserve(arguments.size());
  Slot* place = values_.data();
  for (const Argument& argument : arguments) {
    arguments_.push_back(std::memcpy(place, argument.data, argument.size));
    place += slots_for(argument);
  }
  if (!code_->sanitized) return;
  regions_ = device.allocations.regions();
  regions_.emplace_back(std::as_bytes(std::span(values_)));
  regions_.emplace_back(std::as_bytes(std::span(arguments_)));
  regions_.emplace_back(std::as_bytes(std::span(&grid_arrivals_, 1)));
}

std::optional<std::string> Launch::report_access(const Region& region, const void* address, std::size_t bytes,
                                                 bool write, std::int64_t block, unsigned rank) const {
  if (observer_ == nullptr) return std::nullopt;
  const auto start = std::bit_cast<std::uintptr_t>(address);
  if (observer_->allows({region.space, start, start - region.start, bytes, write, block, rank})) return std::nullopt;
  return "the launch was stopped by its observer";
}

std::string Launch::describe_fault(const std::string& place, const std::string& what, std::int64_t block,
                                   std::optional<unsigned> rank) const {
  const auto text = [](const Dimensions& at) { return fmt::format("({}, {}, {})", at[0], at[1], at[2]); };
  const std::string thread = rank ? "thread " + text(position_of(*rank, shape_.block)) + " of " : "";
  return fmt::format("{}: {}, in {}block {} of {}", place, what, thread, text(position_of(block, shape_.grid)),
                     code_->info.name);
}

void Launch::abandon() {
  abandoned_ = true;
  claimed_ = blocks_;
}

}  // namespace warpfit::cpu
