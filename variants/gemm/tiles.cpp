#include "variants/gemm/tiles.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "variants/common/sizes.hpp"
#include "variants/gemm/tile_grid.cuh"

namespace warpfit {
namespace {

// A slice of the last wave has at least this many tiles of k, or filling the pipeline would cost more than it saves.
constexpr std::int64_t least_tail_slice_tiles = 4;
// Past this many slices, adding the partial sums takes longer than a deeper slice would.
constexpr std::int64_t most_tail_slices = 32;

std::int64_t tile_setting(const Configuration& tiling, const std::string& name) {
  static const Configuration plain = {{"VECTOR", 4}, {"SHARED_PAD", 1}, {"MIN_BLOCKS", 1},
                                      {"GROUP", 8},  {"SPLIT_K", 1},    {"TAIL_WAVES", 0}};
  const Value* tuned = tiling.find(name);
  return (tuned != nullptr ? *tuned : plain.at(name)).as_int();
}

std::int64_t column_width(const Configuration& tiling, ElementType real, const Matrix& matrix) {
  return access_width(real, tile_setting(tiling, "VECTOR"), std::gcd(matrix.ld, matrix.first.element));
}

// How A, or B transposed, moves to shared memory and lies there.
struct SharedTile {
  std::int64_t width = 1;  // Elements in one access.
  std::int64_t pitch = 0;
  std::int64_t elements = 0;
};

// Where alignment forbids the tuned width, the next narrower one is used. `lane_spacing` is the number of rows of A,
// or columns of B, between those that neighbouring lanes give to a matrix instruction.
SharedTile shared_tile(const Configuration& tiling, ElementType real, const Matrix& operand, std::int64_t outer,
                       std::int64_t lane_spacing) {
  const std::int64_t depth = tile_setting(tiling, "BLOCK_K");
  const bool padded = tile_setting(tiling, "SHARED_PAD") != 0;
  const std::int64_t width = column_width(tiling, real, operand);
  const std::int64_t width_along_k = std::gcd(width, operand.columns);
  if (matrix_instruction(tiling).k == 0) {
    if (!operand.transposed) return {width, outer, outer * depth};
    // The transposing stores meet bank conflicts without 16 bytes of padding, and cp.async cannot transpose a vector.
    const std::int64_t pitch = outer + (padded ? 16 / static_cast<std::int64_t>(size_of(real)) : 0);
    return {tile_setting(tiling, "ASYNC") != 0 ? 1 : width_along_k, pitch, pitch * depth};
  }
  // Half a warp reads four runs of four doubles, which are in different banks if they start four doubles apart.
  const std::int64_t padding = padded ? 4 : 0;
  if (!operand.transposed) return {width, outer + padding, (outer + padding) * depth};
  const std::int64_t pitch = depth + padding / lane_spacing;
  return {width_along_k, pitch, pitch * outer};
}

bool touches_band(const Configuration& tiling, const Band& band, const TilePosition& tile) {
  const std::int64_t block_m = tile_setting(tiling, "BLOCK_M");
  const std::int64_t block_n = tile_setting(tiling, "BLOCK_N");
  const std::int64_t diagonal = tile.row * block_m - tile.column * block_n;
  return diagonal + block_m > band.lowest && diagonal - block_n < band.highest;
}

// The tiles that are left over after the last full wave of blocks.
struct LastWave {
  std::int64_t first_tile = 0;
  std::int64_t working_tiles = 0;  // Those outside a triangle return at once, and so take no place in a wave.
};

LastWave last_wave(const Configuration& tiling, const Product& product, const TileGrid& grid, std::int64_t wave) {
  const std::int64_t tiles = tile_count(tiling, product.c);
  if (product.band.is_whole()) return {tiles - tiles % wave, tiles % wave};
  LastWave last;
  for (std::int64_t tile = 0; tile < tiles; ++tile) {
    if (!touches_band(tiling, product.band, grid.position(static_cast<unsigned>(tile)))) continue;
    if (++last.working_tiles == wave) last = {tile + 1, 0};
  }
  return last;
}

// SPLIT_K slices every tile. TAIL_WAVES slices only those of the last wave, until they fill that many waves.
TileGrid tile_grid(const Configuration& tiling, const Product& product, std::int64_t units) {
  const std::int64_t k = product.a.columns;
  const std::int64_t block_k = tile_setting(tiling, "BLOCK_K");
  const std::int64_t tiles = tile_count(tiling, product.c);
  const std::int64_t tiles_m = divide_up(product.c.rows, tile_setting(tiling, "BLOCK_M"));
  TileGrid grid{.tiles_m = static_cast<unsigned>(tiles_m),
                .tiles_n = static_cast<unsigned>(divide_up(product.c.columns, tile_setting(tiling, "BLOCK_N"))),
                .group = static_cast<unsigned>(std::clamp<std::int64_t>(tile_setting(tiling, "GROUP"), 1, tiles_m)),
                .mirrored = product.band.highest != Band::far ? 1U : 0U,
                .whole_tiles = static_cast<unsigned>(tiles),
                .split_tiles = 0,
                .slice_depth = static_cast<int>(k)};

  std::int64_t slices = tiling.find("SPLIT_K") != nullptr ? positive_parameter(tiling, "SPLIT_K") : 1;
  std::int64_t first_split_tile = 0;
  if (const std::int64_t waves = tile_setting(tiling, "TAIL_WAVES"); slices == 1 && waves > 0) {
    const std::int64_t wave = std::max<std::int64_t>(units * tile_setting(tiling, "MIN_BLOCKS"), 1);
    const LastWave last = last_wave(tiling, product, grid, wave);
    if (last.working_tiles == 0) return grid;
    slices = std::min({waves * wave / last.working_tiles, k / (least_tail_slice_tiles * block_k), most_tail_slices});
    first_split_tile = last.first_tile;
  }
  const std::int64_t slice_depth = round_up(divide_up(k, std::max<std::int64_t>(slices, 1)), block_k);
  if (slice_depth >= k) return grid;
  grid.whole_tiles = static_cast<unsigned>(first_split_tile);
  grid.split_tiles = static_cast<unsigned>(tiles - first_split_tile);
  grid.slice_depth = static_cast<int>(slice_depth);
  return grid;
}

void launch_tiles(Schedule& schedule, const Configuration& tiling, const Product& product, const TileGrid& grid,
                  Address partial_sums) {
  const auto get = [&](const char* name) { return tile_setting(tiling, name); };
  const ElementType real = schedule.real();
  const auto& [a, b, c, alpha, beta, band] = product;
  const MatrixInstruction instruction = matrix_instruction(tiling);
  const SharedTile a_tile = shared_tile(tiling, real, a, get("BLOCK_M"), 2);
  const SharedTile b_tile = shared_tile(tiling, real, b.transpose(), get("BLOCK_N"), 1);

  KernelCode code{"gemm/gemm.cu",
                  "gemm",
                  {{"A_ALONG_K", int{a.transposed}},
                   {"B_ALONG_K", int{!b.transposed}},
                   {"A_WIDTH", a_tile.width},
                   {"B_WIDTH", b_tile.width},
                   {"C_WIDTH", column_width(tiling, real, c)},
                   {"A_PITCH", a_tile.pitch},
                   {"B_PITCH", b_tile.pitch},
                   {"MMA_M", instruction.m},
                   {"MMA_N", instruction.n},
                   {"MMA_K", instruction.k}}};
  for (const char* name :
       {"BLOCK_M", "BLOCK_N", "BLOCK_K", "WARP_M", "THREAD_M", "THREAD_N", "ASYNC", "STAGES", "MIN_BLOCKS"}) {
    code.defines.set(name, get(name));
  }

  const LaunchShape shape{
      .grid = {grid.whole_tiles + grid.split_tiles * divide_up(a.columns, grid.slice_depth), 1, 1},
      .block = {get("BLOCK_M") / get("THREAD_M") * (get("BLOCK_N") / get("THREAD_N")), 1, 1},
      .shared_bytes = get("STAGES") * (a_tile.elements + b_tile.elements) * static_cast<std::int64_t>(size_of(real))};
  schedule.launch(code, shape, a.first, static_cast<int>(a.ld), a.batch_stride(), b.first, static_cast<int>(b.ld),
                  b.batch_stride(), c.first, c.batch_stride(), update_of(product), static_cast<int>(a.columns), grid,
                  partial_sums);
}

}  // namespace

MatrixInstruction matrix_instruction(const Configuration& tiling) {
  constexpr std::array<std::pair<const char*, MatrixInstruction>, 6> known = {{{"none", {0, 0, 0}},
                                                                               {"m8n8k4", {8, 8, 4}},
                                                                               {"m16n8k4", {16, 8, 4}},
                                                                               {"m16n8k8", {16, 8, 8}},
                                                                               {"m16n8k16", {16, 8, 16}},
                                                                               {"m16n16k4", {16, 16, 4}}}};
  const std::string wanted = tiling.at("MMA").text();
  for (const auto& [name, instruction] : known) {
    if (wanted == name) return instruction;
  }
  throw InputError("MMA must be 'none' or the shape of an FP64 matrix instruction, not " + wanted);
}

Update update_of(const Product& product) {
  return {.alpha = product.alpha,
          .beta = product.beta,
          .ld = product.c.ld,
          .rows = static_cast<int>(product.c.rows),
          .columns = static_cast<int>(product.c.columns),
          .lowest = product.band.lowest,
          .highest = product.band.highest};
}

std::int64_t tile_count(const Configuration& tiling, const Matrix& c) {
  require_powers_of_two(tiling, {"BLOCK_M", "BLOCK_N"});
  return divide_up(c.rows, tile_setting(tiling, "BLOCK_M")) * divide_up(c.columns, tile_setting(tiling, "BLOCK_N")) *
         c.batch;
}

void schedule_product(Schedule& schedule, const Configuration& tiling, const Product& product, std::int64_t units) {
  require_powers_of_two(tiling, {"BLOCK_K", "WARP_M", "THREAD_M", "THREAD_N"}, 4);
  const TileGrid grid = tile_grid(tiling, product, units);
  if (grid.split_tiles == 0) {
    launch_tiles(schedule, tiling, product, grid, product.c.first);
    return;
  }

  const std::int64_t block_m = tile_setting(tiling, "BLOCK_M");
  const std::int64_t block_n = tile_setting(tiling, "BLOCK_N");
  const std::int64_t slices = divide_up(product.a.columns, grid.slice_depth);
  const std::int64_t slice_elements = grid.split_tiles * block_m * block_n;
  const Address partial_sums = schedule.add_scratch("partial products", slices * slice_elements);
  launch_tiles(schedule, tiling, product, grid, partial_sums);

  const std::int64_t threads = std::min<std::int64_t>(256, block_m * block_n);
  schedule.launch({"gemm/sum_slices.cu", "sum_slices"},
                  {.grid = {slice_elements / threads, 1, 1}, .block = {threads, 1, 1}}, partial_sums,
                  static_cast<int>(slices), static_cast<int>(block_m), static_cast<int>(block_n), grid, product.c.first,
                  product.c.batch_stride(), update_of(product));
}

}  // namespace warpfit
