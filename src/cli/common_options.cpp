#include "cli/common_options.hpp"

#include "cli/output.hpp"
#include "system/process.hpp"

namespace warpfit {
std::string usual_db() { return environment_variable("WARPFIT_DB").value_or("warpfit.db"); }

void declare_db(Options& options, std::string& path) {
  path = usual_db();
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
  Problem problem = named_problem(name_or_path);
  for (const std::string& warning : problem.warnings) notice(warning);
  return problem;
}

}  // namespace warpfit
