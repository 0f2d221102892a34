// The one rule by which `query`, `export`, `run` and the runtime choose a configuration. It knows no SQL.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression.hpp"
#include "core/records.hpp"

namespace warpfit {

// Better first.
enum class MatchKind : std::uint8_t { exact, nearest_size, same_architecture, portable, defaults };

// `defaults` is spelt "default".
std::string_view to_string(MatchKind match);

// A portable configuration by time, as the store ranked it over the CPUs or the GPUs at sizes with these words.
struct Fallback {
  bool is_cpu = false;
  Size words;
  Configuration config;
  double score = 0;
  double worst_slowdown = 1;
  std::int64_t measured = 0;  // In how many of the cases,
  std::int64_t cases = 0;     // each a device at a size.
  bool stale = false;
};

// All that a store says of one problem, but its trials.
struct StoredProblem {
  std::string name;
  std::optional<ProblemRecord> measured;  // As last tuned on a device.
  std::optional<ProblemRecord> recorded;  // As last replayed or imported.
  Size cpu_size;                          // Overrides the measured record's default size on a CPU.
  std::vector<Profile> profiles;
  std::vector<Fallback> fallbacks;  // Best first.
};

// What a profile must be. An empty field allows any, and the usual one is then preferred.
struct ProfileFilter {
  std::string objective;
  std::string timing;
  std::string compiler;  // A kind, such as nvcc.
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
};

// Its pointers are into the Lookup.
struct Answer {
  MatchKind match = MatchKind::defaults;
  Configuration config;
  Size size;                           // The size that was asked for, in full.
  const Profile* profile = nullptr;    // For the first three kinds of match.
  const Fallback* fallback = nullptr;  // For a portable one.
  bool stale = false;
  std::string reason;  // Why this answered, what was passed over, and why it is stale: a line each.
};

// Immutable, so any thread may ask.
class Lookup {
 public:
  explicit Lookup(StoredProblem problem);

  // Throws InputError for a size that the problem does not have, or a word where it has a number.
  Answer find(const Request& request) const;
  // A stored profile as its own exact answer.
  Answer describe(const Profile& profile, const Request& request = {}) const;
  bool is_stale(const Context& context, const Request& request = {}) const;
  // The problem's default size with these overrides. Throws as find() does.
  Size full_size(const Size& overrides, bool on_cpu = false) const;

  const StoredProblem& stored() const { return problem_; }
  // The measured record, else the recorded one.
  const ProblemRecord& record() const { return record_; }
  const std::vector<Profile>& profiles() const { return problem_.profiles; }
  // Those with a profile, each once, by name.
  const std::vector<DeviceIdentity>& devices() const { return devices_; }

 private:
  class Search;

  StoredProblem problem_;
  ProblemRecord record_;
  std::vector<Expression> constraints_;
  std::vector<DeviceIdentity> devices_;
};

// "nvrtc" of "nvrtc 13.0".
std::string compiler_kind(std::string_view compiler);
// The part of a size that must be equal for a profile to apply: all but its numbers.
Size words_of(const Size& size);
// Lower is preferred: the default timing mode and compiler, so that an experiment displaces nothing,
int unusualness(const Context& context);
// and measured before imported before replayed.
int origin_rank(Origin origin);

}  // namespace warpfit
