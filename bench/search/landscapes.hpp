// Spaces with a known cost at every point, for judging strategies: recordings, and made-up kernels.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "search/strategy.hpp"

namespace warpfit::bench {

struct Entry {
  Cost cost;
  double compile_ms = 0;
  double measure_ms = 0;  // To verify and time it.
};

struct Landscape {
  std::string kernel;  // Landscapes of one kernel are each other's history.
  std::string device;
  Space space;
  std::map<Point, Entry> entries;
  double optimum = 0;
};

// Each file is one device. Its kernel is named after the folder that it is in.
std::vector<Landscape> recorded_landscapes(const std::vector<std::string>& paths);
// Four devices for each of several made-up kernels. They are formulas and share nothing with any recording.
std::vector<Landscape> synthetic_landscapes();

}  // namespace warpfit::bench
