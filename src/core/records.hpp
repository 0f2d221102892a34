// What the store keeps, as plain values that formats and analyses share.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/outcome.hpp"
#include "core/statistics.hpp"

namespace warpfit {

enum class Origin : std::uint8_t { measured, replayed, imported };

std::string_view to_string(Origin origin);
std::optional<Origin> parse_origin(std::string_view text);

struct DeviceIdentity {
  std::string name;
  std::string arch;     // sm_90, gfx90a, cpu; empty where a recording does not say.
  int units = 0;        // Multiprocessors or cores; 0 where unknown.
  std::string backend;  // cuda, hip, opencl, cpu; empty where unknown.
  bool is_cpu = false;  // The host's processor, through any back end.

  bool operator==(const DeviceIdentity&) const = default;
};

// The timing mode of times that a program reported while it tuned itself. warpfit verified none of those runs.
inline constexpr std::string_view online_timing = "online";

// A fingerprint is "SOURCE", or "SOURCE+DATA" where the problem reads other files at each size.
std::string_view source_part(std::string_view fingerprint);
std::string_view data_part(std::string_view fingerprint);

// Everything but the configuration that could change a trial.
struct Context {
  std::string problem;
  std::string fingerprint;  // Source, includes, flags, data and launch description.
  DeviceIdentity device;
  std::string driver;
  std::string compiler;  // "nvrtc 13.0": its kind, a space, its version.
  Size size;
  std::string timing;  // cold, warm or online; `recorded` for another tuner's times.
  Origin origin = Origin::measured;
  // The default configuration, where results were judged against its results. Otherwise it is empty.
  Configuration reference;
  // Usually empty. The store sets a profile aside for this problem file when another of the same name replaces it.
  std::string kept_for;

  // warpfit or a program of the user's timed it here. Otherwise it comes from a recording.
  bool is_measured() const { return origin == Origin::measured; }
  // A program timed it while it tuned itself.
  bool is_online() const { return timing == online_timing; }
  // The PTX emulator ran it, so its times say nothing about a real device.
  bool is_emulated() const;
  // Of the fingerprint.
  std::string_view source() const { return source_part(fingerprint); }
  std::string_view data() const { return data_part(fingerprint); }
  // "NVIDIA H100 at n=4096".
  std::string place() const;

  bool operator==(const Context&) const = default;
};

// What a lookup needs to know about a problem without its file.
struct ProblemRecord {
  std::string name;
  std::string fingerprint;  // Its source part alone. Empty in the record of a program that tunes itself.
  std::string location;     // An absolute path, a built-in's name, or empty for a recording.
  Size default_size;
  Configuration defaults;  // As each parameter declares it, in the problem's order of parameters.
  std::vector<std::string> constraints;
  std::string program_version;  // What a program that tunes itself has in place of a fingerprint.

  // The rest is empty for a recording, and for a problem that was last tuned into a store of format 1.
  std::map<std::string, std::vector<Value>> values;  // Of each parameter.
  std::vector<NamedValues> default_rules;            // The `defaults` list: expressions by parameter, and `when`.
  NamedValues formulas;                              // Of the problem's own metrics.
  std::vector<std::string> launch_limits;            // Conditions under which the launches fit the device.
  bool default_is_reference = false;                 // Results are judged against those of the default.
  std::vector<std::string> patched_parameters;       // No macro can set these: they edit the source.
  std::vector<std::string> substituted_parameters;   // These fix an argument, which only `run -- PROGRAM` checks.
  std::string unconfirmed_launch;                    // As in Problem.
  // By Size::key(), the data part of the fingerprint, where the problem's files were read to find it out.
  NamedValues data_by_size;

  bool operator==(const ProblemRecord&) const = default;
};

// The trials of one context, in the order tried.
struct TrialSet {
  Context context;
  std::vector<Trial> trials;
};

// The sizes at which a profile may answer.
enum class Reach : std::uint8_t {
  unchecked,  // No other size was tried. It answers at any size where no failure is known.
  nearby,     // It was right at awkward sizes nearby, so it answers at other sizes.
  own_size,   // It was wrong at another size, or could only be checked on captured data.
};

std::string_view to_string(Reach reach);
std::optional<Reach> parse_reach(std::string_view text);

// What was checked of a winner, beyond the problem's own data at its own size.
struct Evidence {
  bool passed_perturbed_data = false;
  std::string why_no_perturbed_data;  // Where the reference itself could not take that data.
  Reach reach = Reach::unchecked;
  std::string why_own_size;
  std::vector<Size> other_sizes;  // Those at which it was right.

  bool operator==(const Evidence&) const = default;
};

// The confirmed best configuration, with its evidence.
struct Profile {
  Context context;
  std::string objective = "time";
  Trial best;                     // As re-measured in confirmation.
  std::optional<Trial> baseline;  // The default configuration, measured beside it.
  std::optional<Interval> speedup_interval;
  bool significant = false;  // It beat the default beyond noise.
  std::int64_t trials = 0;   // How many configurations the search had tried.
  NamedValues device_facts;  // The `device.*` values, so that constraints can be checked at another size.
  std::string created;       // UTC, ISO 8601. The store sets it where it is empty.
  Evidence evidence;
  std::optional<double> max_slowdown;  // The --max-slowdown under which it was chosen.

  // The store sets the rest.
  Configuration unlisted_values;          // Those that came from --set, and that the problem did not list even then.
  std::optional<double> fastest_then_ms;  // With `max_slowdown`: its context's fastest trial when it was chosen,
  std::optional<double> fastest_now_ms;   // and today.
};

}  // namespace warpfit
