#include "variants/families.hpp"

namespace warpfit {

std::vector<Family> all_families() {
  return {
      gemm_family(), syrk_family(), trsm_family(),     tridiag_family(), hydro_family(), bfs_family(),
      sssp_family(), cc_family(),   pagerank_family(), mis_family(),     mst_family(),   triangles_family(),
  };
}

}  // namespace warpfit
