#include "capture/history_file.hpp"

#include "capture/records.hpp"
#include "problem_file/entry_merge.hpp"

namespace warpfit::capture {

CaptureRecord parse_history(std::string_view bytes) {
  constexpr const char* damaged = "the history of captures is damaged";
  CaptureRecord record;
  std::string as_written;
  for (const auto& [key, text] : parse_records(bytes)) {
    const std::size_t equals = text.find('=');
    const std::pair assignment(text.substr(0, equals), text.substr(equals + 1));
    if (key == "parameter") record.parameter_options.push_back(text);
    if (key == "piece") as_written += text;
    if (key == "size") record.size_keys.push_back(assignment);
    if (key == "capture") record.launches.emplace_back();
    if (key == "value" && !record.launches.empty()) record.launches.back().values.push_back(assignment);
  }
  if (record.size_keys.empty() || record.launches.empty()) throw JobError(damaged);
  try {
    record.entries_as_written = hash_entries(as_written);
  } catch (const InputError&) {
    throw JobError(damaged);
  }
  return record;
}

}  // namespace warpfit::capture
