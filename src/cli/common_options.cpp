#include "cli/common_options.hpp"

#include <filesystem>

#include "cli/output.hpp"
#include "core/text.hpp"
#include "formats/t1.hpp"
#include "problem_file/problem_file.hpp"
#include "system/process.hpp"
#include "variants/catalog.hpp"

namespace warpfit {
namespace {

Problem read_problem(const std::string& name_or_path) {
  if (std::optional<Problem> builtin = builtin_problem(lower_case(name_or_path))) return std::move(*builtin);
  const std::filesystem::path path = name_or_path;
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json") return read_t1(name_or_path);
  if (extension == ".cu" || extension == ".hip" || extension == ".cl") {
    throw InputError({name_or_path}, "this is a kernel, not a problem file; `warpfit init " +
                                         shell_quote(name_or_path) + "` writes one");
  }
  std::error_code unreadable;
  if (!extension.empty() || path.has_parent_path() || std::filesystem::is_regular_file(path, unreadable)) {
    return read_problem_file(name_or_path);
  }
  if (std::filesystem::exists(name_or_path + ".toml", unreadable)) return read_problem_file(name_or_path + ".toml");
  throw InputError(unknown_name("problem", name_or_path, builtin_names()));
}

}  // namespace

void declare_db(Options& options, std::string& path) {
  path = environment_variable("WARPFIT_DB").value_or("warpfit.db");
  options.text("--db", "PATH", path, "The store. Default: WARPFIT_DB, else ./warpfit.db");
}

void declare_format(Options& options, std::string& format) {
  format = "table";
  options.choice("--format", format, {"table", "json", "csv"}, "How results are printed");
}

void declare_sizes(Options& options, std::vector<std::string>& sizes) {
  options.list("--size", "K=V,...", sizes, "Override the problem's sizes. Repeat it for several");
}

void declare_settings(Options& options, std::vector<std::string>& settings) {
  options.list("--set", "P=V[,V...]", settings, "Pin or narrow a parameter. Repeatable");
}

std::vector<Size> parse_sizes(const std::vector<std::string>& sizes) {
  std::vector<Size> parsed;
  for (const std::string& text : sizes) {
    try {
      parsed.push_back(NamedValues::parse(text));
    } catch (const InputError& error) {
      throw InputError(std::string("--size: ") + error.what());
    }
  }
  if (parsed.empty()) parsed.emplace_back();
  return parsed;
}

Problem load_problem(const std::string& name_or_path) {
  Problem problem = read_problem(name_or_path);
  for (const std::string& warning : problem.warnings) notice(warning);
  return problem;
}

std::string problem_name(const std::string& name_or_path) {
  const std::string lowered = lower_case(name_or_path);
  std::error_code unreadable;
  const bool is_file =
      (lowered.ends_with(".toml") || lowered.ends_with(".json")) && std::filesystem::exists(name_or_path, unreadable);
  return is_file ? read_problem(name_or_path).name : name_or_path;
}

}  // namespace warpfit
