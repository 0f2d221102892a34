// What a tuning session is asked to do, and the job that each part of it becomes on a device.
#pragma once

#include <string>
#include <vector>

#include "db/store.hpp"
#include "tune/measurement_setup.hpp"

namespace warpfit {

// One problem at one size.
struct Task {
  std::string word;  // The problem as the user named it.
  Problem problem;
  Size overrides;
  SpaceSpec narrowed;
};

struct TuneRequest {
  bool is_suite = false;  // The tasks are every built-in, since none was named.
  std::string db;
  SearchSettings search;
  MeasureOptions measure;
};

// Every mistake in the sizes, the `P=V` settings and the objective is found here, before anything runs. Among several
// problems, a size or a parameter applies to those that have it. The tasks have a word and a problem each.
std::vector<Task> plan_tasks(const std::vector<Task>& problems, const std::vector<Size>& sizes,
                             const std::vector<std::string>& settings, const Objective& objective);

// The part of the space that a task searches. Throws JobError if it is empty.
Space space_of(const Task& task, const Instance& instance);
// `workload` is null for a whole program. It also records the problem in the store, which makes older profiles stale.
Job begin_job(const Task& task, const Instance& instance, const Workload* workload, const Context& context,
              const SearchSettings& settings, Store& store);

}  // namespace warpfit
