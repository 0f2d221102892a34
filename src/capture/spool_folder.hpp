// The folder that the injected libraries write to, as warpfit sees it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/kernel_use.hpp"
#include "capture/records.hpp"
#include "system/child.hpp"

namespace warpfit::capture {

// Where one wanted launch is saved. protocol.hpp names its files.
class LaunchFolder {
 public:
  explicit LaunchFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path file(const std::string& name) const { return path_ / name; }

  // Whether any process got as far as this launch.
  bool was_reached() const;
  // What a CUDA or HIP program is waiting to be told about. Nothing once it has been answered or called off.
  std::optional<LaunchFacts> open_question() const;
  void answer(const Records& records) const;
  // Lets the program go on without saving this launch, even on a full disk.
  void call_off() const;
  // Nothing until the launch has been saved whole, or refused.
  std::optional<LaunchFacts> facts() const;

 private:
  std::optional<LaunchFacts> facts_in(const char* name) const;

  std::filesystem::path path_;
};

// A hidden folder inside `parent`, so that what is captured can be moved into place without a copy, and so that every
// node of a job can see it. It is removed with this object, and so are the folders above it that had to be made, if
// nothing else was put there.
class SpoolFolder {
 public:
  explicit SpoolFolder(const std::filesystem::path& parent);
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder();

  const std::filesystem::path& path() const { return path_; }
  // For RecordingRequest::launches[index].
  LaunchFolder launch(std::size_t index) const;

  // By falling time.
  std::vector<KernelUse> kernels() const;
  // By name. Every kernel that was launched is here.
  std::vector<KernelSubstitutions> substitutions() const;
  // The programs and libraries that were loaded.
  std::vector<std::string> loaded_objects() const;

 private:
  std::vector<std::filesystem::path> made_;  // From the innermost outward.
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace warpfit::capture
