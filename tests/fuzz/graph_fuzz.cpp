// Any bytes are a graph that the kernels can index safely, or an InputError.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "core/error.hpp"
#include "variants/graph/graph_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace graph = warpfit::graph;
  for (const bool weights : {false, true}) {
    // A file's name can say that it is METIS.
    const char* name = weights == (size % 2 == 0) ? "g" : "g.graph";
    try {
      const graph::EdgeList list = graph::parse_graph({reinterpret_cast<const char*>(data), size}, name, {weights});
      if (list.nodes == 0 || list.nodes > graph::max_nodes) std::abort();
      for (const graph::Edge& edge : list.edges) {
        if (edge.from >= list.nodes || edge.to >= list.nodes || edge.weight < 0 || !std::isfinite(edge.weight)) {
          std::abort();
        }
      }
    } catch (const warpfit::InputError&) {
      continue;
    }
  }
  return 0;
}
