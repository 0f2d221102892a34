#include "capture/injected/winners.hpp"

#include <algorithm>

#include "capture/injected/spool.hpp"
#include "capture/kernel_name.hpp"
#include "capture/protocol.hpp"

namespace warpfit::capture {
namespace {

bool guard_holds(const Guard& guard, const ObservedLaunch& launch) {
  if (guard.argument >= launch.arguments.size()) return false;
  const std::string_view argument = launch.arguments[guard.argument];
  return guard.offset <= argument.size() && argument.substr(guard.offset).starts_with(guard.bytes);
}

bool guard_holds(const RangeGuard& guard, const ObservedLaunch& launch) {
  const std::optional<std::int64_t> value = launch.integer_at(guard.argument, guard.offset, guard.bytes);
  return value && guard.range.contains(*value);
}

LaunchOutcome compare_with_winner(const Winner& winner, const ObservedLaunch& launch) {
  if (winner.shape.key.geometry != launch.shape.geometry) return LaunchOutcome::other_shape;
  if (winner.shape.key.memory != launch.shape.memory) return LaunchOutcome::other_buffers;
  const auto holds = [&launch](const auto& guard) { return guard_holds(guard, launch); };
  if (!std::ranges::all_of(winner.row->guards, holds)) return LaunchOutcome::other_arguments;
  if (!std::ranges::all_of(winner.row->range_guards, holds)) return LaunchOutcome::other_integers;
  return LaunchOutcome::replaced;
}

}  // namespace

KernelWinners::KernelWinners(std::span<const BundleRow> rows, const KernelIdentity& kernel) {
  const std::string name = source_name(kernel.symbol);
  bool was_tuned = false;
  bool was_tuned_on_other_device = false;
  for (const BundleRow& row : rows) {
    was_tuned |= row.kernel == name || row.code == kernel.code;
    was_tuned_on_other_device |= differ_only_in_device(row.code, kernel.code);
    if (row.code == kernel.code && is_checked_code(kernel.code)) winners_.push_back({&row, parse_shape(row.shape)});
  }
  if (was_tuned) why_none_ = LaunchOutcome::other_code;
  if (was_tuned_on_other_device) why_none_ = LaunchOutcome::other_device;
  if (was_tuned && !is_checked_code(kernel.code)) why_none_ = LaunchOutcome::unknown_code;
}

WinnerChoice KernelWinners::choose(const ObservedLaunch& launch) const {
  if (winners_.empty()) return {nullptr, why_none_};
  // The reason is that of the winner that came nearest. The outcomes are declared in the order of the comparisons.
  LaunchOutcome nearest = LaunchOutcome::other_shape;
  for (const Winner& winner : winners_) {
    const LaunchOutcome outcome = compare_with_winner(winner, launch);
    if (outcome == LaunchOutcome::replaced) return {&winner};
    nearest = std::max(nearest, outcome);
  }
  return {nullptr, nearest};
}

std::span<const BundleRow> bundle_rows() {
  static const auto* const rows = [] {
    const std::string bytes =
        request().task == Task::substitute ? read_whole_file(request().file(bundle_file)).value_or("") : "";
    return new std::vector(decode_bundle(bytes).value_or(std::vector<BundleRow>()));
  }();
  return *rows;
}

}  // namespace warpfit::capture
