// Finds the configuration during which a program died, with no signal handler. While a step runs, a small locked file
// beside the store names its configuration. A later job that finds such a file unlocked knows that the step never
// ended.
#pragma once

#include <string>
#include <vector>

#include "system/child.hpp"

namespace warpfit::online {

// Where the folder cannot be written, deaths go unnoticed and nothing else changes.
class StepMarker {
 public:
  // `search` is a hash that tells this search from others in the same store.
  StepMarker(const std::string& store_path, std::string search);
  StepMarker(const StepMarker&) = delete;
  StepMarker& operator=(const StepMarker&) = delete;
  // In mid-step, it leaves its file as a death does.
  ~StepMarker();

  // The keys of the configurations that earlier jobs of this search died in, and that are to be held at fault.
  std::vector<std::string> deaths();
  // Removes the evidence of those deaths, once they are in the store.
  void forget_deaths();

  // A configuration that `has_worked` is held at fault only for a second death, since jobs also die of other causes.
  void begin_step(const std::string& key, bool has_worked);
  void end_step();
  // No later death counts. It is safe in a signal handler.
  void disarm() const;

 private:
  std::string folder_;
  std::string search_;
  std::string path_;
  Descriptor file_;
  bool in_step_ = false;
  std::vector<std::string> evidence_;
};

}  // namespace warpfit::online
