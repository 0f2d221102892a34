// METIS's graph format: a line 'NODES EDGES [FORMAT [CONSTRAINTS]]', and then one line of neighbours for each node.
#pragma once

#include <string>
#include <string_view>

#include "variants/graph/graph.hpp"

namespace warpfit::graph {

// The format has no mark of its own. A file is taken for METIS if its lines add up to what its first declares, or if it
// has METIS's usual extension and shape.
bool is_metis(std::string_view text, const std::string& file);
// Throws InputError with the file and the line.
EdgeList read_metis(std::string_view text, const std::string& file, const Needs& needs);

}  // namespace warpfit::graph
