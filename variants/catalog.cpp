#include "variants/catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "problem_file/problem_file.hpp"
#include "variants/builtin_files.hpp"
#include "variants/family.hpp"

namespace warpfit {
namespace {

void load_builtin_source(const std::string& source, KernelSpec& kernel) {
  Program program = builtin_program(std::filesystem::path(source).lexically_relative("../variants"));
  kernel.source = std::move(program.source);
  kernel.headers = std::move(program.headers);
}

}  // namespace

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : builtin_files()) {
    if (file.name.starts_with("configs/")) names.push_back(std::filesystem::path(file.name).stem());
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::string_view> builtin_text(const std::string& name) {
  const auto file = std::ranges::find(builtin_files(), "configs/" + name + ".toml", &EmbeddedFile::name);
  if (file == builtin_files().end()) return std::nullopt;
  return file->text;
}

std::optional<Problem> builtin_problem(const std::string& name) {
  const std::optional<std::string_view> text = builtin_text(name);
  if (!text) return std::nullopt;
  Problem problem = parse_problem(*text, "configs/" + name + ".toml", load_builtin_source);
  problem.location = name;
  return problem;
}

}  // namespace warpfit
