// The folder of a captured problem: NAME.toml, the code in NAME.source, and a folder in NAME.data for each size.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "capture/captured_sizes.hpp"

namespace warpfit::capture {

// What earlier captures left in NAME.data, so that another size can be added.
struct CaptureHistory {
  std::string structure;                       // Their structure_hash().
  std::vector<std::string> parameter_options;  // As --parameter gave them.
  CapturedSizes sizes;
  std::vector<std::string> pieces;  // The problem file, as it was last written.
  std::string source_hash;          // Of the copied code, as it was written.
};

// Throws JobError for damaged input.
CaptureHistory parse_history(std::string_view bytes);

struct WrittenProblem {
  std::string path;
  std::string size;  // As --size takes it.
  bool is_default_size = true;
  std::vector<std::string> notices;
};

class ProblemFolder {
 public:
  // With `replace`, an earlier problem of this name is thrown away. Without it, one that no capture wrote is refused.
  ProblemFolder(std::filesystem::path folder, std::string name, bool replace);

  // The --parameter options of the earlier captures.
  std::vector<std::string> earlier_parameters() const;

  // Everything is written inside `staging` first, which must be on the same file system, and then moved into place.
  // Throws InputError if the launch cannot be a size of the problem that is there.
  WrittenProblem add(const LaunchFacts& facts, const KernelSource& source, CapturedLaunch launch,
                     const std::vector<std::string>& parameter_options, const std::filesystem::path& staging) const;

 private:
  std::filesystem::path problem_file() const { return folder_ / (name_ + ".toml"); }
  CaptureHistory history() const;
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path folder_;
  std::string name_;
  bool replace_;
};

}  // namespace warpfit::capture
