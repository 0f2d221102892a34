// Another tuner's results: a Kernel Tuner cache or results file, T4 or KTT results, or Kernel Launcher wisdom.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/objective.hpp"
#include "core/parameter.hpp"
#include "core/records.hpp"

namespace warpfit {

// Other tuners give a problem's size as up to three numbers. These are our names for them.
inline constexpr std::array<const char*, 3> extent_names = {"size_x", "size_y", "size_z"};

struct Recording {
  // The origin is `imported`. The problem or the device's name is empty where the file does not say.
  Context context;
  // With the values that occur, in rising order. No format records a default, so the first `ok` trial stands in.
  std::vector<Parameter> parameters;
  std::vector<Trial> trials;  // One for each distinct configuration, in the file's order; never empty.
};

struct RecordingFile {
  std::vector<Recording> recordings;  // One for each problem, device and size in the file; never empty.
  std::vector<std::string> notices;   // What was dropped or repaired. Each starts with the file's name.
  int dropped = 0;                    // Entries that were torn or unusable.
  int repeated = 0;                   // Entries that added samples to an earlier one.
  Objective objective;                // What it was tuned for, where the file says so and the direction is known.
  bool has_device_field = true;       // T4 has none.
};

// Tells the format by content, gzipped or not. Throws InputError.
RecordingFile read_recordings(const std::string& path);

// --problem, --device-name and --size; empty where not given.
struct RecordingNames {
  std::string problem;
  std::string device;
  Size size;
};

// As read_recordings(), with every problem and device named. A given name replaces the file's, or picks one where the
// file has several. A blank device field becomes the file's stem; any other missing name is an InputError.
RecordingFile read_named_recordings(const std::string& path, const RecordingNames& names);

ProblemRecord problem_record(const Recording& recording);

}  // namespace warpfit
