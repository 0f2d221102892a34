#include "answers/overwriting.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "answers/names.hpp"
#include "core/text.hpp"
#include "source/sources.hpp"

namespace warpfit {
namespace {

[[noreturn]] void refuse_output(const std::string& output, const std::string& what) {
  throw InputError(fmt::format("-o {} is {}, which would be lost; give another name", output, what));
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

bool has_content(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing) && std::filesystem::file_size(path, missing) > 0;
}

std::string start_of(const std::string& path, std::size_t length) {
  std::string start(length, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start;
}

// A kernel or a program may well read the file that is exported for it.
bool is_earlier_export(const std::string& path) {
  constexpr std::size_t longest_comment_marker = 3;
  return start_of(path, longest_comment_marker + export_banner.size()).find(export_banner) != std::string::npos;
}

std::optional<Problem> problem_in(const std::string& word) {
  try {
    return named_problem(word);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<std::string> files_read_by(const Problem& problem) try {
  if (const auto* command = std::get_if<CommandSpec>(&problem.body)) return command->inputs;
  const auto* kernel = std::get_if<KernelSpec>(&problem.body);
  if (kernel == nullptr) return {};
  Program program;
  SourceTree(*kernel, problem.space).complete(program);
  std::vector<std::string> files = tracked_files(program);
  files.insert(files.end(), kernel->inputs.begin(), kernel->inputs.end());
  files.push_back(kernel->source.name);
  for (const BufferSpec& buffer : kernel->buffers) {
    for (const std::optional<Fill>& fill : {buffer.fill, buffer.expected}) {
      if (fill && std::holds_alternative<FileFill>(*fill)) files.push_back(std::get<FileFill>(*fill).path);
    }
  }
  return files;
} catch (const InputError&) {
  return {};  // Its includes cannot be followed on this machine.
}

}  // namespace

void refuse_to_overwrite_store(const std::string& output, const std::string& db) {
  if (is_same_file(output, db)) refuse_output(output, "the store itself");
  if (holds_trials(output)) refuse_output(output, "a store with trials");
}

void refuse_to_overwrite_problem(const std::string& output, const Store& store, const std::vector<std::string>& words) {
  if (!has_content(output) || is_earlier_export(output)) return;
  // No format is TOML, so such a file cannot be an earlier export.
  if (lower_case(output).ends_with(".toml") && problem_in(output)) refuse_output(output, "a problem's file");
  std::vector<std::string> locations = words;
  for (const ProblemRecord& record : store.problems()) locations.push_back(record.location);
  for (const std::string& location : locations) {
    if (is_same_file(output, location)) refuse_output(output, "the problem's file");
    const std::optional<Problem> problem = problem_in(location);
    if (!problem) continue;
    for (const std::string& file : files_read_by(*problem)) {
      if (is_same_file(output, file)) refuse_output(output, "a source or an input of " + problem->name);
    }
  }
}

void refuse_to_overwrite_with_page(const std::string& output) {
  if (!has_content(output)) return;
  constexpr std::string_view opening = "<!doctype html";
  if (lower_case(start_of(output, opening.size())) != opening) refuse_output(output, "a file that is no web page");
}

}  // namespace warpfit
