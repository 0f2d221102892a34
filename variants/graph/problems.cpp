// The problems `bfs`, `sssp`, `cc` and `pagerank`: the wall time of one whole run on a graph that is on the device.
#include <bit>
#include <cmath>
#include <functional>

#include "variants/common/buffer_runner.hpp"
#include "variants/family.hpp"
#include "variants/graph/input.hpp"
#include "variants/graph/references.hpp"
#include "variants/graph/traversal.hpp"
#include "workload/compare.hpp"

namespace warpfit {
namespace graph {
namespace {

// What is wrong with the nodes' values, if anything.
using ValuesCheck = std::function<std::optional<std::string>(const CheckedBuffer& values, Stream& stream)>;

struct Algorithm {
  AlgorithmCode code;
  Needs needs;
  ElementType value_type = ElementType::u32;
  ValuesCheck (*make_check)(const Graph&) = nullptr;
};

template <class T>
std::span<const std::byte> bytes_of(const std::vector<T>& values) {
  return std::as_bytes(std::span(values));
}

template <class T>
ValuesCheck exactly(const char* name, std::vector<T> expected) {
  return [name, expected = std::move(expected)](const CheckedBuffer& values, Stream& stream) {
    return compare(name, values.type(), bytes_of(values.read<T>(stream)), bytes_of(expected), {.rtol = 0});
  };
}

ValuesCheck ranks_near(std::vector<double> expected) {
  return [expected = std::move(expected)](const CheckedBuffer& values, Stream& stream) {
    const int fraction_bits = 32 + std::countl_zero(static_cast<Node>(expected.size()));  // As in pagerank.cu.
    std::vector<double> ranks;
    for (const auto fixed : values.read<std::uint64_t>(stream))
      ranks.push_back(std::ldexp(static_cast<double>(fixed), -fraction_bits));
    // The kernel stops within 1e-4 of the answer, and the reference within 1e-6.
    return compare("rank", ElementType::f64, bytes_of(ranks), bytes_of(expected), {.rtol = 1.1e-4});
  };
}

Algorithm bfs() {
  return {.code = {"graph/bfs.cu", "Bfs", true},
          .make_check = [](const Graph& graph) { return exactly("level", levels(graph)); }};
}

Algorithm sssp() {
  return {.code = {"graph/sssp.cu", "Sssp", true},
          .needs = {.weights = true},
          .value_type = ElementType::f32,
          .make_check = [](const Graph& graph) { return exactly("distance", distances(graph)); }};
}

Algorithm cc() {
  return {.code = {"graph/cc.cu", "Components", false},
          .needs = {.undirected = true},
          .make_check = [](const Graph& graph) { return exactly("component", components(graph)); }};
}

Algorithm pagerank() {
  return {.code = {"graph/pagerank.cu", "PageRank", false},
          .value_type = ElementType::u64,
          .make_check = [](const Graph& graph) { return ranks_near(page_ranks(graph)); }};
}

class GraphRunner : public BufferRunner {
 public:
  GraphRunner(Buffers buffers, Check check, Traversal traversal, NamedValues graph_counts)
      : BufferRunner(
            std::move(buffers), [this](Stream& stream, auto /*pointers*/) { traversal_.run(stream); },
            std::move(check)),
        traversal_(std::move(traversal)),
        graph_counts_(std::move(graph_counts)) {}

  NamedValues counters() const override {
    return graph_counts_.with({{"rounds", traversal_.rounds()}, {"launches", traversal_.launches()}});
  }

 private:
  Traversal traversal_;
  NamedValues graph_counts_;
};

class GraphFixture : public Fixture {
 public:
  GraphFixture(Device& device, const Algorithm& algorithm, const Graph& graph)
      : device_(device), code_(algorithm.code), check_(algorithm.make_check(graph)), edges_(graph.targets.size()) {
    const std::size_t nodes = graph.nodes();
    graph_ = {.offsets = add("offsets", Role::input, ElementType::u32, nodes + 1, bytes_of(graph.offsets)),
              .targets = add("targets", Role::input, ElementType::u32, edges_, bytes_of(graph.targets)),
              .weights = add("weights", Role::input, ElementType::f32, graph.weights.size(), bytes_of(graph.weights)),
              .values = add("values", Role::output, algorithm.value_type, nodes),
              .notes = add("notes", Role::scratch, algorithm.value_type, nodes),
              .lists = add("worklists", Role::scratch, ElementType::u32, 2 * nodes),
              .hub_pieces = add("pieces of hubs", Role::scratch, ElementType::u64, hub_piece_words(edges_)),
              .control = add("control", Role::scratch, ElementType::u32, sizeof(Control) / sizeof(std::uint32_t)),
              .nodes = graph.nodes(),
              .source = graph.source()};
  }

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    return std::make_unique<GraphRunner>(
        buffers_, [this](Stream& stream) { return check_(*values_, stream); },
        Traversal(device_, *modules[0], code_, config, graph_), NamedValues{{"edges", edges_}});
  }

 private:
  DevicePointer add(const char* name, Role role, ElementType type, std::size_t count,
                    std::span<const std::byte> content = {}) {
    buffers_.push_back(std::make_shared<CheckedBuffer>(device_, name, role, type, count, content));
    if (role == Role::output) values_ = buffers_.back();
    return buffers_.back()->pointer();
  }

  Device& device_;
  AlgorithmCode code_;
  ValuesCheck check_;
  std::size_t edges_;
  Buffers buffers_;
  std::shared_ptr<CheckedBuffer> values_;
  DeviceGraph graph_;
};

class GraphWorkload : public Workload {
 public:
  GraphWorkload(Algorithm algorithm, const Instance& instance)
      : algorithm_(std::move(algorithm)),
        input_(instance, algorithm_.needs),
        device_(instance.device),
        plain_(instance.problem.space.defaults()) {}

  Plan plan(const Configuration& config) const override {
    return plan_traversal(algorithm_.code, config, input_.nodes(), device_);
  }

  std::unique_ptr<Fixture> prepare(Device& device, Stream& /*stream*/, Modules /*reference*/) const override {
    return std::make_unique<GraphFixture>(device, algorithm_, input_.build());
  }

  Clock clock() const override { return Clock::host; }

  // The published comparison is with none of the optimisations.
  std::vector<Baseline> baselines(const Configuration& /*best*/) const override {
    return {{"the plain configuration", plain_}};
  }

 private:
  Algorithm algorithm_;
  Input input_;
  DeviceInfo device_;
  Configuration plain_;
};

template <Algorithm (*describe)()>
Family family(const char* name) {
  return {.name = name,
          .sources = {describe().code.source},
          .make = [](const Instance& instance) -> std::unique_ptr<Workload> {
            return std::make_unique<GraphWorkload>(describe(), instance);
          },
          .stored_size = stored_graph_size,
          .counters = {"edges", "rounds", "launches"}};
}

}  // namespace
}  // namespace graph

Family bfs_family() { return graph::family<graph::bfs>("bfs"); }
Family sssp_family() { return graph::family<graph::sssp>("sssp"); }
Family cc_family() { return graph::family<graph::cc>("cc"); }
Family pagerank_family() { return graph::family<graph::pagerank>("pagerank"); }

}  // namespace warpfit
