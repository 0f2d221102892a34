// Kernel Tuner appends one line for each result and closes its braces only at a clean exit, with no lock. So from
// "cache" on, the file is read as a series of `"key": value` pairs, whatever braces and commas lie between them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "formats/readers/collector.hpp"
#include "formats/readers/readers.hpp"

namespace warpfit {
namespace {

constexpr std::array<std::string_view, 8> header_keys = {"device_name",      "kernel_name",   "problem_size",
                                                         "tune_params_keys", "tune_params",   "objective",
                                                         "warpfit",          "schema_version"};
constexpr std::array<std::string_view, 7> bookkeeping = {
    "time", "compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time", "timestamp"};

// In older caches, this stands in place of the time or the objective of a configuration that failed in any way.
constexpr double old_failure_mark = 1e20;

bool holds(const auto& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

// `"16,1": {"`, as only an appended entry starts.
bool starts_entry(std::string_view text) {
  if (!text.starts_with('"')) return false;
  const std::size_t end = text.substr(0, 2048).find_first_of("\"\n", 1);
  return end != std::string_view::npos && text.substr(end).starts_with(R"(": {")");
}

std::optional<Status> failure_named(const std::string& name) {
  if (name == "InvalidConfig") return Status::too_large;
  if (name == "CompilationFailedConfig") return Status::compile_error;
  if (name == "RuntimeFailedConfig" || name == "ErrorConfig") return Status::crash;
  return std::nullopt;
}

Outcome outcome_of(const Json& entry, const Configuration& config) {
  Outcome outcome;
  for (const auto& [name, value] : entry.items()) {
    if (config.find(name) != nullptr) continue;
    if (value.is_number() && !holds(bookkeeping, name)) outcome.metrics.set(name, value.get<double>());
    if (number(value) == old_failure_mark && outcome.ok()) {
      outcome.status = Status::crash;
      outcome.message = "recorded as failed, with no reason";
    }
    if (const auto failure = failure_named(text_or_empty(value))) {
      outcome.status = *failure;
      outcome.message = text_or_empty(value);
    }
  }
  if (!outcome.ok())
    outcome.status = parse_status(text_or_empty(member(entry, "warpfit_status"))).value_or(outcome.status);
  const auto& samples = outcome.samples_ms = numbers_of(member(entry, "times"));
  outcome.time_ms = number(member(entry, "time")).value_or(0);
  if (!entry.contains("time") && !samples.empty()) {
    outcome.time_ms = std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
  }
  outcome.compile_ms = number(member(entry, "compile_time")).value_or(0);
  outcome.measure_ms =
      number(member(entry, "verification_time")).value_or(0) + number(member(entry, "benchmark_time")).value_or(0);
  return outcome;
}

class CacheReader {
 public:
  CacheReader(JsonStream& stream, Json& header) : stream_(stream), header_(header), collector_(stream.place().file) {}

  RecordingFile read() && {
    int open_braces = 1;
    while (const std::optional<char> next = stream_.peek()) {
      if (stream_.take('{')) {
        ++open_braces;
      } else if (stream_.take('}')) {
        --open_braces;
      } else if (!stream_.take(',')) {
        const int line = stream_.place().line;
        if (next != '"' || !read_pair(line)) collector_.drop("cut off or damaged", line);
        if (next != '"') stream_.skip_line();
      }
    }
    if (open_braces > 0) collector_.note("the cache was never closed; reading what it holds");
    if (!names_known()) throw InputError({stream_.place().file}, "a Kernel Tuner cache needs \"tune_params_keys\"");
    for (const auto& [text, line] : early_entries_) add_entry(text, line);
    RecordingFile file = std::move(collector_).finish();
    Context& context = file.recordings.front().context;
    context.problem = text_or_empty(member(header_, "kernel_name"));
    context.device.name = text_or_empty(member(header_, "device_name"));
    context.size = size_of_extents(member(header_, "problem_size"));
    apply_own_header(member(header_, "warpfit"), context);
    apply_objective(member(header_, "objective"), member(header_, "objective_higher_is_better"), stream_.place().file,
                    file);
    return file;
  }

 private:
  bool names_known() const { return member(header_, "tune_params_keys").is_array(); }

  bool read_pair(int line) {
    const std::optional<std::string> quoted = stream_.value_text();
    if (!quoted) return false;
    if (!stream_.take(':')) {
      if (stream_.place().line == line) stream_.skip_line();
      return false;
    }
    const std::string key = quoted->substr(1, quoted->size() - 2);
    if (key == "cache") return true;
    if (stream_.peek() == '"' && stream_.place().line != line) return false;
    const std::optional<std::string> text = stream_.value_text(starts_entry);
    if (!text) return false;
    if (holds(header_keys, key)) return read_header(key, *text, line);
    if (!text->starts_with('{')) return try_parse_json(*text).has_value();  // Another tool's addition to the header.
    if (names_known()) {
      add_entry(*text, line);
    } else {
      collector_.charge(2 * (text->size() + sizeof(early_entries_.front())), line);
      early_entries_.emplace_back(*text, line);
    }
    return true;
  }

  // The header follows the entries where keys were sorted, and comes again where two files were joined.
  bool read_header(const std::string& key, const std::string& text, int line) {
    const std::optional<Json> value = try_parse_json(text);
    if (!value) return false;
    if (key != "tune_params" && header_.contains(key) && header_[key] != *value) {
      throw InputError({stream_.place().file, line},
                       fmt::format("a second cache starts here, with another \"{}\"; put each in its own file", key));
    }
    header_[key] = *value;
    return true;
  }

  void add_entry(const std::string& text, int line) {
    const std::optional<Json> entry = try_parse_json(text);
    if (!entry) return collector_.drop("cut off or damaged", line);
    Configuration config;
    for (const Json& key : member(header_, "tune_params_keys")) {
      const std::string name = text_or_empty(key);
      if (!entry->contains(name)) return collector_.drop("with a parameter missing", line);
      config.set(name, to_value(member(*entry, name)));
    }
    Outcome outcome = outcome_of(*entry, config);
    collector_.add({std::move(config), std::move(outcome)}, line);
  }

  JsonStream& stream_;
  Json& header_;
  TrialCollector collector_;
  std::vector<std::pair<std::string, int>> early_entries_;
};

}  // namespace

RecordingFile read_kernel_tuner_cache(JsonStream& stream, Json& header) { return CacheReader(stream, header).read(); }

}  // namespace warpfit
