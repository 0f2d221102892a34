#include "variants/family.hpp"

#include <algorithm>

#include "source/sources.hpp"
#include "variants/builtin_files.hpp"

namespace warpfit {
namespace {

std::optional<SourceFile> kernel_file(const std::string& name) {
  const auto file = std::ranges::find(builtin_files(), "variants/" + name, &EmbeddedFile::name);
  if (file == builtin_files().end()) return std::nullopt;
  return SourceFile{name, std::string(file->text)};
}

void add_headers(const std::string& code, std::vector<SourceFile>& headers) {
  for (const std::string& name : included_names(code)) {
    const std::optional<SourceFile> header = kernel_file(name);
    if (!header || std::ranges::count(headers, name, &SourceFile::name) > 0) continue;
    headers.push_back(*header);
    add_headers(header->text, headers);
  }
}

}  // namespace

Program builtin_program(const std::string& source) {
  std::optional<SourceFile> file = kernel_file(source);
  if (!file) throw InputError("there is no built-in kernel file " + source);
  Program program{.source = std::move(*file)};
  add_headers(program.source.text, program.headers);
  return program;
}

}  // namespace warpfit
