// The one rule by which `query`, `export`, `run` and the runtime choose a configuration. It knows no SQL.
//
// The candidates are the profiles in the order of their Rank, then the portable configurations. The first to which
// there is no Objection answers. If there is none, the problem's default does. A profile of an unrelated device, with
// another non-numeric size, or outside the request's filter is no candidate at all, and is not reported.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/definition.hpp"
#include "db/staleness.hpp"

namespace warpfit {

// Better first.
enum class MatchKind : std::uint8_t { exact, nearest_size, same_architecture, portable, defaults };

// `defaults` is spelt "default".
std::string_view to_string(MatchKind match);

// Why a candidate does not answer. They are tested in this order.
enum class Objection : std::uint8_t {
  failed_at_own_size,  // It has since failed where it was tuned, so it answers nowhere.
  failed_here,         // It failed on this device at this size.
  stale,               // Its source or problem has changed (staleness.hpp). A new driver or compiler is no objection.
  breaks_constraint,   // At this size, or on this device.
  own_size_only,       // It answers only where it was verified: it was wrong nearby, or could not be tried there.
  wrong_elsewhere,     // A stored trial shows it wrong, so it is trusted only at the sizes where it was verified.
  not_checked_here,    // A portable configuration that did not run at this size, and was never checked at others.
  over_limit,          // Its launch at this size would pass a limit of the device.
};

std::string_view to_string(Objection objection);

struct Refusal {
  Objection objection = Objection::stale;
  std::string detail;     // "it breaks n % BLOCK == 0".
  std::string candidate;  // "the profile of NVIDIA H100 at n=4096".

  // One line that says all three.
  std::string text() const;
};

// The only sizes at which a candidate may answer, and the objection to it at any other.
struct SizeLimit {
  std::vector<Size> sizes;
  Refusal elsewhere;
};

// Its pointers are into the Lookup.
struct Answer {
  MatchKind match = MatchKind::defaults;
  Configuration config;
  Size size;                           // The profile's own for an exact match; otherwise the one asked for, in full.
  const Profile* profile = nullptr;    // For the first three kinds of match.
  const Fallback* fallback = nullptr;  // For a portable one.
  Staleness staleness;
  std::optional<SizeLimit> size_limit;
  std::string basis;                 // Where the configuration comes from.
  std::vector<Refusal> passed_over;  // The candidates that came before it.
  // False where the problem has gained or lost a parameter, so that `config` is not what was timed.
  bool was_run = true;
  // If set, `config` must not be used. From describe(), it failed where it was tuned. From find(), even the default
  // failed at the size that was asked for.
  const KnownFailure* failure = nullptr;

  bool is_stale() const { return staleness.any(); }
  // The first candidate that was passed over because the problem has changed, or null.
  const Refusal* stale_candidate() const;
  // A line for each of the first few candidates that were passed over.
  std::vector<std::string> refusal_lines() const;
  // Why this answered, why it is stale, and what was passed over: a line each.
  std::string explanation() const;
};

// Immutable, so any thread may ask.
class Lookup {
 public:
  explicit Lookup(StoredProblem problem);

  // Throws InputError for a size that the problem does not have, or a word where it has a number.
  Answer find(const Request& request) const;
  // The objection to a candidate that describe() gave, on that device at that full size. Nothing if it may answer.
  std::optional<Refusal> objection_to(const Answer& candidate, const DeviceIdentity& device, const Size& size,
                                      const Request& request) const;
  // A candidate with all that is known of it wherever it is asked for. A profile is its own exact answer.
  Answer describe(const Profile& profile, const Request& request = {}) const;
  Answer describe(const Fallback& fallback, const Request& request = {}) const;
  // Those that count against it, each on its own device and at its own size.
  std::vector<const KnownFailure*> failures_against(const Answer& candidate, const Request& request = {}) const;

  // Completes a device from the store. A name alone may be anything that --device takes.
  DeviceIdentity identify(const DeviceIdentity& asked) const;
  Size full_size(const Size& overrides, bool on_cpu = false) const { return definition_.full_size(overrides, on_cpu); }
  // The distinct facts of the stored CPUs or GPUs; never none. A portable configuration is for a device whose limits
  // are unknown, so it must fit all of these.
  std::vector<NamedValues> stored_device_facts(bool is_cpu) const;

  const StoredProblem& stored() const { return problem_; }
  const Definition& definition() const { return definition_; }
  const ProblemRecord& record() const { return definition_.record(); }
  // Also those that are stale or have since failed, which describe() marks.
  const std::vector<Profile>& profiles() const { return problem_.profiles; }
  // Those with a profile, each once, by name.
  const std::vector<DeviceIdentity>& devices() const { return devices_; }

 private:
  std::optional<Answer> first_profile(const DeviceIdentity& device, const Size& size, const Request& request,
                                      std::vector<Refusal>& passed_over) const;
  std::optional<Answer> first_portable(const DeviceIdentity& device, const Size& size, const Request& request,
                                       std::vector<Refusal>& passed_over) const;
  Answer default_answer(const DeviceIdentity& device, const Size& size, const Request& request) const;
  const KnownFailure* failure_at(const Answer& candidate, const DeviceIdentity& device, const Size& size,
                                 const Request& request) const;

  StoredProblem problem_;
  Definition definition_;
  std::vector<DeviceIdentity> devices_;
  std::multimap<std::string, std::size_t> failures_by_config_;
  Staleness fallback_staleness_;  // What has changed in the problem's file since the store ranked them.
};

}  // namespace warpfit
