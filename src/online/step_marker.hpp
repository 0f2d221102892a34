// Finds the configuration during which a program died, with no signal handler. While a step runs, a small locked file
// beside the store names its configuration. A later job that finds such a file unlocked knows that the step never
// ended.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "online/incidents.hpp"
#include "system/child.hpp"

namespace warpfit::online {

// Where the folder cannot be written, deaths go unnoticed and nothing else changes.
class StepMarker {
 public:
  // `search` is a hash that tells this search from others in the same store.
  StepMarker(const std::string& store_path, const std::string& search);
  StepMarker(const StepMarker&) = delete;
  StepMarker& operator=(const StepMarker&) = delete;
  // With a mark set, it leaves its file as a death does.
  ~StepMarker();

  // What earlier jobs of this search left, by configuration.
  const std::map<Point, std::vector<Incident>>& earlier() const { return earlier_; }
  // Removes that evidence, once it is in the store or has proved unfounded.
  void forget(const Point& point);
  void forget_all();

  // What a later job is to find, should this one end before clear().
  void mark(const Incident& incident);
  void clear();
  // No later death counts. It is safe in a signal handler.
  void disarm() const;

 private:
  struct ExitRule;

  void read_earlier(const std::string& search);
  void excuse_clean_exit(bool is_excused);

  std::string folder_;
  std::string path_;
  Descriptor file_;
  bool is_marked_ = false;
  std::shared_ptr<ExitRule> exit_rule_;
  std::map<Point, std::vector<Incident>> earlier_;
  std::multimap<Point, std::string> earlier_files_;
};

}  // namespace warpfit::online
