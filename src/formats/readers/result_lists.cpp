// The formats that list results whole: T4, KTT's own JSON, Kernel Tuner's store_results(), and Kernel Launcher's
// wisdom.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "formats/readers/collector.hpp"
#include "formats/readers/readers.hpp"

namespace warpfit {
namespace {

// Nothing where no unit is given. The benchmark hub writes "miliseconds".
std::optional<double> milliseconds_in(const Json& unit, const Place& place) {
  static const std::map<std::string, double> units = {
      {"s", 1e3},   {"seconds", 1e3},       {"ms", 1},    {"milliseconds", 1},  {"miliseconds", 1},
      {"us", 1e-3}, {"microseconds", 1e-3}, {"ns", 1e-6}, {"nanoseconds", 1e-6}};
  const std::string name = lower_case(trim(text_or_empty(unit)));
  if (name.empty()) return std::nullopt;
  if (const auto found = units.find(name); found != units.end()) return found->second;
  throw InputError(place, unknown_name("time unit", name, {"seconds", "milliseconds", "microseconds", "nanoseconds"}));
}

// The unit may be named after the results, so they are converted last.
void convert_times(RecordingFile& file, double time_unit, double other_unit) {
  for (Recording& recording : file.recordings) {
    for (Trial& trial : recording.trials) {
      Outcome& outcome = trial.outcome;
      const bool time_is_sample = outcome.samples_ms == std::vector{outcome.time_ms};
      for (double& sample : outcome.samples_ms) sample *= time_is_sample ? time_unit : other_unit;
      outcome.time_ms *= time_unit;
      outcome.compile_ms *= other_unit;
      outcome.measure_ms *= other_unit;
    }
  }
}

void read_metadata_after_results(JsonStream& stream, Json& header, const std::vector<std::string>& keys) {
  while (stream.take(',')) {
    const std::string key = text_or_empty(stream.value());
    if (!stream.take(':')) throw InputError(stream.place(), "not valid JSON: expected ':'");
    Json value = stream.value();
    if (std::ranges::count(keys, key) > 0) header[key] = std::move(value);
  }
  if (!stream.take('}') || stream.peek()) throw InputError(stream.place(), "not valid JSON: expected one closing '}'");
}

double number_or_zero(const Json& object, std::string_view key) { return number(member(object, key)).value_or(0); }

std::optional<Status> status_named(const std::map<std::string, Status>& statuses, const Json& name) {
  const auto found = statuses.find(text_or_empty(name));
  return found == statuses.end() ? std::nullopt : std::optional(found->second);
}

const Json& list_or_empty(const Json& json) {
  static const Json empty = Json::array();
  return json.is_array() ? json : empty;
}

// Sets the time and the metrics. The first unit seen becomes `time_unit`, and later times are converted to it.
void read_t4_measurements(const Json& result, const Place& place, std::optional<double>& time_unit, Outcome& outcome) {
  bool has_time = false;
  for (const Json& measurement : list_or_empty(member(result, "measurements"))) {
    const std::string name = text_or_empty(member(measurement, "name"));
    const std::optional<double> value = number(member(measurement, "value"));
    if (name == "time" || name == "TotalDuration") {
      const std::optional<double> unit = milliseconds_in(member(measurement, "unit"), place);
      if (!time_unit) time_unit = unit;
      outcome.time_ms = value.value_or(0) * (unit && time_unit ? *unit / *time_unit : 1);
      has_time = true;
    } else if (value && !name.empty()) {
      outcome.metrics.set(name, *value);
    }
  }
  if (const auto& samples = outcome.samples_ms; !has_time && !samples.empty()) {
    outcome.time_ms = std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
  }
}

Configuration ktt_configuration(const Json& result) {
  Configuration config;
  for (const Json& pair : list_or_empty(member(result, "Configuration"))) {
    Value value = to_value(member(pair, "Value"));
    if (value.is_string() && member(pair, "ValueType") != "String") value = Value::parse(value.as_string());
    config.set(text_or_empty(member(pair, "Name")), std::move(value));
  }
  return config;
}

std::optional<Resources> ktt_resources(const Json& result) {
  std::optional<Resources> resources;
  for (const Json& launch : list_or_empty(member(result, "ComputationResults"))) {
    const Json& data = member(launch, "CompilationData");
    if (!data.is_object()) continue;
    const auto count = [&](const char* key) {
      return static_cast<int>(std::clamp(number_or_zero(data, key), 0.0, 1e9));
    };
    if (!resources) resources.emplace();
    resources->registers = std::max(resources->registers, count("RegistersCount"));
    // KTT uses OpenCL's words, in which local memory is CUDA's shared memory.
    resources->shared_bytes = std::max<std::int64_t>(resources->shared_bytes, count("LocalMemorySize"));
  }
  return resources;
}

// Kernel Launcher writes 90, and other writers "9.0" or [9, 0].
std::string architecture_of(const Json& capability) {
  std::string digits = capability.dump();
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return digits.size() == 2 || digits.size() == 3 ? "sm_" + digits : "";
}

// "4096x2048", where an extent may also be an expression.
Size size_of_product(const std::string& text) {
  Json extents = Json::array();
  for (const std::string& part : split(text, 'x')) {
    const Value extent = Value::parse(part);
    if (!extent.is_number()) return size_of_extents(text);
    extents.push_back(json_of(extent));
  }
  return size_of_extents(extents);
}

}  // namespace

RecordingFile read_stored_results(JsonStream& stream, Json& header) {
  const std::string path = stream.place().file;
  TrialCollector collector(path);
  bool has_times = false;
  stream.for_each_element([&](const Json& entry, int line) {
    if (!member(entry, "tunable_parameters").is_object()) refuse_format(path, header);
    // Kernel Tuner puts an underscore in place of each run of spaces and punctuation.
    std::string device = text_or_empty(member(entry, "device_name"));
    std::ranges::replace(device, '_', ' ');
    has_times |= entry.contains("time");
    collector.add({to_named_values(member(entry, "tunable_parameters")), {.time_ms = number_or_zero(entry, "time")}},
                  line,
                  {.device = {.name = std::string(trim(device))},
                   .size = size_of_product(text_or_empty(member(entry, "problem_size")))});
  });
  read_metadata_after_results(stream, header, {"kernel_name", "objective", "version_number"});
  if (!header.contains("version_number")) refuse_format(path, header);
  if (const std::string objective = text_or_empty(member(header, "objective")); objective != "time" && !has_times) {
    throw InputError({path},
                     fmt::format("this Kernel Tuner results file has only {} and no times, which every trial needs. "
                                 "Import the cache file of that run instead",
                                 objective));
  }
  RecordingFile file = std::move(collector).finish();
  for (Recording& recording : file.recordings) recording.context.problem = text_or_empty(member(header, "kernel_name"));
  return file;
}

RecordingFile read_t4_results(JsonStream& stream, Json& header) {
  const std::map<std::string, Status> statuses = {
      {"correct", Status::ok},      {"compile", Status::compile_error},    {"runtime", Status::crash},
      {"timeout", Status::timeout}, {"correctness", Status::wrong_result}, {"constraints", Status::too_large}};
  const std::string path = stream.place().file;
  TrialCollector collector(path);
  std::optional<double> time_unit;
  std::optional<Json> objectives;
  stream.for_each_element([&](const Json& result, int line) {
    // Many tools have a list called "results". The first entry tells whether it is T4's.
    if (!objectives && !result.contains("invalidity") && !result.contains("configuration")) refuse_format(path, header);
    if (!objectives) objectives = member(result, "objectives");
    const std::optional<Status> status = status_named(statuses, member(result, "invalidity"));
    if (!status) return collector.drop("with no known \"invalidity\"", line);
    const Json& times = member(result, "times");
    Outcome outcome{.status = *status, .samples_ms = numbers_of(member(times, "runtimes"))};
    if (!outcome.ok()) outcome.message = "recorded as invalid: " + text_or_empty(member(result, "invalidity"));
    read_t4_measurements(result, {path, line}, time_unit, outcome);
    outcome.compile_ms = number(member(times, "compilation_time")).value_or(number_or_zero(times, "compilation"));
    const double sampling = std::accumulate(outcome.samples_ms.begin(), outcome.samples_ms.end(), 0.0);
    outcome.measure_ms = number_or_zero(times, "validation") + number(member(times, "benchmark")).value_or(sampling);
    collector.add({to_named_values(member(result, "configuration")), std::move(outcome)}, line);
  });
  read_metadata_after_results(stream, header, {"metadata"});
  const Json& metadata = member(header, "metadata");
  const std::optional<double> file_unit = milliseconds_in(member(metadata, "timeunit"), {path});
  if (!time_unit && !file_unit) collector.note("names no time unit; taking milliseconds");
  RecordingFile file = std::move(collector).finish();
  convert_times(file, time_unit.value_or(file_unit.value_or(1)), file_unit.value_or(time_unit.value_or(1)));
  file.has_device_field = false;
  apply_objective(objectives.value_or(Json()), {}, path, file);
  apply_own_header(member(metadata, "warpfit"), file.recordings.front().context);
  return file;
}

RecordingFile read_ktt_results(JsonStream& stream, Json& header) {
  const std::map<std::string, Status> statuses = {{"Ok", Status::ok},
                                                  {"CompilationFailed", Status::compile_error},
                                                  {"ComputationFailed", Status::crash},
                                                  {"ValidationFailed", Status::wrong_result},
                                                  {"DeviceLimitsExceeded", Status::too_large}};
  const std::string path = stream.place().file;
  TrialCollector collector(path);
  bool is_first = true;
  stream.for_each_element([&](const Json& result, int line) {
    if (std::exchange(is_first, false) && !result.contains("Configuration") && !result.contains("KernelName"))
      refuse_format(path, header);
    const std::optional<Status> status = status_named(statuses, member(result, "Status"));
    if (!status) return collector.drop("with no known \"Status\"", line);
    Outcome outcome{.status = *status, .time_ms = number_or_zero(result, "TotalDuration")};
    if (!outcome.ok()) outcome.message = text_or_empty(member(result, "Status"));
    outcome.resources = ktt_resources(result);
    outcome.compile_ms = number_or_zero(result, "CompilationOverhead");
    outcome.measure_ms = outcome.time_ms + number_or_zero(result, "ValidationOverhead");
    collector.add({ktt_configuration(result), std::move(outcome)}, line,
                  {.problem = text_or_empty(member(result, "KernelName"))});
  });
  read_metadata_after_results(stream, header, {"Metadata"});
  const Json& metadata = member(header, "Metadata");
  const std::optional<double> unit = milliseconds_in(member(metadata, "TimeUnit"), {path});
  if (!unit) throw InputError({path}, "KTT results need \"TimeUnit\" in \"Metadata\"");
  RecordingFile file = std::move(collector).finish();
  convert_times(file, *unit, *unit);
  for (Recording& recording : file.recordings)
    recording.context.device.name = text_or_empty(member(metadata, "Device"));
  return file;
}

RecordingFile read_wisdom(JsonStream& stream, const Json& header) {
  const std::string path = stream.place().file;
  if (member(header, "version") != "1.0") {
    throw InputError({path, 1}, fmt::format("wisdom of version {} is not supported, only \"1.0\"",
                                            member(header, "version").dump()));
  }
  const std::string objective = text_or_empty(member(header, "objective"));
  const Json& names = list_or_empty(member(header, "tunable_parameters"));
  TrialCollector collector(path);
  while (const std::optional<char> next = stream.peek()) {
    const int line = stream.place().line;
    if (next == '#' || next == '/') {
      stream.skip_line();
      continue;
    }
    const std::optional<std::string> text = stream.value_text([](std::string_view) { return true; });
    const Json record = try_parse_json(text.value_or("")).value_or(Json());
    const Json& values = member(record, "config");
    const std::string device = text_or_empty(member(member(record, "environment"), "device_name"));
    if (!values.is_array() || values.size() != names.size() || device.empty()) {
      collector.drop("cut off or damaged", line);
      stream.skip_line();
      continue;
    }
    Trial trial{.outcome = {.time_ms = number_or_zero(record, "time")}};
    for (std::size_t i = 0; i < names.size(); ++i) trial.config.set(text_or_empty(names[i]), to_value(values[i]));
    Context subject{.problem = text_or_empty(member(header, "key")),
                    .device = {.name = device,
                               .arch = architecture_of(member(member(record, "environment"), "compute_capability"))},
                    .size = size_of_extents(member(record, "problem_size"))};
    if (const auto value = number(member(record, objective)); value && objective != "time")
      trial.outcome.metrics.set(objective, *value);
    apply_own_header(member(record, "warpfit"), subject);
    collector.add(std::move(trial), line, subject);
  }
  RecordingFile file = std::move(collector).finish();
  apply_objective(objective, {}, path, file);
  return file;
}

}  // namespace warpfit
