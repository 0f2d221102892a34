// What a `tune` command line asks for, and the ways of carrying it out.
#pragma once

#include <string>
#include <vector>

#include "cli/measurement_setup.hpp"
#include "cli/tune_report.hpp"
#include "tune/cluster_link.hpp"

namespace warpfit {

// One problem at one size.
struct Task {
  std::string word;  // The problem as the user named it.
  Problem problem;
  Size overrides;
  SpaceSpec narrowed;
};

struct TuneRequest {
  std::vector<std::string> problems;
  std::vector<std::string> sizes;
  std::vector<std::string> settings;
  std::string db;
  SearchSettings search;
  MeasureOptions measure;
};

// Every mistake in the problems, --size, --set and --objective is found here, before anything runs. Among several
// problems, a size or a parameter applies to those that have it.
std::vector<Task> plan_tasks(const TuneRequest& request);

// These add a report as each run ends. They return false if a task failed and the others went on.
bool tune_on_devices(const TuneRequest& request, std::vector<TuneReport>& reports);
bool tune_on_cluster(const TuneRequest& request, ClusterLink& link, std::vector<TuneReport>& reports);

struct ReplayRequest {
  std::string path;
  std::string problem;
  std::string device;
  std::size_t batch = 1;
};
void tune_on_recording(const TuneRequest& request, const ReplayRequest& replay, std::vector<TuneReport>& reports);

// Fills the compile cache for `arch`, or for the chosen device where that is empty. Returns the exit status.
int compile_only(const TuneRequest& request, const std::string& arch, const std::string& format);

}  // namespace warpfit
