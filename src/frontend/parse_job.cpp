#include "frontend/parse_job.hpp"

#include "device/compiler_options.hpp"
#include "device/toolkit.hpp"
#include "source/prelude.hpp"

namespace warpfit::frontend {
namespace {

std::string find_toolkit_include(VendorHeaders vendor) {
  const auto folder = vendor == VendorHeaders::hip ? rocm_toolkit().include_folder_with("hip/hip_runtime.h")
                                                   : cuda_toolkit().include_folder_with("crt/host_defines.h");
  return folder.value_or("");
}

}  // namespace

std::map<std::string, std::string> given_macros(const Program& program) {
  std::map<std::string, std::string> macros;
  for (const CompilerOptions::Macro& macro : CompilerOptions::of(program).macros)
    macros[macro.name] = macro.value.value_or(std::string(undefined_macro));
  for (const auto& [name, value] : program.defines) macros[name] = value;
  return macros;
}

ParseJob make_parse_job(const Program& program, const DeclarationRequest& request) {
  ParseJob job{.language = program.language,
               .vendor = request.vendor,
               .headers = program.headers,
               .types = request.types,
               .kernels = program.kernels,
               .symbols = program.symbols,
               .used_variables = request.used_variables,
               .compiler_macros = program.compiler_macros,
               .other_users = request.other_users};
  if (program.language == Language::cuda) job.toolkit_include = find_toolkit_include(request.vendor);
  for (const std::string& folder : include_folders(program)) job.arguments.push_back("-I" + folder);
  const CompilerOptions options = CompilerOptions::of(program);
  if (program.language == Language::cuda) job.arguments.push_back("-std=" + options.standard);
  for (const std::string& option : program.language == Language::opencl ? options.opencl : std::vector<std::string>()) {
    if (option.starts_with("-cl-std=") || option == "-cl-fast-relaxed-math") job.arguments.push_back(option);
  }
  // Macros go into the text, since on the command line -DT=4 would also reach the vendor's headers and break them.
  job.source.name = program.source.name;
  for (const CompilerOptions::Macro& macro : options.macros) job.source.text += macro.directive() + "\n";
  MappedText full = mapped_full_text(program);
  for (CopiedLine& line : full.lines) line.in_full_text += job.source.text.size();
  job.copied_lines = std::move(full.lines);
  job.source.text += full.text;
  for (const auto& macro : given_macros(program)) job.define_names.push_back(macro.first);
  return job;
}

}  // namespace warpfit::frontend
