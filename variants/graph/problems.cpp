// The graph problems: the wall time of one whole run on a graph that is on the device.
#include <memory>

#include "variants/common/buffer_runner.hpp"
#include "variants/family.hpp"
#include "variants/graph/expected_values.hpp"
#include "variants/graph/input.hpp"
#include "variants/graph/references.hpp"
#include "variants/graph/traversal.hpp"

namespace warpfit {
namespace graph {
namespace {

struct Algorithm {
  AlgorithmCode code;
  Needs needs;
  ElementType value_type = ElementType::u32;
  std::unique_ptr<ExpectedValues> (*expect)(Device&, const Graph&) = nullptr;
};

template <class T>
std::span<const std::byte> bytes_of(const std::vector<T>& values) {
  return std::as_bytes(std::span(values));
}

Algorithm bfs() {
  return {.code = {"graph/bfs.cu", "Bfs", true}, .expect = [](Device& device, const Graph& graph) {
            return exact_values(device, "level", ElementType::u32, bytes_of(levels(graph)));
          }};
}

Algorithm sssp() {
  return {.code = {"graph/sssp.cu", "Sssp", true},
          .needs = {.weights = true},
          .value_type = ElementType::f32,
          .expect = [](Device& device, const Graph& graph) {
            return exact_values(device, "distance", ElementType::f32, bytes_of(distances(graph)));
          }};
}

Algorithm cc() {
  return {.code = {"graph/cc.cu", "Components", false},
          .needs = {.undirected = true},
          .expect = [](Device& device, const Graph& graph) {
            return exact_values(device, "component", ElementType::u32, bytes_of(components(graph)));
          }};
}

Algorithm pagerank() {
  return {.code = {"graph/pagerank.cu", "PageRank", false},
          .value_type = ElementType::u64,
          .expect = [](Device& device, const Graph& graph) { return ranks_near(device, page_ranks(graph)); }};
}

Algorithm mis() {
  return {.code = {"graph/mis.cu", "IndependentSet", false},
          .needs = {.undirected = true},
          .expect = [](Device& device, const Graph& graph) {
            return exact_values(device, "membership", ElementType::u32, bytes_of(independent_set(graph)));
          }};
}

Algorithm mst() {
  return {.code = {"graph/mst.cu", "SpanningForest", false},
          .needs = {.weights = true, .undirected = true, .notes_per_node = 4},
          .value_type = ElementType::u64,
          .expect = [](Device& device, const Graph& graph) {
            return exact_values(device, "forest", ElementType::u64, bytes_of(spanning_forest(graph)));
          }};
}

Algorithm triangle_count() {
  return {.code = {"graph/triangles.cu", "Triangles", false},
          .needs = {.undirected = true, .oriented = true},
          .expect = [](Device& device, const Graph& graph) {
            return exact_values(device, "triangles", ElementType::u32, bytes_of(triangles(graph)));
          }};
}

// An algorithm of one round has no list to push to and no loop, so its problem has no parameters for those.
Configuration with_every_optimisation(const Configuration& config) {
  return Configuration{{"combine_atomics", 0}, {"loop_on_device", 0}}.with(config);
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
      : device_(device),
        code_(algorithm.code),
        expected_(algorithm.expect(device, graph)),
        edges_(graph.targets.size()) {
    const std::size_t nodes = graph.nodes();
    graph_ = {.offsets = add("offsets", Role::input, ElementType::u32, nodes + 1, bytes_of(graph.offsets)),
              .targets = add("targets", Role::input, ElementType::u32, edges_, bytes_of(graph.targets)),
              .weights = add("weights", Role::input, ElementType::f32, graph.weights.size(), bytes_of(graph.weights)),
              .values = add("values", Role::output, algorithm.value_type, nodes),
              .notes = add("notes", Role::scratch, algorithm.value_type, algorithm.needs.notes_per_node * nodes),
              .lists = add("worklists", Role::scratch, ElementType::u32, 2 * nodes),
              .hub_pieces = add("pieces of hubs", Role::scratch, ElementType::u64, hub_piece_words(edges_)),
              .control = add("control", Role::scratch, ElementType::u32, sizeof(Control) / sizeof(std::uint32_t)),
              .nodes = graph.nodes(),
              .source = graph.source()};
  }

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    return std::make_unique<GraphRunner>(
        buffers_, [this](Stream& stream) { return expected_->check(stream, *values_); },
        Traversal(device_, *modules[0], code_, with_every_optimisation(config), graph_),
        NamedValues{{"edges", edges_}});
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
  std::unique_ptr<ExpectedValues> expected_;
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
    return plan_traversal(algorithm_.code, with_every_optimisation(config), input_.nodes(), device_);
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
Family mis_family() { return graph::family<graph::mis>("mis"); }
Family mst_family() { return graph::family<graph::mst>("mst"); }
Family triangles_family() { return graph::family<graph::triangle_count>("triangles"); }

}  // namespace warpfit
