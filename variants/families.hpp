// Every built-in family.
#pragma once

#include <vector>

#include "variants/family.hpp"

namespace warpfit {

std::vector<Family> all_families();

Family gemm_family();
Family syrk_family();
Family trsm_family();
Family tridiag_family();
Family hydro_family();
Family bfs_family();
Family sssp_family();
Family cc_family();
Family pagerank_family();
Family mis_family();
Family mst_family();
Family triangles_family();

}  // namespace warpfit
