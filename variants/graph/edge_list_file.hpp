// Edge lists: one edge a line, as SNAP, KONECT, pandas, R and spreadsheets write them.
#pragma once

#include <string>
#include <string_view>

#include "variants/graph/graph.hpp"

namespace warpfit::graph {

// Throws InputError with the file and the line.
EdgeList read_edge_list(std::string_view text, const std::string& file, const Needs& needs);

}  // namespace warpfit::graph
