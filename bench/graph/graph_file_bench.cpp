// How fast the graph readers parse: a million weighted edges in each format.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "variants/graph/generators.hpp"
#include "variants/graph/graph_file.hpp"

namespace warpfit::graph {
namespace {

void parse(benchmark::State& state, std::string text, const char* tag) {
  for (const Edge& edge : rmat_graph(200000, 1000000).edges) {
    text += fmt::format("{}{} {} {}\n", tag, edge.from + 1, edge.to + 1, edge.weight / 8);
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(parse_graph(text, "graph", {.weights = true}));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

// A ring in which each node has its five nearest on either side, at the size above and at ten times that.
void parse_metis(benchmark::State& state) {
  constexpr std::int64_t reach = 5;
  const std::int64_t nodes = state.range(0) / reach;
  std::string text = fmt::format("{} {} 1\n", nodes, nodes * reach);
  for (std::int64_t node = 0; node < nodes; ++node) {
    for (std::int64_t step = -reach; step <= reach; ++step) {
      if (step != 0) text += fmt::format("{} {} ", (node + nodes + step) % nodes + 1, step * step);
    }
    text += '\n';
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(parse_graph(text, "graph", {.weights = true}));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

BENCHMARK(parse_metis)->Arg(1000000)->Arg(10000000);
BENCHMARK_CAPTURE(parse, matrix_market, "%%MatrixMarket matrix coordinate real general\n200000 200000 1000000\n", "");
BENCHMARK_CAPTURE(parse, dimacs, "p sp 200000 1000000\n", "a ");
BENCHMARK_CAPTURE(parse, edge_list, "", "");

}  // namespace
}  // namespace warpfit::graph
