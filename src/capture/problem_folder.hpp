// A folder of captured problems. Each has NAME.toml, its code in NAME.source, and a folder in NAME.data for each size.
// Only files that a problem's record lists are ever replaced or removed.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture/captured_problem.hpp"
#include "system/child.hpp"

namespace warpfit::capture {

// A problem that an earlier capture wrote.
struct EarlierProblem {
  ProblemNames names;
  std::string text;
  CaptureRecord record;
  bool is_unfinished = false;
};

class ProblemFolder {
 public:
  explicit ProblemFolder(const std::filesystem::path& path) : as_named_(path), path_(std::filesystem::absolute(path)) {}

  const std::filesystem::path& path() const { return path_; }
  // As the user named it, for messages.
  const std::filesystem::path& as_named() const { return as_named_; }
  // Under mpirun each rank may have a warpfit of its own. The folder is ours until the descriptor closes.
  Descriptor lock() const;

  // Nothing if there is no such file. Throws InputError if there is one that no capture wrote, or that is damaged.
  std::optional<EarlierProblem> problem(const std::string& name) const;
  // By name, without those that cannot be read.
  std::vector<EarlierProblem> problems() const;
  // Whether nothing is there under any of a problem's three names.
  bool is_free(const ProblemNames& names) const;
  // Whether its file and its copies of the source are as capture left them.
  bool is_unedited(const EarlierProblem& problem) const;

  // What that capture wrote beside the problem file, relative to this folder.
  std::set<std::filesystem::path> files_of(const EarlierProblem& problem) const;
  // Moves every file below `staged` to the same place here, the problem file last. Those of `ours` are replaced, or
  // removed if nothing takes their place. Throws InputError, before it changes anything, if any other file is in the
  // way and `overwrite` is false.
  void install(const std::filesystem::path& staged, const ProblemNames& names,
               const std::set<std::filesystem::path>& ours, bool overwrite) const;

 private:
  std::filesystem::path as_named_;
  std::filesystem::path path_;
};

// An InputError about the file that names the two ways out.
InputError in_the_way(const std::filesystem::path& file, const std::string& reason);

}  // namespace warpfit::capture
