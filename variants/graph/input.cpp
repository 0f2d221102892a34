#include "variants/graph/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "variants/common/sizes.hpp"
#include "variants/graph/generators.hpp"
#include "variants/graph/graph_file.hpp"

namespace warpfit::graph {
namespace {

constexpr std::string_view hashed_prefix = "file:";

// The kind to generate, or nothing for a file.
std::string kind_of(const std::string& graph) {
  const std::vector<std::string> kinds = {"road", "rmat", "uniform"};
  std::string word = lower_case(graph);
  if (std::ranges::find(kinds, word) != kinds.end()) return word;
  std::error_code error;
  if (std::filesystem::exists(graph, error)) {
    // It is read once for its hash and again by each worker.
    if (!std::filesystem::is_regular_file(graph, error)) throw InputError({graph}, "a graph must be a regular file");
    if (std::filesystem::file_size(graph, error) > max_file_bytes) {
      throw InputError({graph}, fmt::format("the file is over the limit of {} GiB", max_file_bytes >> 30));
    }
  } else if (graph.starts_with(hashed_prefix)) {
    throw InputError(fmt::format("the store knows graph {} by its content alone: give --size graph=FILE", graph));
  } else if (graph.find_first_of("./") == std::string::npos) {
    throw InputError(unknown_name("graph or file", graph, kinds));
  }
  return {};
}

}  // namespace

Input::Input(const Instance& instance, const Needs& needs) : needs_(needs) {
  const std::string graph = instance.size.at("graph").text();
  kind_ = kind_of(graph);
  if (kind_.empty()) {
    from_file_ = parse_graph(read_text(graph, max_file_bytes), graph, needs);
    nodes_ = from_file_.nodes;
    edges_ = from_file_.edges.size();
  } else {
    nodes_ = static_cast<Node>(extent_size(instance.size, "nodes"));
    const std::int64_t degree = kind_ == "road" ? 3 : extent_size(instance.size, "degree", 0);
    edges_ = nodes_ * static_cast<std::uint64_t>(degree) / 2;
  }
  if (edges_ > max_edges) {
    throw InputError(fmt::format("sizes nodes and degree make {} edges, over the limit of {}", edges_, max_edges));
  }
  // An offset, two lists, and a 64-bit value and notes for each node; a target and a weight for each direction of an
  // edge.
  const std::uint64_t words = (5 + 2 * needs.notes_per_node) * std::uint64_t{nodes_} + edges_ * (needs.weights ? 4 : 2);
  require_room(instance, ElementType::u32, static_cast<std::int64_t>(words));
}

Graph Input::build() const {
  if (kind_ == "road") return {road_graph(nodes_), needs_};
  if (kind_ == "rmat") return {rmat_graph(nodes_, edges_), needs_};
  if (kind_ == "uniform") return {uniform_graph(nodes_, edges_), needs_};
  return {from_file_, needs_};
}

Size stored_graph_size(const Size& size) {
  const std::string graph = size.at("graph").text();
  if (graph.starts_with(hashed_prefix)) return {{"graph", graph}};
  const std::string kind = kind_of(graph);
  if (kind.empty()) return {{"graph", std::string(hashed_prefix) + Hasher().add_file(graph).hex().substr(0, 16)}};
  if (kind == "road") return {{"graph", kind}, {"nodes", size.at("nodes")}};
  return size.with({{"graph", kind}});
}

}  // namespace warpfit::graph
