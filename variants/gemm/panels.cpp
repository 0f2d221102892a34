#include "variants/gemm/panels.hpp"

#include <algorithm>

#include "variants/common/sizes.hpp"
#include "variants/gemm/tiles.hpp"

namespace warpfit {
namespace {

constexpr std::int64_t pad_to = 32;  // The repack kernel's tile, and a whole number of cache lines.

// A, or B transposed, as the tiles will read it: itself, or a copy that is padded and perhaps transposed.
// Padding k adds zeros, which only a padded copy of the other operand can match.
Matrix repacked(Schedule& schedule, const Configuration& config, const Matrix& operand) {
  const bool pad = config.at("PAD").truthy();
  const bool transpose = config.at("TRANSPOSE").truthy() && operand.transposed;
  const bool awkward = operand.ld % pad_to != 0 || operand.columns % pad_to != 0;
  if (!transpose && !(pad && awkward)) return operand;

  Matrix copy{
      {}, round_up(operand.rows, pad_to), round_up(operand.columns, pad_to), 0, operand.transposed && !transpose};
  copy.ld = copy.stored_rows();
  copy.first = schedule.add_scratch("repacked operand", copy.stored_elements());
  schedule.launch({"gemm/repack.cu", "repack"},
                  {.grid = {copy.stored_elements() / (pad_to * pad_to), 1, 1}, .block = {pad_to, 8, 1}}, operand.first,
                  static_cast<int>(operand.stored_rows()), static_cast<int>(operand.stored_columns()),
                  static_cast<int>(operand.ld), int{transpose}, copy.first, static_cast<int>(copy.ld));
  return copy.some_rows(0, operand.rows).some_columns(0, pad ? copy.columns : operand.columns);
}

}  // namespace

PanelledProduct divide_product(ElementType real, const Product& product, const Configuration& config,
                               std::int64_t units) {
  const std::int64_t n = product.c.columns;
  const std::int64_t host_columns = std::clamp<std::int64_t>(n * config.at("HOST_PERCENT").as_int() / 100, 0, n - 1);
  const std::int64_t device_columns = n - host_columns;
  const std::int64_t width =
      round_up(divide_up(device_columns, positive_parameter(config, "PANELS")), positive_parameter(config, "BLOCK_N"));

  PanelledProduct divided{Schedule(real, 3), {}, product.some_columns(device_columns, n)};
  Schedule& schedule = divided.schedule;
  const Matrix a = repacked(schedule, config, product.a);
  std::size_t launches = 0;
  for (std::int64_t first = 0; first < device_columns; first += width) {
    const Product panel = product.some_columns(first, std::min(first + width, device_columns));
    const Matrix b = repacked(schedule, config, panel.b.transpose()).transpose();
    schedule_product(schedule, config, {a, b, panel.c, panel.alpha, panel.beta}, units);
    divided.panels.push_back({panel, launches, schedule.launch_count()});
    launches = schedule.launch_count();
  }
  return divided;
}

}  // namespace warpfit
