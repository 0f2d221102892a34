#include "variants/graph/traversal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "variants/common/sizes.hpp"
#include "variants/family.hpp"

namespace warpfit::graph {
namespace {

// The smallest piece of a hub that `share_grid` may ask for. It bounds the memory for the list of pieces.
constexpr std::int64_t least_piece_edges = 64;

// The start, the rounds, and the hubs' pieces if those have a launch of their own; each with its largest shape.
std::vector<PlannedLaunch> launches_of(const AlgorithmCode& code, const Configuration& config, Node nodes,
                                       const DeviceInfo& device) {
  constexpr std::int64_t start_block = 256;
  constexpr std::int64_t shared_bytes_a_thread = 16;
  const std::int64_t block = config.at("block_size").as_int();
  const bool shares = config.at("share_block").truthy() || config.at("fine_edges").truthy();
  LaunchShape rounds{.grid = {divide_up(nodes, block), 1, 1},
                     .block = {block, 1, 1},
                     .shared_bytes = shares ? block * shared_bytes_a_thread : 0,
                     .cooperative = config.at("loop_on_device").truthy()};
  if (rounds.cooperative) {
    const std::int64_t units = std::max(device.identity.units, 1);
    rounds.grid[0] = std::min(rounds.grid[0], units * config.at("max_blocks_per_unit").as_int());
  }
  std::vector<PlannedLaunch> launches = {
      {0, fmt::format("start<{}>", code.type), {{divide_up(nodes, start_block), 1, 1}, {start_block, 1, 1}}},
      {0, fmt::format("{}<{}>", rounds.cooperative ? "all_rounds" : "one_round", code.type), rounds}};
  if (config.at("share_grid").truthy() && !rounds.cooperative) {
    launches.push_back({0, fmt::format("hub_round<{}>", code.type), {.grid = rounds.grid, .block = rounds.block}});
  }
  return launches;
}

}  // namespace

std::size_t hub_piece_words(std::size_t edges) { return 2 * (edges / least_piece_edges + 1); }

Plan plan_traversal(const AlgorithmCode& code, const Configuration& config, Node nodes, const DeviceInfo& device) {
  const std::int64_t piece_edges = config.at("share_grid").as_int();
  if (piece_edges != 0 && (piece_edges < least_piece_edges || piece_edges > static_cast<std::int64_t>(max_edges))) {
    throw InputError(
        fmt::format("share_grid must be 0, or from {} to {}, not {}", least_piece_edges, max_edges, piece_edges));
  }
  Program program = builtin_program(code.source);
  const auto flag = [&config](const char* name) { return config.at(name).truthy() ? "true" : "false"; };
  program.defines = {{"COMBINE_ATOMICS", flag("combine_atomics")},
                     {"SHARE_GRID", flag("share_grid")},
                     {"SHARE_BLOCK", flag("share_block")},
                     {"SHARE_WARP", flag("share_warp")},
                     {"FINE_EDGES", config.at("fine_edges").text()}};
  // With both loops in it, the choice between them is one of launch.
  for (const char* kernel : {"start", "one_round", "all_rounds"}) {
    program.kernels.push_back(fmt::format("{}<{}>", kernel, code.type));
  }
  if (piece_edges != 0) program.kernels.push_back(fmt::format("hub_round<{}>", code.type));
  return {.programs = {std::move(program)},
          .launches = launches_of(code, config, nodes, device),
          .details = std::to_string(piece_edges)};
}

Traversal::Traversal(Device& device, Module& module, const AlgorithmCode& code, const Configuration& config,
                     const DeviceGraph& graph)
    : graph_(graph),
      first_size_(code.from_source ? 1 : graph.nodes),
      landing_(device.allocate_pinned(sizeof(Control))) {
  const auto launches = launches_of(code, config, graph.nodes, device.info());
  start_ = {&module.kernel(launches[0].kernel), launches[0].shape};
  rounds_ = {&module.kernel(launches[1].kernel), launches[1].shape};
  if (launches.size() > 2) hub_round_ = &module.kernel(launches[2].kernel);
  graph_.piece_edges = static_cast<std::uint32_t>(config.at("share_grid").as_int());
  LaunchShape& shape = rounds_.shape;
  if (!shape.cooperative) return;
  // A block that waited at the grid barrier for one that has no place on the device would wait for ever.
  const std::int64_t resident =
      device.info().cooperative_launch ? rounds_.kernel->max_resident_blocks(shape.threads(), shape.shared_bytes) : 0;
  if (resident == 0) throw DeviceError(DeviceError::Kind::refused, "this device cannot launch the loop co-operatively");
  shape.grid[0] = std::min(shape.grid[0], resident);
}

void Traversal::run(Stream& stream) {
  launch(stream, *start_.kernel, start_.shape, graph_);
  launches_ = 1;
  if (rounds_.shape.cooperative) {
    launch(stream, *rounds_.kernel, rounds_.shape, graph_);
    finish_launch(stream);
    return;
  }
  LaunchShape shape = rounds_.shape;
  for (std::uint32_t round = 0, size = first_size_; size != 0; size = control_.sizes[++round % 3]) {
    shape.grid[0] = divide_up(size, shape.threads());
    launch(stream, *rounds_.kernel, shape, graph_, round, size);
    finish_launch(stream);
    if (const std::uint32_t pieces = control_.hub_pieces[round % 2]; pieces != 0) {
      launch(stream, *hub_round_, {.grid = {pieces, 1, 1}, .block = shape.block}, graph_, round, pieces);
      finish_launch(stream);
    }
  }
}

void Traversal::finish_launch(Stream& stream) {
  ++launches_;
  stream.download(landing_->data(), graph_.control, sizeof(Control));
  stream.synchronize();
  std::memcpy(&control_, landing_->data(), sizeof(Control));
}

}  // namespace warpfit::graph
