#include "workload/kernel_programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "data/known_types.hpp"
#include "device/compiler_options.hpp"
#include "frontend/survey.hpp"
#include "source/compiler_macros.hpp"
#include "source/kernel_tuner_macros.hpp"
#include "source/layout_checks.hpp"
#include "source/placeholders.hpp"
#include "source/ptx/edits.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_changes.hpp"

namespace warpfit {
namespace {

std::string with_values(std::string text, const NamedValues& macros) {
  for (const auto& [name, value] : macros) {
    const std::string replacement = value.text();
    for (auto at = find_word(text, name, 0); at != std::string::npos;
         at = find_word(text, name, at + replacement.size())) {
      text.replace(at, name.size(), replacement);
    }
  }
  return text;
}

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// The built-ins take only plain numbers, and their tests check their arguments.
bool is_built_in_source(const KernelSpec& kernel) { return !std::filesystem::path(kernel.source.name).is_absolute(); }

// A source that names none of its compiler's macros is read alike for every compiler, and so is read only once.
std::vector<std::string> macros_that_matter(const Instance& instance, const SourceTree& sources) {
  std::vector<std::string> macros = compiler_macros(instance.device, instance.compiler);
  // An OpenCL device's macros also say which extensions it lacks, so they count only as a whole.
  if (instance.device.identity.backend == "opencl") return macros;
  std::erase_if(macros, [&sources](const std::string& option) {
    return !sources.mentions(CompilerOptions::parse({option}, "").macros.at(0).name);
  });
  return macros;
}

const KernelDefinition& definition_of(const Declarations& declarations, const std::string& kernel, const Place& place) {
  const auto found = declarations.definitions.find(kernel);
  if (found != declarations.definitions.end()) return found->second;
  const auto error = declarations.errors.find(kernel);
  throw InputError(place,
                   fmt::format("this parameter edits the source, so libclang must be able to read {}: {}", kernel,
                               error != declarations.errors.end() ? error->second : declarations.unavailable));
}

bool has_value(const ConstantDefinition& constant, const Value& value) {
  return constant.is_literal ? Value(constant.value.value_or(0)) == value : constant.text == value.text();
}

}  // namespace

KernelPrograms::KernelPrograms(const Instance& instance)
    : spec_(std::get<KernelSpec>(instance.problem.body)),
      parameters_(instance.problem.space.parameters),
      constants_(constants_of(instance)),
      defaults_(instance.defaults),
      sources_(spec_, instance.problem.space),
      vendor_(instance.device.identity.backend == "hip" || spec_.source.name.ends_with(".hip") ? VendorHeaders::hip
                                                                                               : VendorHeaders::cuda),
      knows_compiler_(!instance.compiler.empty()),
      compiler_macros_(macros_that_matter(instance, sources_)),
      type_names_(source_type_names(spec_, constants_)) {
  for (const Parameter& parameter : parameters_) {
    const bool is_launch_only = spec_.macro_style == MacroStyle::plain && !sources_.may_use(parameter.name);
    if (is_launch_only || parameter.edits_source()) not_macros_.push_back(parameter.name);
    if (parameter.launch_bounds && spec_.language == Language::opencl)
      throw InputError(parameter.place, fmt::format("{} sets launch bounds, which OpenCL lacks", parameter.name));
    if (parameter.overrides && spec_.language == Language::ptx)
      throw InputError(parameter.place, fmt::format("{} overrides a constant, and PTX has none", parameter.name));
  }
  if (spec_.language == Language::cuda && !is_built_in_source(spec_)) choose_template_values();
}

// A value that is a template argument is no macro if a template has a parameter of its name, since the macro would
// wreck that template's declaration.
void KernelPrograms::choose_template_values() {
  std::string arguments;
  for (const auto* launches : {&spec_.launches, &spec_.reference}) {
    for (const LaunchSpec& launch : *launches)
      arguments += launch.kernel.substr(std::min(launch.kernel.find('<'), launch.kernel.size()));
  }
  for (const std::string& name : macros(defaults_).names()) {
    // Without its macro, `#if NAME > 2` would quietly be false.
    const bool may_be_left_out = mentions(arguments, name) && !sources_.tests_in_a_condition(name);
    if (may_be_left_out && !is_among(not_macros_, name)) withheld_.push_back(name);
  }
  if (withheld_.empty()) return;

  const Program without_them = with_every_kernel(unedited_program(spec_.launches, defaults_));
  const auto declarations = read(without_them, {.types = type_names_});
  if (!declarations->unavailable.empty()) return;
  for (const std::string& name : std::exchange(withheld_, {})) {
    if (declarations->template_parameters.contains(name)) not_macros_.push_back(name);
  }
}

NamedValues KernelPrograms::macros(const Configuration& config) const {
  NamedValues macros = config;
  const NamedValues values = constants_.with(config);
  for (const NamedExpression& define : spec_.defines) macros.set(define.name, define.expression.evaluate(values));
  return macros;
}

std::vector<std::string> KernelPrograms::kernel_names(const std::vector<LaunchSpec>& launches,
                                                      const Configuration& config) const {
  const NamedValues values = macros(config);
  std::vector<std::string> names;
  names.reserve(launches.size());
  for (const LaunchSpec& launch : launches) names.push_back(with_values(launch.kernel, values));
  return names;
}

Program KernelPrograms::unedited_program(const std::vector<LaunchSpec>& launches, const Configuration& config) const {
  Program program{.language = spec_.language,
                  .source = spec_.source,
                  .headers = spec_.headers,
                  .include_dirs = spec_.include_dirs,
                  .options = fill_placeholders(spec_.options, constants_.with(config))};
  if (const std::filesystem::path source = spec_.source.name; source.is_absolute()) {
    program.include_dirs.insert(program.include_dirs.begin(), source.parent_path());
  }
  for (const auto& [name, value] : macros(config)) {
    if (is_among(not_macros_, name)) continue;
    auto& defines = is_among(withheld_, name) ? program.withheld_defines : program.defines;
    // OpenCL C's preprocessor reads `true` as 0.
    defines.emplace_back(name, value.is_bool() ? std::to_string(value.as_int()) : value.text());
  }
  std::ranges::sort(program.defines);
  sources_.complete(program);
  if (spec_.macro_style == MacroStyle::kernel_tuner) apply_kernel_tuner_macros(program, config);
  for (std::string& kernel : kernel_names(launches, config)) {
    if (!is_among(program.kernels, kernel)) program.kernels.push_back(std::move(kernel));
  }
  for (const VariableSpec& variable : spec_.variables) program.symbols.push_back(variable.name);
  for (const BufferSpec& buffer : spec_.buffers) {
    if (!buffer.symbol.empty()) program.symbols.push_back(buffer.symbol);
  }
  return program;
}

Program KernelPrograms::program(const std::vector<LaunchSpec>& launches, const Configuration& config) const {
  Program program = unedited_program(launches, config);
  for (const auto& edits : {override_edits(program, config), change_edits(program, launches, config)})
    program.edits.insert(program.edits.end(), edits.begin(), edits.end());
  return program;
}

// The reference's kernels are asked about together with the others, so that the source is read once.
Program KernelPrograms::with_every_kernel(Program program) const {
  for (std::string& kernel : kernel_names(spec_.reference, defaults_)) {
    if (!is_among(program.kernels, kernel)) program.kernels.push_back(std::move(kernel));
  }
  return program;
}

std::shared_ptr<const Declarations> KernelPrograms::read(Program program, DeclarationRequest request) const {
  program.compiler_macros = compiler_macros_;
  request.vendor = vendor_;
  return read_declarations(program, request);
}

Survey KernelPrograms::survey(const Configuration& config) const {
  Program program = unedited_program(spec_.launches, config);
  std::ranges::move(override_edits(program, config), std::back_inserter(program.edits));
  program.compiler_macros = compiler_macros_;
  return survey_source(program, vendor_).survey;
}

std::shared_ptr<const Declarations> KernelPrograms::read_types(const Configuration& config) const {
  if (is_built_in_source(spec_)) return std::make_shared<Declarations>();
  Program program = with_every_kernel(unedited_program(spec_.launches, config));
  // Of all the edits, only another value for a constant can change a type.
  std::ranges::move(override_edits(program, config), std::back_inserter(program.edits));
  return read(std::move(program), {.types = type_names_});
}

// The places are those of the default configuration, but for the macros that choose between branches of the source. So
// most problems need one parse for all their configurations.
std::shared_ptr<const Declarations> KernelPrograms::read_definitions(const Program& program) const {
  Program asked = with_every_kernel(unedited_program(spec_.launches, defaults_));
  asked.edits.clear();
  const DeclarationRequest request{.types = type_names_, .used_variables = true};
  auto at_default = read(asked, request);
  if (at_default->tested_macros.empty()) return at_default;

  asked.options = program.options;
  for (auto& [name, value] : asked.defines) {
    const auto given = std::ranges::find(program.defines, name, &std::pair<std::string, std::string>::first);
    if (given != program.defines.end() && at_default->tested_macros.contains(name)) value = given->second;
  }
  return read(std::move(asked), request);
}

std::vector<SourceEdit> KernelPrograms::override_edits(const Program& program, const Configuration& config) const {
  if (std::ranges::none_of(parameters_, &Parameter::overrides)) return {};
  const auto declarations = read_definitions(program);
  const std::vector<std::string> kernels =
      with_every_kernel({.kernels = kernel_names(spec_.launches, defaults_)}).kernels;

  std::vector<SourceEdit> edits;
  for (const Parameter& parameter : parameters_) {
    if (!parameter.overrides) continue;
    const Value& value = config.at(parameter.name);
    bool is_defined = false;
    for (const std::string& kernel : kernels) {
      for (const auto* constant :
           definition_of(*declarations, kernel, parameter.place).definitions_of(parameter.name)) {
        is_defined = true;
        if (!has_value(*constant, value)) edits.push_back(override_edit(*constant, value));
      }
    }
    // Another configuration may take a branch that has no use for it.
    if (!is_defined && config == defaults_) {
      throw InputError(parameter.place,
                       fmt::format("{0} has `overrides = true`, but the kernel uses no #define, constant integer or "
                                   "enumerator called {0}",
                                   parameter.name));
    }
  }
  return edits;
}

std::vector<SourceEdit> KernelPrograms::change_edits(const Program& program, const std::vector<LaunchSpec>& launches,
                                                     const Configuration& config) const {
  const auto changing = std::ranges::find_if(parameters_, [&config](const Parameter& parameter) {
    return (parameter.launch_bounds || !parameter.fixes.empty()) && config.at(parameter.name).truthy();
  });
  if (changing == parameters_.end()) return {};

  // The instances of a template share its text, so the default's tell where to edit.
  const std::vector<std::string> instances = kernel_names(launches, defaults_);
  const auto declarations = spec_.language == Language::ptx ? read_types(defaults_) : read_definitions(program);
  if (spec_.language != Language::ptx) definition_of(*declarations, instances.front(), changing->place);
  const ChangeScope scope{
      .values = constants_.with(config), .types = KnownTypes(declarations), .language = spec_.language};

  std::vector<SourceEdit> edits;
  for (const KernelChange& change : kernel_changes(parameters_, launches, instances, scope)) {
    if (spec_.language == Language::ptx) {
      std::ranges::move(ptx_text::edits_for(spec_.source, change), std::back_inserter(edits));
      continue;
    }
    const KernelDefinition& kernel = definition_of(*declarations, change.kernel, changing->place);
    std::vector<std::string> names;
    for (const KernelArgument& argument : declarations->kernels.at(change.kernel).arguments)
      names.push_back(argument.name);
    std::ranges::move(kernel_edits(kernel, change, names, spec_.language), std::back_inserter(edits));
  }
  return edits;
}

void KernelPrograms::add_layout_checks(Program& program) const {
  // Until a compiler is chosen, libclang cannot have been told its macros.
  if (!knows_compiler_) return;
  const auto declarations = read_types(defaults_);
  std::vector<std::string> types = type_names_;
  for (const std::string& kernel : program.kernels) {
    const auto signature = declarations->kernels.find(kernel);
    if (signature == declarations->kernels.end()) continue;
    for (const KernelArgument& argument : signature->second.arguments) {
      const SourceType& type = argument.type.kind == SourceType::Kind::pointer ? argument.type.inner() : argument.type;
      if (!is_among(types, type.name)) types.push_back(type.name);
    }
  }
  std::vector<LayoutFacts> facts;
  for (const std::string& type : types) {
    const auto found = declarations->layout_facts.find(type);
    if (found != declarations->layout_facts.end()) facts.push_back({type, found->second});
  }
  if (!facts.empty()) program.edits.push_back(layout_checks(program, facts));
}

}  // namespace warpfit
