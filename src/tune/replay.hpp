// Tuning with outcomes from a recording instead of a device.
#pragma once

#include <string>
#include <vector>

#include "formats/recording.hpp"
#include "tune/session.hpp"

namespace warpfit {

struct ReplayRequest {
  std::string path;
  RecordingNames names;
  std::optional<Configuration> defaults;  // Of the problem, if one was named.
  std::vector<std::string> settings;      // `P=V[,V...]`, to narrow the space.
  std::size_t batch = 1;
};

// One run for each recording in the file.
void tune_on_recording(const ReplayRequest& replay, const SearchSettings& settings, const std::string& db,
                       SessionObserver& observer, const StopToken& stop);

}  // namespace warpfit
