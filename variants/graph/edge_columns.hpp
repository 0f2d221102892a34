// Which columns of an edge list hold an edge's ends and its weight.
#pragma once

#include <cstddef>

#include "variants/graph/line_reader.hpp"

namespace warpfit::graph {

struct EdgeColumns {
  std::size_t from = 0;
  std::size_t to = 1;
  std::size_t weight = 2;  // Rows may end before it.
};

// `heading` is the reader at the line of names, and `first_row` at the edge below it. Where the names do not say, the
// ends are the first two columns that are no index. Throws InputError if that leaves doubt.
EdgeColumns edge_columns(const LineReader& heading, const LineReader& first_row, const Needs& needs);
// For a file with no heading. Throws InputError if its first column looks like an index, which would be taken for
// nodes.
void require_no_index(const LineReader& first_row);

}  // namespace warpfit::graph
