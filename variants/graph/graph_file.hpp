// Reads users' graphs: Matrix Market, DIMACS, METIS and edge lists, told apart by their content.
#pragma once

#include <string>
#include <string_view>

#include "variants/graph/graph.hpp"

namespace warpfit::graph {

constexpr std::size_t max_file_bytes = std::size_t{32} << 30;

// Throws InputError with the file and the line. The graph has at least one node.
EdgeList parse_graph(std::string_view text, const std::string& file, const Needs& needs);

}  // namespace warpfit::graph
