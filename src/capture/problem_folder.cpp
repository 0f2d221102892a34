#include "capture/problem_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>

#include "capture/history_file.hpp"
#include "problem_file/capture_table.hpp"
#include "problem_file/entry_merge.hpp"
#include "problem_file/problem_file.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

// The record is the user's to edit, and must not lead to files elsewhere.
bool lies_in(const fs::path& file, const fs::path& folder) {
  const fs::path plain = file.lexically_normal();
  return !plain.empty() && *plain.begin() == folder;
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path().lexically_relative(folder));
  }
  return files;
}

bool have_same_content(const fs::path& first, const fs::path& second) {
  return fs::is_regular_file(second) && fs::file_size(first) == fs::file_size(second) &&
         Hasher().add_file(first).hex() == Hasher().add_file(second).hex();
}

}  // namespace

InputError in_the_way(const fs::path& file, const std::string& reason) {
  return {{fs::proximate(file)}, reason + ". --force replaces it, and -o names another folder"};
}

Descriptor ProblemFolder::lock() const {
  Descriptor folder(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  flock(folder.number(), LOCK_EX);
  return folder;
}

std::optional<EarlierProblem> ProblemFolder::problem(const std::string& name) const {
  EarlierProblem earlier{{name}};
  const fs::path file = path_ / earlier.names.file();
  const fs::path history = path_ / earlier.names.data_folder() / history_file;
  if (!is_there(file)) return std::nullopt;
  earlier.is_unfinished = is_there(path_ / earlier.names.unfinished_mark());
  try {
    earlier.text = read_text(file, most_record_bytes);
    const TomlNode root = parse_toml(earlier.text, file);
    std::vector<std::string> warnings;
    if (const TomlNode* table = root.find("capture")) {
      earlier.record = read_capture_table(*table, warnings);
    } else if (fs::exists(history)) {
      earlier.record = parse_history(read_file(history, most_record_bytes));
    }
  } catch (const std::runtime_error& error) {
    throw in_the_way(file, fmt::format("no size can be added to this file: {}", error.what()));
  }
  if (earlier.record.launches.empty()) throw in_the_way(file, "this file exists, and no capture wrote it");
  return earlier;
}

std::vector<EarlierProblem> ProblemFolder::problems() const {
  std::set<std::string> names;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, no_folder)) {
    if (entry.path().extension() == ".toml" && entry.is_regular_file()) names.insert(entry.path().stem());
  }
  std::vector<EarlierProblem> found;
  for (const std::string& name : names) {
    try {
      if (std::optional<EarlierProblem> earlier = problem(name)) found.push_back(std::move(*earlier));
    } catch (const InputError&) {
      continue;
    }
  }
  return found;
}

bool ProblemFolder::is_free(const ProblemNames& names) const {
  return !is_there(path_ / names.file()) && !is_there(path_ / names.source_folder()) &&
         !is_there(path_ / names.data_folder());
}

bool ProblemFolder::is_unedited(const EarlierProblem& problem) const {
  try {
    return is_as_written(problem.text, problem.record.entries_as_written) &&
           has_code_as_captured(read_problem_file(path_ / problem.names.file()));
  } catch (const InputError&) {
    return false;
  }
}

std::set<fs::path> ProblemFolder::files_of(const EarlierProblem& problem) const {
  const ProblemNames& names = problem.names;
  std::set<fs::path> files = {names.file(), names.unfinished_mark()};
  if (problem.record.structure.empty()) files.insert(names.data_folder() / history_file);
  for (const OriginalFile& file : problem.record.files) {
    if (lies_in(file.copy, names.source_folder())) files.insert(fs::path(file.copy).lexically_normal());
  }
  const CapturedSizes sizes = sizes_of(problem.record);
  for (std::size_t place = 0; place < sizes.captures.size(); ++place) {
    for (const auto& [key, value] : sizes.captures[place]) {
      constexpr std::string_view count_of = "count ";
      if (!key.starts_with(count_of) || key.find('/') != std::string::npos) continue;
      const fs::path folder = names.data_folder() / sizes.folder_name(place);
      const std::string buffer = key.substr(count_of.size());
      files.insert({folder / ProblemNames::data_file(buffer), folder / ProblemNames::expected_file(buffer)});
    }
  }
  return files;
}

void ProblemFolder::install(const fs::path& staged, const ProblemNames& names, const std::set<fs::path>& ours,
                            bool overwrite) const {
  std::vector<fs::path> files = files_below(staged);
  for (const fs::path& file : files) {
    const bool is_the_users = is_there(path_ / file) && !ours.contains(file);
    if (is_the_users && !overwrite && !have_same_content(staged / file, path_ / file)) {
      throw in_the_way(path_ / file, "this file exists, and belongs to no captured problem here");
    }
  }
  for (const fs::path& file : files) fs::create_directories((path_ / file).parent_path());

  // Nothing below needs room on the disk.
  std::ranges::stable_partition(files, [&names](const fs::path& file) { return file != names.file(); });
  for (const fs::path& file : files) fs::rename(staged / file, path_ / file);
  for (const fs::path& file : ours) {
    if (std::ranges::count(files, file) > 0) continue;
    // A folder goes only once it is empty.
    std::error_code stays;
    fs::path removed = file;
    while (!removed.empty() && fs::remove(path_ / removed, stays)) removed = removed.parent_path();
  }
}

}  // namespace warpfit::capture
