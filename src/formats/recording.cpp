#include "formats/recording.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text.hpp"
#include "formats/readers/readers.hpp"

namespace warpfit {
namespace {

// "A100.json.gz" gives "A100".
std::string stem_of(const std::string& path) {
  const std::filesystem::path file(path);
  return (file.extension() == ".gz" ? file.stem().stem() : file.stem()).string();
}

// Renaming several devices to one would mix their times, so there the name must be one of them.
void rename_or_pick(RecordingFile& file, const std::string& path, std::string_view what, const std::string& name,
                    std::string& (*field)(Recording&)) {
  if (name.empty()) return;
  std::set<std::string> present;
  for (Recording& recording : file.recordings) present.insert(field(recording));
  if (present.size() == 1) {
    for (Recording& recording : file.recordings) field(recording) = name;
  } else if (present.contains(name)) {
    std::erase_if(file.recordings, [&](Recording& recording) { return field(recording) != name; });
  } else {
    throw InputError({path}, fmt::format("holds several {}s, so a name can only pick one: {}", what,
                                         unknown_name(what, name, {present.begin(), present.end()})));
  }
}

}  // namespace

RecordingFile read_recordings(const std::string& path) {
  JsonStream stream(path);
  if (!stream.peek()) throw InputError({path}, "the file is empty");
  if (stream.peek() != '{') refuse_format(path, {});

  const std::set<std::string> used = {"device_name",
                                      "kernel_name",
                                      "problem_size",
                                      "tune_params_keys",
                                      "warpfit",
                                      "metadata",
                                      "Metadata",
                                      "tunable_parameters",
                                      "version",
                                      "key",
                                      "ConfigurationSpace",
                                      "objective",
                                      "objective_higher_is_better",
                                      "version_number",
                                      "kernel_family"};
  Json header = Json::object();
  std::optional<RecordingFile> file;
  stream.for_each_member([&](const std::string& key) {
    const bool is_list = stream.peek() == '[';
    if (key == "cache" && stream.peek() == '{') {
      file = read_kernel_tuner_cache(stream, header);
    } else if (key == "results" && is_list) {
      file = read_t4_results(stream, header);
    } else if (key == "Results" && is_list) {
      file = read_ktt_results(stream, header);
    } else if (key == "data" && is_list) {
      file = read_stored_results(stream, header);
    } else if (Json value = stream.value(); used.contains(key)) {
      header[key] = std::move(value);
    }
    return !file;
  });
  if (file) return std::move(*file);
  if (header.contains("tunable_parameters")) return read_wisdom(stream, header);
  if (header.contains("ConfigurationSpace")) {
    throw InputError({path}, "this is a T1 problem, which holds no results; give it to `tune` or `space` as PROBLEM");
  }
  refuse_format(path, header);
}

RecordingFile read_named_recordings(const std::string& path, const RecordingNames& names) {
  RecordingFile file = read_recordings(path);
  rename_or_pick(file, path, "problem", names.problem, [](Recording& r) -> std::string& { return r.context.problem; });
  rename_or_pick(file, path, "device", names.device,
                 [](Recording& r) -> std::string& { return r.context.device.name; });
  std::set<std::string> sizes;
  for (const Recording& recording : file.recordings) sizes.insert(recording.context.size.key());
  if (sizes.size() > 1 && !names.size.empty()) {
    std::erase_if(file.recordings, [&](const Recording& recording) { return recording.context.size != names.size; });
    if (file.recordings.empty()) throw InputError({path}, "holds several sizes, and none is " + names.size.text());
  }

  for (Recording& recording : file.recordings) {
    Context& context = recording.context;
    if (!names.size.empty()) context.size = names.size;
    if (context.device.name.empty() && file.has_device_field) {
      context.device.name = stem_of(path);
      file.notices.push_back(fmt::format(
          "{}: the device's name is blank; calling it '{}' (--device-name gives another)", path, context.device.name));
    }
    std::vector<std::string> options;
    if (context.problem.empty()) options.emplace_back("--problem NAME");
    if (context.device.name.empty()) options.emplace_back("--device-name NAME");
    if (!options.empty()) throw InputError({path}, "does not say what was tuned where; pass " + join(options, " and "));
  }
  return file;
}

ProblemRecord problem_record(const Recording& recording) {
  return {.name = recording.context.problem,
          .fingerprint = recording.context.fingerprint,
          .default_size = recording.context.size,
          .defaults = SpaceSpec{.parameters = recording.parameters}.defaults()};
}

}  // namespace warpfit
