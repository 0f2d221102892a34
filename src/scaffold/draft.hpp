// A first problem for a kernel. Its source suggests a launch, and trial runs settle it.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"
#include "frontend/compile_commands.hpp"
#include "measure/worker_settings.hpp"
#include "problem_file/problem_writer.hpp"

namespace warpfit {

struct DraftRequest {
  SourceFile source;     // Named by its absolute path.
  std::string location;  // The absolute path that the problem file will have.
  std::string kernel;    // A name, or a template instance. Empty means the first.
  BuildFlags build;
  std::vector<Parameter> parameters;  // Those that the user asked for.
};

struct Draft {
  Problem problem;  // With its guesses, and with the reason if its launch could not be confirmed.
  ProblemComments comments;
  std::vector<std::string> notices;
};

// Throws InputError where there is no such kernel or it cannot be read, and JobError where this machine lacks libclang
// or a device to run it on.
Draft draft_problem(const DraftRequest& request, const WorkerSettings& worker);

}  // namespace warpfit
