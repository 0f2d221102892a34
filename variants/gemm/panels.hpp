// How one configuration of gemm divides the columns of C, and the launches for each part.
#pragma once

#include <vector>

#include "variants/common/matrix.hpp"

namespace warpfit {

struct Panel {
  Product product;
  std::size_t first_launch = 0;
  std::size_t end_launch = 0;
};

struct PanelledProduct {
  Schedule schedule;
  std::vector<Panel> panels;  // The device's columns, in order.
  Product host_share;         // The columns after those; there may be none.
};

// A, B and C are buffers 0, 1 and 2. `units` is the device's number of multiprocessors.
PanelledProduct divide_product(ElementType real, const Product& product, const Configuration& config,
                               std::int64_t units);

}  // namespace warpfit
