// The folder that the injected libraries write to, as warpfit sees it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/records.hpp"
#include "system/child.hpp"

namespace warpfit::capture {

// A hidden folder inside `parent`, so that what is captured can be moved into place without a copy. It is removed
// with this object, and so are the folders above it that had to be made, if nothing else was put there.
class SpoolFolder {
 public:
  explicit SpoolFolder(const std::filesystem::path& parent);
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path launch_file(const std::string& name) const;
  // Nothing until the file has been written.
  std::optional<LaunchFacts> facts_in(const char* name) const;

  // Over all processes and by falling time, named as the source names them.
  std::vector<KernelUse> kernels() const;
  std::vector<std::string> loaded_objects() const;

 private:
  std::vector<std::filesystem::path> made_;  // From the innermost outward.
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace warpfit::capture
