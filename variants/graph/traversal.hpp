// The host side of rounds.cuh: how one configuration of a graph algorithm is built, and the loop over its rounds.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "variants/graph/graph.hpp"
#include "workload/workload.hpp"

namespace warpfit::graph {

// As in worklist.cuh.
struct Control {
  std::array<std::uint32_t, 3> sizes;
  std::uint32_t rounds;
  std::array<std::uint32_t, 2> hub_pieces;
  alignas(128) std::uint32_t arrivals;
};

// As Graph in worklist.cuh.
struct DeviceGraph {
  DevicePointer offsets;
  DevicePointer targets;
  DevicePointer weights;
  DevicePointer values;
  DevicePointer notes;
  DevicePointer lists;
  DevicePointer hub_pieces;
  DevicePointer control;
  Node nodes = 0;
  Node source = 0;
  std::uint32_t piece_edges = 0;
};

// The 64-bit words that hold all the HubPieces that a graph could make.
std::size_t hub_piece_words(std::size_t edges);

struct AlgorithmCode {
  std::string source;  // Below variants/.
  std::string type;    // The Algorithm in it.
  bool from_source = false;
};

Plan plan_traversal(const AlgorithmCode& code, const Configuration& config, Node nodes, const DeviceInfo& device);

class Traversal {
 public:
  Traversal(Device& device, Module& module, const AlgorithmCode& code, const Configuration& config,
            const DeviceGraph& graph);

  // From the first list until one is empty. Waits for the stream.
  void run(Stream& stream);
  // Of the last run.
  std::uint32_t rounds() const { return control_.rounds; }
  std::uint32_t launches() const { return launches_; }

 private:
  struct Launch {
    Kernel* kernel = nullptr;
    LaunchShape shape;
  };

  // Waits for the launch, counts it, and reads the control block.
  void finish_launch(Stream& stream);

  Control control_{};
  DeviceGraph graph_;
  std::uint32_t first_size_;
  Launch start_;
  Launch rounds_;
  Kernel* hub_round_ = nullptr;
  std::uint32_t launches_ = 0;
  std::unique_ptr<PinnedMemory> landing_;  // For the control block, which the host loop reads every round.
};

}  // namespace warpfit::graph
