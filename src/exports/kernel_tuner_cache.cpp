// A closed Kernel Tuner cache, laid out so that Kernel Tuner can replay it or append to it.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text.hpp"
#include "exports/community.hpp"
#include "formats/t1/python_text.hpp"

namespace warpfit {
namespace {

const char* failure_name(Status status) {
  return status == Status::too_large       ? "InvalidConfig"
         : status == Status::compile_error ? "CompilationFailedConfig"
                                           : "RuntimeFailedConfig";
}

// As Python's repr() gives it. A list was a tuple, since Kernel Tuner needs values that it can hash.
std::string python_repr(const Json& value) {
  if (value.is_null()) return "None";
  if (!value.is_array()) return t1::python_literal(to_value(value));
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(python_repr(item));
  return fmt::format("({}{})", join(items, ", "), items.size() == 1 ? "," : "");
}

Json entry_json(const Trial& trial, Origin origin) {
  const Outcome& outcome = trial.outcome;
  Json entry = original_json(trial.config, origin);
  if (outcome.ok()) {
    entry["time"] = outcome.time_ms;
    entry["times"] = outcome.samples_ms;
  } else {
    // Older releases look in the first, newer ones in the second. Neither has a name for a wrong result or a hang.
    entry["time"] = failure_name(outcome.status);
    entry["__error__"] = failure_name(outcome.status);
    entry["warpfit_status"] = to_string(outcome.status);
  }
  entry["compile_time"] = outcome.compile_ms;
  entry["verification_time"] = 0;
  entry["benchmark_time"] = outcome.measure_ms;
  for (const auto& [name, value] : outcome.metrics) entry.emplace(name, json_of(value));
  return entry;
}

}  // namespace

std::string write_kernel_tuner_cache(const Export& request) {
  const Context context = only_context(request, "Kernel Tuner cache");
  const Configuration& defaults = request.problems.front().lookup->record().defaults;
  std::vector<std::string> names;
  std::map<std::string, std::set<Value>> values;
  std::vector<std::string> lines;
  request.store.for_each_trial(context, Detail::full, [&](Trial&& trial) {
    if (names.empty()) {
      names = defaults.with(trial.config).names();
      std::erase_if(names, [&](const std::string& name) { return trial.config.find(name) == nullptr; });
    }
    if (trial.config.size() != names.size() || trial.config.find("time") != nullptr) {
      throw InputError(
          "a Kernel Tuner cache needs the same parameters in every trial, and none called 'time'; try --as t4");
    }
    std::vector<std::string> key;
    for (const std::string& name : names) {
      const Json value = original_json(*values[name].insert(trial.config.at(name)).first, context.origin);
      key.push_back(value.is_string() ? text_or_empty(value) : python_repr(value));
    }
    lines.push_back(json_text(join(key, ","), -1) + ": " + json_text(entry_json(trial, context.origin), -1));
  });

  Json header = {{"device_name", context.device.name},
                 {"kernel_name", context.problem},
                 {"problem_size", extents_json(context.size)},
                 {"tune_params_keys", names},
                 {"tune_params", Json::object()},
                 {"objective", "time"},
                 {"warpfit", own_header(context)}};
  for (const std::string& name : names) {
    for (const Value& value : values[name]) header["tune_params"][name].push_back(original_json(value, context.origin));
  }
  std::string text = "{\n";
  for (const auto& [key, value] : header.items()) text += fmt::format("\"{}\": {},\n", key, json_text(value, -1));
  return text + "\"cache\": {\n" + join(lines, ",\n") + "}\n}";
}

}  // namespace warpfit
