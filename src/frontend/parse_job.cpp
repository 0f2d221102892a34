#include "frontend/parse_job.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.hpp"
#include "device/prelude.hpp"
#include "system/process.hpp"

namespace warpfit::frontend {
namespace {

std::string find_toolkit_include(VendorHeaders vendor) {
  namespace fs = std::filesystem;
  const bool hip = vendor == VendorHeaders::hip;
  std::vector<fs::path> roots;
  for (const char* variable : hip ? std::vector{"ROCM_PATH", "HIP_PATH"}
                                  : std::vector{"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"}) {
    if (const auto root = environment_variable(variable)) roots.emplace_back(*root);
  }
  std::error_code ignored;
  if (const auto compiler = find_program(hip ? "hipcc" : "nvcc")) {
    roots.push_back(fs::canonical(*compiler, ignored).parent_path().parent_path());
  }
  roots.insert(roots.end(), {hip ? "/opt/rocm" : "/usr/local/cuda", "/opt/cuda", "/usr"});
  for (const fs::path& root : roots) {
    for (const char* folder : {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"}) {
      if (fs::exists(root / folder / (hip ? "hip/hip_runtime.h" : "crt/host_defines.h"), ignored)) return root / folder;
    }
  }
  return "";
}

// Macros go into the text, since on the command line -DT=4 would also reach the vendor's headers and break them.
std::string take_options(const std::vector<std::string>& options, std::vector<std::string>& arguments) {
  std::string macros;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string_view option = trim(options[i]);
    std::string value;
    const auto is = [&](std::string_view name, std::string_view long_name) {
      const std::string_view spelling = option.starts_with(long_name) ? long_name : name;
      if (!option.starts_with(spelling)) return false;
      value = trim(option.substr(spelling.size()));
      if (value.starts_with('=')) value.erase(0, 1);
      if (value.empty() && i + 1 < options.size()) value = options[++i];
      return true;
    };
    if (is("-D", "--define-macro")) {
      const std::size_t equals = value.find('=');
      macros += fmt::format("#define {} {}\n", value.substr(0, equals),
                            equals == std::string::npos ? "1" : value.substr(equals + 1));
    } else if (is("-U", "--undefine-macro")) {
      macros += fmt::format("#undef {}\n", value);
    } else if (is("-I", "--include-path") || is("-isystem", "--system-include")) {
      arguments.push_back("-I" + value);
    } else if (is("-include", "--pre-include")) {
      macros += fmt::format("#include \"{}\"\n", value);
    } else if (is("-std", "--std")) {
      arguments.push_back("-std=" + value);
    } else if (option.starts_with("-cl-std=")) {
      arguments.emplace_back(option);
    }
  }
  return macros;
}

}  // namespace

ParseJob make_parse_job(const Program& program, const DeclarationRequest& request) {
  ParseJob job{.language = program.language,
               .vendor = request.vendor,
               .headers = program.headers,
               .types = request.types,
               .kernels = program.kernels,
               .symbols = program.symbols,
               .used_variables = request.used_variables};
  if (program.language == Language::cuda) job.toolkit_include = find_toolkit_include(request.vendor);
  for (const std::string& folder : include_folders(program)) job.arguments.push_back("-I" + folder);
  job.source = {program.source.name, take_options(program.options, job.arguments) + full_text(program)};
  for (const auto& define : program.defines) job.define_names.push_back(define.first);
  return job;
}

}  // namespace warpfit::frontend

namespace warpfit {

SurveyedSource survey_source(const Program& program, VendorHeaders vendor) {
  frontend::ParseJob job = frontend::make_parse_job(program, {.used_variables = true, .vendor = vendor});
  job.survey = true;
  frontend::ParseResult result = frontend::run_parse_job(job);
  return {std::move(result.survey), std::move(result.declarations)};
}

}  // namespace warpfit
