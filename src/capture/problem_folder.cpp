#include "capture/problem_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "capture/problem_text.hpp"
#include "core/text.hpp"
#include "system/child.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* history_file = "history";

std::string history_bytes(const CaptureHistory& history) {
  Records records = {{"structure", history.structure}, {"source", history.source_hash}};
  for (const std::string& option : history.parameter_options) records.emplace_back("parameter", option);
  for (const std::string& piece : history.pieces) records.emplace_back("piece", piece);
  for (const auto& [name, key] : history.sizes.names) records.emplace_back("size", name + "=" + key);
  for (const LaunchValues& values : history.sizes.captures) {
    records.emplace_back("capture", "");
    for (const auto& [key, value] : values) records.emplace_back("value", key + "=" + value);
  }
  return records_text(records);
}

std::string hash_of_copies(const KernelSource& source, const fs::path& folder) {
  Hasher hasher;
  for (const SourceFile& file : source.files) {
    if (fs::exists(folder / file.name)) hasher.add_file(folder / file.name);
  }
  return hasher.hex();
}

// Makes in the user's text the changes that lead from one writing of the file to the next. A piece that the user has
// changed too stays the user's.
std::string with_changes(std::string text, const std::vector<std::string>& before,
                         const std::vector<std::string>& after, std::vector<std::string>& notices) {
  const bool has_carriage_returns = std::erase(text, '\r') > 0;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (before[i] == after[i]) continue;
    const std::size_t at = before[i].empty() ? std::string::npos : text.find("\n" + before[i]);
    if (at != std::string::npos) {
      text.replace(at + 1, before[i].size(), after[i]);
    } else {
      notices.push_back(fmt::format("your edit of the problem file was kept where the new size would have made it: {}",
                                    trim(after[i])));
    }
  }
  return has_carriage_returns ? join(split(text, '\n'), "\r\n") : text;
}

// What was there goes to `staging`, and is removed with it.
void move_into_place(const fs::path& from, const fs::path& to, const fs::path& staging) {
  if (fs::is_directory(to)) fs::rename(to, staging / ("old-" + to.filename().string()));
  fs::rename(from, to);
}

std::set<std::string> names_in_use(const KernelSource& source, const CapturedLaunch& launch) {
  std::set<std::string> names(block_parameter_names.begin(), block_parameter_names.end());
  for (const Parameter& parameter : source.parameters) names.insert(parameter.name);
  for (const auto& define : source.defines) names.insert(define.first);
  for (const CapturedBuffer& buffer : launch.buffers) names.insert(buffer.name);
  return names;
}

void stage_source(const KernelSource& source, const fs::path& folder) {
  for (const SourceFile& file : source.files) {
    fs::create_directories((folder / file.name).parent_path());
    write_file_atomically(folder / file.name, file.text);
  }
}

void stage_data(const CapturedLaunch& launch, const fs::path& folder) {
  fs::create_directories(folder);
  for (const CapturedBuffer& buffer : launch.buffers) {
    fs::rename(buffer.before, folder / data_file(buffer));
    if (buffer.role == Role::inout) fs::rename(buffer.after, folder / expected_file(buffer));
  }
}

}  // namespace

CaptureHistory parse_history(std::string_view bytes) {
  CaptureHistory history;
  for (const auto& [key, text] : parse_records(bytes)) {
    const std::size_t equals = text.find('=');
    if (key == "structure") history.structure = text;
    if (key == "source") history.source_hash = text;
    if (key == "parameter") history.parameter_options.push_back(text);
    if (key == "piece") history.pieces.push_back(text);
    if (key == "size") history.sizes.names.push_back({text.substr(0, equals), text.substr(equals + 1)});
    if (key == "capture") history.sizes.captures.emplace_back();
    if (key == "value" && !history.sizes.captures.empty()) {
      history.sizes.captures.back()[text.substr(0, equals)] = text.substr(equals + 1);
    }
  }
  if (history.sizes.names.empty() || history.sizes.captures.empty())
    throw JobError("the history of captures is damaged");
  return history;
}

ProblemFolder::ProblemFolder(fs::path folder, std::string name, bool replace)
    : folder_(std::move(folder)), name_(std::move(name)), replace_(replace) {}

void ProblemFolder::refuse(const std::string& reason) const {
  throw InputError({problem_file()}, reason + ". --force replaces it, and -o names another folder");
}

// Empty where this capture is the first.
CaptureHistory ProblemFolder::history() const {
  const fs::path path = folder_ / data_folder(name_) / history_file;
  if (replace_ || !fs::exists(problem_file())) return {};
  if (!fs::exists(path)) refuse("this file exists, and no capture wrote it");
  try {
    return parse_history(read_file(path, most_record_bytes));
  } catch (const JobError&) {
    refuse(fmt::format("no size can be added, because {} is damaged", path.string()));
  }
}

std::vector<std::string> ProblemFolder::earlier_parameters() const { return history().parameter_options; }

WrittenProblem ProblemFolder::add(const LaunchFacts& facts, const KernelSource& source, CapturedLaunch launch,
                                  const std::vector<std::string>& parameter_options, const fs::path& staging) const {
  // Under mpirun each rank may have a warpfit of its own.
  const Descriptor lock(open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
  flock(lock.number(), LOCK_EX);

  add_defines(source, launch);
  const CaptureHistory earlier = history();
  const bool is_first = earlier.sizes.captures.empty();
  CaptureHistory next = {structure_hash(source, launch), parameter_options, earlier.sizes};
  if (!is_first && next.structure != earlier.structure) {
    refuse("this launch cannot be a size of the problem here: its code, options or buffers differ");
  }
  const std::size_t index = next.sizes.add(launch, names_in_use(source, launch));
  next.pieces = problem_pieces(facts, source, launch, next.sizes);

  WrittenProblem written{problem_file(), next.sizes.size_text(index), index == 0};
  std::string text = join(next.pieces, "");
  const fs::path code = folder_ / source.folder();
  const bool is_edited = !is_first && (read_text(problem_file()) != join(earlier.pieces, "") ||
                                       hash_of_copies(source, code) != earlier.source_hash);
  if (is_edited) {
    if (parameter_options != earlier.parameter_options || next.pieces.size() != earlier.pieces.size()) {
      refuse("the problem has been edited, so its parameters cannot be written again");
    }
    text = with_changes(read_text(problem_file()), earlier.pieces, next.pieces, written.notices);
  }

  stage_source(source, staging / "code");
  next.source_hash = hash_of_copies(source, staging / "code");
  const fs::path new_data = staging / "data";
  const std::string size_folder = next.sizes.folder_name(index);
  stage_data(launch, new_data / size_folder);
  write_file_atomically(new_data / history_file, history_bytes(next));
  write_file_atomically(staging / "problem", text);

  // Nothing below needs room on the disk, and the problem file is the last to arrive.
  const fs::path data = folder_ / data_folder(name_);
  if (is_first) {
    fs::remove(problem_file());
    move_into_place(new_data, data, staging);
  } else {
    for (std::size_t i = 0; i < earlier.sizes.captures.size(); ++i) {
      const fs::path old_name = data / earlier.sizes.folder_name(i);
      if (i != index && fs::exists(old_name)) fs::rename(old_name, data / next.sizes.folder_name(i));
    }
    move_into_place(new_data / size_folder, data / size_folder, staging);
    fs::rename(new_data / history_file, data / history_file);
  }
  if (!is_edited) move_into_place(staging / "code", code, staging);
  fs::rename(staging / "problem", problem_file());
  return written;
}

}  // namespace warpfit::capture
