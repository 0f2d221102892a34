// A first problem file for a kernel: what a compiler finds in its source, and a guess at the rest.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"
#include "frontend/compile_commands.hpp"

namespace warpfit {

struct DraftRequest {
  SourceFile source;   // Named by its absolute path.
  std::string folder;  // Where the problem file will be. Its paths are written relative to this.
  std::string kernel;  // A name, or a template instance. Empty means the first.
  BuildFlags build;
  std::vector<Parameter> parameters;  // Those that the user declared.
};

struct DraftLine {
  std::string text;
  std::string question;  // What the user must decide here; empty where the source settles it.
};

struct Draft {
  std::vector<DraftLine> lines;
  std::vector<std::string> notices;

  // TOML that loads as it is. Each question follows its line as a FILL IN comment.
  std::string text() const;
};

// Throws InputError where there is no such kernel, or it cannot be read.
Draft draft_problem(const DraftRequest& request);

}  // namespace warpfit
