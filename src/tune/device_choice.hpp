// What --device means to the commands that measure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "device/device_info.hpp"
#include "tune/environment.hpp"

namespace warpfit {

// `cpu`, `cuda`, `hip:1`, `all`, or several of those with commas; never empty. An empty word is the first GPU that can
// run the problem, else the host's processor, with a notice. `all` is every such GPU.
std::vector<DeviceInfo> choose_devices(const std::string& word, const Problem& problem, const Environment& environment);
// Refuses a word that names several.
DeviceInfo choose_device(const std::string& word, const Problem& problem, const Environment& environment);
// This machine's device of that kind, if it has one.
std::optional<DeviceInfo> find_device(const DeviceIdentity& identity, const Environment& environment);
// Without a number in the word, the MPI ranks of a node take its devices in turn.
DeviceInfo device_of_rank(int place_on_node, const std::string& word, const Problem& problem,
                          const Environment& environment);

}  // namespace warpfit
