// The user's own files behind a problem's source, which for a captured problem is only a copy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "source/edits.hpp"

namespace warpfit::patch {

class OwnFiles {
 public:
  // `program` is one of the problem's, unedited.
  OwnFiles(const KernelSpec& kernel, const Program& program);

  // The same bytes in the user's own file, counted with any byte-order mark. Nothing if no file of theirs has them.
  std::optional<SourceSpan> locate(const SourceSpan& span) const;
  // "file:line" in the user's own file, or else in the copy.
  std::string describe(const Place& place) const;

  // A file under the working folder that the kernel's compiler does not read, and that names this constant. It could
  // include the same header, or give the macro a value of its own.
  std::optional<std::string> other_file_naming(const std::string& name) const;

 private:
  const KernelSpec& kernel_;
  std::vector<SourceFile> files_;
};

// From the working folder. Nothing for a file outside it.
std::optional<std::string> path_below_working_folder(const std::string& path);

}  // namespace warpfit::patch
