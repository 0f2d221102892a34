// What differs between a problem of kernels, a built-in family and a whole program. Everything else asks here.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workload/workload.hpp"

namespace warpfit {

class ProblemKind {
 public:
  virtual ~ProblemKind() = default;

  // Throws InputError, with the reason, for a file that declares only a space.
  virtual void require_runnable() const {}
  // Of everything in the problem, but its space and the data files of single sizes, that could change a trial.
  virtual std::string source_fingerprint() const = 0;
  // Of the files that only this size reads; empty if there are none.
  virtual std::string data_fingerprint(const Size& /*size*/) const { return ""; }
  // The size as the store knows it.
  virtual Size stored_size(const Size& size) const { return size; }
  // What a run reports beside its time, before the file's own metrics.
  virtual std::vector<std::string> counters() const { return {}; }

  // The language of its kernels; none for a whole program, which chooses its own device.
  virtual std::optional<Language> language() const { return Language::cuda; }
  // Throws InputError for what has no kernels, or cannot run as written.
  virtual std::unique_ptr<Workload> make_workload(const Instance& instance) const = 0;
  // For a whole program, which is run instead of being given a workload; otherwise null.
  virtual const CommandSpec* command() const { return nullptr; }
  // Whether its launches are made by warpfit's own host code. The words of its sizes are then keywords or files.
  virtual bool has_host_code() const { return false; }
};

// `problem` outlives the result.
std::unique_ptr<ProblemKind> kind_of(const Problem& problem);

// What a problem's record stores, and what a trial at one size does: "<source>", or "<source>+<data>".
std::string fingerprint(const Problem& problem);
std::string fingerprint(const Problem& problem, const Size& size);
Size stored_size(const Problem& problem, const Size& size);
// All that a trial reports beside its time.
std::vector<std::string> metric_names(const Problem& problem);
std::unique_ptr<Workload> make_workload(const Instance& instance);

}  // namespace warpfit
