// What a store says of one problem, and what can be asked of it. These are plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/records.hpp"

namespace warpfit {

// A portable configuration by time, as the store ranked it over the CPUs or the GPUs at sizes with these words.
struct Fallback {
  bool is_cpu = false;
  Size words;
  Configuration config;
  double score = 0;
  double worst_slowdown = 1;
  std::int64_t measured = 0;  // In how many of the cases,
  std::int64_t cases = 0;     // each a device at a size.
  bool stale = false;         // It was ranked over stale trials, since there were no others.
};

// A failed trial of a configuration that a lookup could otherwise give.
struct KnownFailure {
  Context context;
  Configuration config;
  Status status = Status::wrong_result;
  // It has since worked on that device at that size, with another driver, compiler or timing mode.
  bool worked_since = false;
};

// The `device.*` values of a device. An identity with no name stands for an architecture, or for any GPU or CPU.
struct DeviceFacts {
  DeviceIdentity device;
  NamedValues facts;
};

// A problem as its file, or the built-in, defines it today.
struct CurrentProblem {
  ProblemRecord record;  // Its fingerprint is empty where the source cannot be read.
  Size cpu_size;
};

// All that a store says of one problem, but its trials.
struct StoredProblem {
  std::string name;
  std::optional<ProblemRecord> measured;  // As last tuned on a device.
  std::optional<ProblemRecord> recorded;  // As last replayed or imported.
  Size cpu_size;                          // Overrides the measured record's default size on a CPU.
  std::vector<Profile> profiles;
  std::vector<Fallback> fallbacks;  // Best first.
  std::vector<KnownFailure> failures;
  // By Size::key(), the data part of the fingerprint that was tuned last at that size, where there is one.
  NamedValues latest_data;
  // Of every problem in the store, so that the name of a device that this one was not tuned on gives an architecture.
  std::vector<DeviceIdentity> known_devices;
  std::vector<DeviceFacts> device_facts;  // Of the devices that it was tuned on. A caller may add others.
  std::optional<CurrentProblem> current;  // Where the caller has the file, that is the judge, and not `measured`.
};

// What a profile must be. An empty field allows any, and the usual one is then preferred.
struct ProfileFilter {
  std::string objective;
  std::string timing;
  std::string compiler;  // A kind such as gcc, or a value of --compiler such as host.
  std::optional<Origin> origin;

  // Whatever the objective.
  bool allows(const Context& context) const;
  bool allows(const Profile& profile) const;
  bool allows_fallbacks() const;
};

struct Request {
  DeviceIdentity device;  // As much as is known. An empty one is an unknown GPU, and gets the portable configuration.
  Size size;              // Overrides of the problem's default size.
  ProfileFilter filter;
  NamedValues device_facts;  // For constraints, over those that the profile kept.
  // Where given, a measured profile made with another is stale.
  std::string driver;
  std::string compiler;
  std::string fingerprint;
  bool allow_stale = false;  // A profile may answer although its source or problem has changed.
};

// The part of a size that must be equal for a profile to apply: all but its numbers.
Size words_of(const Size& size);

}  // namespace warpfit
