#include "formats/readers/readers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace warpfit {
namespace {

// Python's `n / 2` is a float.
Value extent_of(const Json& json) {
  Value value = to_value(json);
  const bool is_whole =
      value.is_float() && std::abs(value.as_double()) < 0x1p53 && std::trunc(value.as_double()) == value.as_double();
  return is_whole ? Value(value.as_int()) : value;
}

// A cache names its objective but not the direction, which Kernel Tuner too takes from the name.
std::optional<bool> is_maximised(const std::string& metric) {
  const std::string name = lower_case(metric);
  if (name == "fitness" || name.ends_with("/s") || name.ends_with("/w") || name.ends_with("/j") ||
      name.ends_with("flops"))
    return true;
  if (name == "cost" || name == "loss" || name.ends_with("time") || name.ends_with("energy")) return false;
  return std::nullopt;
}

}  // namespace

void refuse_format(const std::string& path, const Json& header) {
  throw InputError(
      {path}, fmt::format("warpfit does not read {}. This is not a Kernel Tuner cache or results file, T4 results, "
                          "KTT results in JSON or Kernel Launcher wisdom (in UTF-8, gzipped or not)",
                          header.contains("kernel_family") ? "CLBlast's results" : "this format"));
}

void apply_objective(const Json& name, const Json& higher_is_better, const std::string& path, RecordingFile& file) {
  const auto first = [](const Json& json) -> const Json& {
    return json.is_array() && !json.empty() ? json.front() : json;
  };
  const std::string metric = text_or_empty(first(name));
  const auto note = [&](const std::string& text) { file.notices.push_back(Place{path}.prefix() + text); };
  if (name.is_array() && name.size() > 1)
    note(fmt::format("it was tuned for several objectives, and only the first, {}, is applied", metric));
  if (metric.empty() || metric == "time" || metric == "TotalDuration") return;
  const bool is_recorded = std::ranges::any_of(file.recordings, [&](const Recording& recording) {
    return std::ranges::any_of(recording.trials,
                               [&](const Trial& trial) { return trial.outcome.metrics.find(metric) != nullptr; });
  });
  const auto maximise =
      first(higher_is_better).is_boolean() ? std::optional(first(higher_is_better) == true) : is_maximised(metric);
  if (!is_recorded) {
    note(fmt::format("its objective, {}, is not applied, because no entry has a value for it", metric));
  } else if (!maximise) {
    note(fmt::format(
        "it was tuned for {0}, but does not say in which direction; --objective min:{0} or max:{0} applies it",
        metric));
  } else {
    file.objective = {metric, *maximise};
    note(fmt::format("it was tuned for {0}; ask for that with --objective {1}", metric,
                     shell_quote(file.objective.text())));
  }
}

Size size_of_extents(const Json& extents) {
  Size size;
  if (extents.is_array()) {
    for (std::size_t i = 0; i < extents.size() && i < extent_names.size(); ++i) {
      size.set(extent_names.at(i), extent_of(extents[i]));
    }
  } else if (!extents.is_null() && extents != "callable") {
    size.set(extent_names.front(), extent_of(extents));
  }
  return size;
}

std::vector<double> numbers_of(const Json& list) {
  std::vector<double> numbers;
  if (!list.is_array()) return numbers;
  numbers.reserve(list.size());
  for (const Json& element : list) {
    if (element.is_number()) numbers.push_back(element.get<double>());
  }
  return numbers;
}

void apply_own_header(const Json& own, Context& context) {
  if (!own.is_object()) return;
  context.problem = text_or_empty(member(own, "problem"));
  context.device.name = text_or_empty(member(own, "device"));
  context.device.arch = text_or_empty(member(own, "arch"));
  context.device.is_cpu = member(own, "is_cpu") == true;
  context.size = to_named_values(member(own, "size"));
}

}  // namespace warpfit
