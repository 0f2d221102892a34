#include "variants/trsm/recursion.hpp"

#include <algorithm>
#include <utility>

#include "variants/common/sizes.hpp"
#include "variants/gemm/tiles.hpp"

namespace warpfit {
namespace {

struct Range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - first; }
};

// X A = B is A^T X^T = B^T, so both sides are the one problem T Y = alpha Y, over ranges of Y's rows.
class Recursion {
 public:
  Recursion(Schedule& schedule, const TriangularSolve& solve, const Configuration& config)
      : schedule_(schedule),
        config_(config),
        t_(solve.right ? solve.a.transpose() : solve.a),
        y_(solve.right ? solve.b.transpose() : solve.b),
        backwards_(solve.upper != t_.transposed),
        unit_diagonal_(solve.unit_diagonal),
        leaf_(config.at("LEAF").as_int()) {}

  // Panels in turn, each solved by halves. Every part is scaled by alpha when it is first touched.
  void solve(Range range, double alpha) {
    while (range.size() > leaf_) {
      const auto [now, later] = divide(range);
      solve(now, alpha);
      eliminate(now, later, alpha);
      range = later;
      alpha = 1;
    }
    solve_leaf(range, alpha);
  }

 private:
  // Cuts lie on multiples of LEAF, so that every part is as well aligned as the whole.
  std::pair<Range, Range> divide(Range range) const {
    const std::int64_t panel = round_up(config_.at("PANEL").as_int(), leaf_);
    std::int64_t cut = round_up(divide_up(range.size(), 2), leaf_);
    if (panel > 0 && range.size() > panel) cut = backwards_ ? round_up(range.size(), panel) - panel : panel;
    const Range top{range.first, range.first + cut};
    const Range bottom{top.end, range.end};
    return backwards_ ? std::pair(bottom, top) : std::pair(top, bottom);
  }

  void eliminate(Range known, Range unknown, double alpha) {
    const Matrix t = t_.some_rows(unknown.first, unknown.end).some_columns(known.first, known.end);
    const Matrix from = y_.some_rows(known.first, known.end);
    const Matrix to = y_.some_rows(unknown.first, unknown.end);
    const Product product = to.transposed ? Product{from.transpose(), t.transpose(), to.transpose(), -1, alpha}
                                          : Product{t, from, to, -1, alpha};
    schedule_product(schedule_, tiling_for(product), product, /*units=*/0);
  }

  // The products near the leaves have too few large tiles to fill a device.
  Configuration tiling_for(const Product& product) const {
    if (tile_count(config_, product.c) >= config_.at("FEW_TILES").as_int()) return config_;
    // A matrix instruction fixes how a warp's lanes lie: 8 or 16 down its rows, and 4 across.
    const MatrixInstruction instruction = matrix_instruction(config_);
    return {{"BLOCK_M", 64},
            {"BLOCK_N", 64},
            {"BLOCK_K", 16},
            {"WARP_M", instruction.n == 16 ? 64 : 32},
            {"THREAD_M", 4},
            {"THREAD_N", instruction.n == 8 ? 8 : 4},
            {"MMA", config_.at("MMA")},
            {"ASYNC", config_.at("ASYNC")},
            {"STAGES", 2}};
  }

  void solve_leaf(Range range, double alpha) {
    constexpr std::int64_t threads = 256;
    constexpr std::int64_t lanes = 32;
    constexpr std::int64_t teams = threads / lanes;
    // A thread carries its share of the next panel in registers, which have room for this many values.
    constexpr std::int64_t panel_values = 16;
    const auto real_bytes = static_cast<std::int64_t>(size_of(schedule_.real()));
    const std::int64_t sides = positive_parameter(config_, "LEAF_SIDES");
    const std::int64_t panel_columns = std::clamp(panel_values * threads / leaf_, teams, lanes);
    const std::int64_t panel = panel_columns * (leaf_ + 16 / real_bytes);
    const std::int64_t staged_sides = y_.transposed ? lanes * (teams * sides + 1) : 0;
    const KernelCode code{"trsm/leaf.cu",
                          "solve_leaf",
                          {{"LEAF", leaf_},
                           {"LEAF_SIDES", sides},
                           {"PANEL_COLUMNS", panel_columns},
                           {"SIDES_ADJACENT", int{y_.transposed}}}};
    const std::int64_t start = backwards_ ? range.end - 1 : range.first;
    const auto stride = [&](std::int64_t elements) { return static_cast<int>(backwards_ ? -elements : elements); };
    const LaunchShape shape{.grid = {divide_up(y_.columns, teams * sides), 1, 1},
                            .block = {threads, 1, 1},
                            .shared_bytes = (leaf_ + std::max(panel, staged_sides)) * real_bytes};
    schedule_.launch(code, shape, t_.at(start, start), stride(t_.row_stride()), stride(t_.column_stride()),
                     static_cast<int>(range.size()), int{unit_diagonal_}, y_.at(start, 0), stride(y_.row_stride()),
                     static_cast<int>(y_.column_stride()), static_cast<int>(y_.columns), alpha);
  }

  Schedule& schedule_;
  const Configuration& config_;
  Matrix t_;
  Matrix y_;
  bool backwards_;
  bool unit_diagonal_;
  std::int64_t leaf_;
};

}  // namespace

Schedule schedule_solve(ElementType real, const TriangularSolve& solve, const Configuration& config) {
  require_powers_of_two(config, {"LEAF"}, 32);
  Schedule schedule(real, 2);
  Recursion(schedule, solve, config).solve({0, solve.a.rows}, solve.alpha);
  return schedule;
}

}  // namespace warpfit
