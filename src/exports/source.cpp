// The kernel with its parameters fixed and its launch shape, as one file for nvcc, hipcc or an OpenCL compiler.
#include <fmt/core.h>

#include <filesystem>

#include "core/delivery.hpp"
#include "core/text.hpp"
#include "exports/cxx.hpp"
#include "exports/exported_instance.hpp"
#include "exports/provenance.hpp"
#include "exports/writers.hpp"
#include "problems/problem_kind.hpp"
#include "source/inline_headers.hpp"
#include "source/prelude.hpp"

namespace warpfit {
namespace {

Plan plan_of(const Problem& problem, const Selection& selection) {
  if (kind_of(problem)->command() != nullptr) {
    throw InputError(problem.name + " is a whole program, which has no kernel to export; try --as ini or --as env");
  }
  const Instance instance = instance_of(problem, selection);
  Configuration config = instance.defaults;
  for (const std::string& name : config.names()) {
    if (const Value* tuned = selection.answer.config.find(name)) config.set(name, *tuned);
  }
  return make_workload(instance)->plan(config);
}

std::string braced(const Dimensions& dimensions) {
  return fmt::format("{{{}, {}, {}}}", dimensions[0], dimensions[1], dimensions[2]);
}

// These precede the macros, which could have any name.
std::string launch_constants(const std::string& problem, const Plan& plan) {
  std::string text =
      "struct Launch {\n  const char* kernel;\n  unsigned grid[3], block[3];\n  unsigned shared_bytes;  // "
      "Dynamic.\n};\n"
      "[[maybe_unused]] constexpr Launch launches[] = {\n";
  for (const PlannedLaunch& launch : plan.launches) {
    text += fmt::format("    {{{}, {}, {}, {}}},\n", cxx::string_literal(launch.kernel), braced(launch.shape.grid),
                        braced(launch.shape.block), launch.shape.shared_bytes);
  }
  return "\n#if defined(__HIP__)\n#include <hip/hip_runtime.h>\n#endif\n" +
         cxx::in_tuned_namespace(Scope(cxx::name_rules()).add(problem), text + "};\n");
}

std::string program_text(const Program& program) {
  std::vector<std::string> options = program.options;
  const std::filesystem::path home = std::filesystem::path(program.source.name).parent_path();
  for (const std::string& folder : program.include_dirs) {
    if (folder != home) options.push_back("-I" + folder);
  }
  std::string text = options.empty() ? "" : comment("//", "Compile with " + join(options, " "));
  text += full_text(with_headers_inlined(program), LineMarks::omit);
  std::string instances;
  for (const std::string& kernel : program.kernels) {
    if (kernel.ends_with('>')) instances += fmt::format("    (const void*)&{},\n", kernel);
  }
  if (instances.empty()) return text;
  return text + "// A template is compiled only if something names it.\n" +
         "__attribute__((used)) static const void* const warpfit_kernels[] = {\n" + instances + "};\n";
}

void refuse_to_overwrite(const Program& program, const std::string& output) {
  if (std::error_code missing; std::filesystem::equivalent(program.source.name, output, missing)) {
    throw InputError("-o " + output + " is the kernel's own source, which would be lost");
  }
}

}  // namespace

std::string write_source(const Export& what) {
  if (what.problems.size() > 1) throw InputError("--as source holds one problem, so name it");
  if (!what.problems.front().renames.empty())
    throw InputError("--as source keeps the names that the kernel uses, so --rename has no place");
  const ExportedProblem& exported = what.problems.front();
  Selection selection = only_selection(exported, "source");
  selection.answer.config = with_no_argument_fixed(exported.lookup->record(), selection.answer.config);
  const Problem problem = exported.load();
  const Plan plan = plan_of(problem, selection);

  std::string text = banner("//") + provenance("//", exported, selection);
  text += comment("//", "Configuration: " + selection.answer.config.text(", "));
  for (const PlannedLaunch& launch : plan.launches) {
    text += comment("//", fmt::format("Launch {} with grid {}, block {} and {} bytes of dynamic shared memory{}",
                                      launch.kernel, braced(launch.shape.grid), braced(launch.shape.block),
                                      launch.shape.shared_bytes, launch.shape.cooperative ? ", cooperatively" : ""));
  }
  if (kind_of(problem)->has_host_code()) {
    text += comment("//", "Host code decides how often each is launched; each shape is its largest at this size.");
  }
  const auto* kernel = std::get_if<KernelSpec>(&problem.body);
  if (kernel != nullptr &&
      std::ranges::any_of(kernel->launches, [](const auto& one) { return one.loop.has_value(); })) {
    text +=
        comment("//", "A `for` loop repeats launches. Each grid is its largest; the problem file gives every turn's.");
  }
  if (plan.programs.front().language == Language::cuda) text += launch_constants(problem.name, plan);

  for (const Program& program : plan.programs) refuse_to_overwrite(program, what.output);
  if (plan.programs.size() == 1) return text + "\n" + program_text(plan.programs.front());
  // Each program has macros of its own, so they cannot share a translation unit.
  text += fmt::format("\n// Compile this file {0} times, with -DWARPFIT_PROGRAM=0 and up.\n", plan.programs.size());
  text += "#ifndef WARPFIT_PROGRAM\n#define WARPFIT_PROGRAM 0\n#endif\n";
  for (std::size_t i = 0; i < plan.programs.size(); ++i) {
    text += fmt::format("\n#if WARPFIT_PROGRAM == {}\n{}#endif\n", i, program_text(plan.programs[i]));
  }
  return text;
}

}  // namespace warpfit
