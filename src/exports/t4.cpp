// T4 results, schema 1.0.0.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "exports/community.hpp"

namespace warpfit {
namespace {

const char* invalidity(Status status) {
  switch (status) {
    case Status::ok:
      return "correct";
    case Status::compile_error:
      return "compile";
    case Status::too_large:
      return "constraints";
    case Status::wrong_result:
      return "correctness";
    case Status::timeout:
      return "timeout";
    case Status::crash:
      break;
  }
  return "runtime";
}

Json result_json(const Trial& trial, Origin origin) {
  const Outcome& outcome = trial.outcome;
  Json measurements = Json::array();
  if (outcome.ok()) measurements.push_back({{"name", "time"}, {"value", outcome.time_ms}, {"unit", "ms"}});
  for (const auto& [name, value] : outcome.metrics) {
    if (value.is_number() && std::isfinite(value.as_double()))
      measurements.push_back({{"name", name}, {"value", value.as_double()}, {"unit", ""}});
  }
  // The schema says compilation_time, and Kernel Tuner's tools read compilation.
  return {{"configuration", original_json(trial.config, origin)},
          {"times",
           {{"compilation_time", outcome.compile_ms},
            {"compilation", outcome.compile_ms},
            {"benchmark", outcome.measure_ms},
            {"framework", 0},
            {"search_algorithm", 0},
            {"validation", 0},
            {"runtimes", outcome.samples_ms}}},
          {"invalidity", invalidity(outcome.status)},
          {"correctness", outcome.ok() ? 1 : 0},
          {"measurements", std::move(measurements)},
          {"objectives", {"time"}}};
}

}  // namespace

std::string write_t4(const Export& request) {
  const Context context = only_context(request, "T4");
  std::string results;
  request.store.for_each_trial(context, Detail::full, [&](Trial&& trial) {
    results += (results.empty() ? "\n" : ",\n") + json_text(result_json(trial, context.origin), -1);
  });
  const Json metadata = {{"timeunit", "milliseconds"}, {"warpfit", own_header(context)}};
  return fmt::format("{{\n\"schema_version\": \"1.0.0\",\n\"metadata\": {},\n\"results\": [{}\n]\n}}\n",
                     json_text(metadata, -1), results);
}

}  // namespace warpfit
