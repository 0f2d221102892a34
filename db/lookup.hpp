// The one rule by which `query`, `export`, `run` and the runtime choose a configuration. It knows no SQL.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/compilers.hpp"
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

// A failed trial of a configuration that a lookup could otherwise give.
struct KnownFailure {
  Context context;
  Configuration config;
  Status status = Status::wrong_result;
  // It has since worked on that device at that size, with another driver, compiler or timing mode. It then rules out
  // only the profiles of its own context.
  bool worked_since = false;
};

// A problem as its file, or the built-in, defines it now.
struct Definition {
  ProblemRecord record;  // Its fingerprint is empty where the source cannot be read.
  Size cpu_size;
  std::map<std::string, std::vector<Value>> values;  // Of each parameter.
  // The whole fingerprint at a size, or nothing where that size's files cannot be read. It may be unset.
  std::function<std::optional<std::string>(const Size&)> fingerprint_at;
  // Further reasons why a measured profile no longer holds, which only the problem's file shows. It may be unset.
  std::function<std::vector<std::string>(const Profile&)> changes_since;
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
  std::map<std::string, std::string> latest_data;
  // Of every problem in the store, so that the name of a device that this one was not tuned on gives an architecture.
  std::vector<DeviceIdentity> known_devices;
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
  std::string reason;        // Why this answered, what was passed over, and why it is stale: a line each.
  std::string stale_reason;  // The last of those alone, on one line.
  // False where the problem has gained or lost a parameter, so that `config` is not what was timed.
  bool was_run = true;
  // If set, `config` failed there and must not be used. find() gives such an answer only when even the default failed.
  const KnownFailure* failure = nullptr;
};

// Immutable, so any thread may ask.
class Lookup {
 public:
  explicit Lookup(StoredProblem problem, std::optional<Definition> definition = std::nullopt);

  // Throws InputError for a size that the problem does not have, or a word where it has a number.
  Answer find(const Request& request) const;
  // A stored profile as its own exact answer.
  Answer describe(const Profile& profile, const Request& request = {}) const;
  Answer describe(const Fallback& fallback, const Request& request = {}) const;
  // Whether the context has other source, or another driver or compiler than the request gives.
  bool is_stale(const Context& context, const Request& request = {}) const;
  // The same, or the problem no longer has the configuration's parameters or values.
  bool is_stale(const Context& context, const Configuration& config, const Request& request = {}) const;
  // Whether the failure forbids this answer on the failure's own device and at its size.
  bool rules_out(const KnownFailure& failure, const Answer& answer, const Request& request = {}) const;
  // Whether the problem's file, where one was given, still lists each of these values.
  bool lists_values(const Configuration& config) const;
  // Completes a device from the store. A name alone may be anything that --device takes.
  DeviceIdentity identify(const DeviceIdentity& asked) const;
  // The problem's default size with these overrides. Throws as find() does.
  Size full_size(const Size& overrides, bool on_cpu = false) const;

  const StoredProblem& stored() const { return problem_; }
  // The definition's record, else the measured one, else the recorded one.
  const ProblemRecord& record() const { return record_; }
  const std::vector<Expression>& constraints() const { return constraints_; }
  // Also those that have since failed, which describe() marks.
  const std::vector<Profile>& profiles() const { return problem_.profiles; }
  // Those with a profile, each once, by name.
  const std::vector<DeviceIdentity>& devices() const { return devices_; }

 private:
  class Search;

  bool has_other_source(const Context& context, const Request& request) const;
  std::vector<std::string> context_changes(const Context& context, const Request& request) const;
  std::vector<std::string> parameter_changes(const Configuration& config, bool measured) const;
  std::vector<const KnownFailure*> failures_of(const Answer& answer) const;

  StoredProblem problem_;
  std::optional<Definition> definition_;
  ProblemRecord record_;
  std::vector<Expression> constraints_;
  std::vector<DeviceIdentity> devices_;
  std::multimap<std::string, std::size_t> failures_by_config_;
};

// The part of a size that must be equal for a profile to apply: all but its numbers.
Size words_of(const Size& size);
// Lower is preferred: the default timing mode and compiler, so that an experiment displaces nothing,
int unusualness(const Context& context);
// and measured before imported before replayed.
int origin_rank(Origin origin);
// A stored configuration with the parameters that the problem has now. One that it lacks gets its default. A recording
// keeps the parameters that only it has.
Configuration with_parameters_of(const Configuration& defaults, const Configuration& config, bool measured);

}  // namespace warpfit
