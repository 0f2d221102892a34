// What an OpenCL program was built from. It is noted when the program is built, since files may change afterwards.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace warpfit::capture {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

struct OpenclBuild {
  struct Unit {
    std::string text;  // Empty for a binary.
    std::string options;
  };

  std::vector<Unit> units;
  bool is_linked = false;
  NamedTexts headers;  // Those that were given in memory.
  std::string folder;  // The working folder.

  // Of the text or binary, the options and the headers' contents. It stays the same when a project is moved.
  std::string digest;
  bool is_checked = false;  // False if the digest may have missed a file, or the build was not seen.
};

// `binary_digest` is for a program that has no text.
OpenclBuild compiled_build(OpenclBuild::Unit unit, NamedTexts headers, const std::string& binary_digest);
OpenclBuild linked_build(std::span<const OpenclBuild> parts, const std::string& options);

}  // namespace warpfit::capture
