#include <algorithm>
#include <filesystem>
#include <limits>

#include "bench/search/landscapes.hpp"
#include "formats/recording.hpp"

namespace warpfit::bench {

std::vector<Landscape> recorded_landscapes(const std::vector<std::string>& paths) {
  std::vector<Landscape> landscapes;
  for (const std::filesystem::path path : paths) {
    const Recording recording = read_recordings(path).recordings.at(0);
    const Space unconstrained(SpaceSpec{recording.parameters}, NamedValues{});
    std::vector<Point> points;
    std::map<Point, Entry> entries;
    double optimum = std::numeric_limits<double>::infinity();
    for (const auto& [configuration, outcome] : recording.trials) {
      points.push_back(unconstrained.find(configuration).value());
      entries[points.back()] = {outcome.ok() ? Cost(outcome.time_ms) : Cost(), outcome.compile_ms, outcome.measure_ms};
      if (outcome.ok()) optimum = std::min(optimum, outcome.time_ms);
    }
    landscapes.push_back({path.parent_path().filename(), path.stem().stem(), Space(recording.parameters, points),
                          std::move(entries), optimum});
  }
  return landscapes;
}

}  // namespace warpfit::bench
