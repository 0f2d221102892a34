#include "scaffold/chosen_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "offers/kernel_view.hpp"
#include "scaffold/launch_site.hpp"
#include "source/compiler_macros.hpp"

namespace warpfit::scaffold {
namespace {

// One unknown name can hide the next, since the compiler skips the rest of its statement.
constexpr int most_surveys = 5;
constexpr std::size_t most_unknown_macros = 256;
// A source is first read with this for a number that nothing defines. Most assertions about a tile or a block allow it.
constexpr int provisional_number = 32;
constexpr const char* provisional_type = "float";

bool is_upper_case(const std::string& name) {
  return std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

// A name that a missing header or the vendor might declare is no evidence of a macro that the build sets.
bool must_be_macro(const UnknownName& unknown, const Survey& survey) {
  const std::string& name = unknown.name;
  if (!survey.missing_headers.empty() || name.starts_with("__") || name.starts_with("WARPFIT_")) return false;
  for (const std::string_view vendor : {"cu", "hip", "cl_", "clk_", "thrust"}) {
    if (lower_case(name).starts_with(vendor) && (!survey.has_vendor_headers || vendor == "hip")) return false;
  }
  const bool is_snake_case = name == lower_case(name) && name.find('_') != std::string::npos;
  return is_upper_case(name) || (unknown.is_type ? name == lower_case(name) : is_snake_case);
}

bool is_called(const std::string& name, std::string_view text) {
  for (std::size_t at = find_word(text, name, 0); at != std::string::npos; at = find_word(text, name, at + 1)) {
    if (text.substr(at + name.size()).starts_with('(')) return true;
  }
  return false;
}

void collect_macros(const Survey& survey, const SyntaxNode& node, std::set<int>& seen,
                    std::vector<std::string>& macros) {
  if (node.kind == SyntaxNode::Kind::call && node.id >= 0 && seen.insert(node.id).second) {
    const SurveyedFunction& callee = survey.functions[node.id];
    macros.insert(macros.end(), callee.macros.begin(), callee.macros.end());
    collect_macros(survey, callee.body, seen, macros);
  }
  for (const SyntaxNode& child : node.children) collect_macros(survey, child, seen, macros);
}

class KernelChooser {
 public:
  KernelChooser(const DraftRequest& request, const DeviceInfo& device)
      : request_(request),
        program_{.language = language_of(request.source),
                 .source = request.source,
                 .include_dirs = request.build.include_dirs,
                 .options = request.build.options},
        chosen_{.language = program_.language} {
    if (program_.language == Language::opencl) program_.compiler_macros = compiler_macros(device, "");
    // An instance that is written out can be asked for at once, which saves reading the source again.
    const std::vector<std::string> written = template_arguments_in(request.kernel);
    const auto is_asked = [this](const std::string& argument) { return asked(argument) != nullptr; };
    if (!written.empty() && std::ranges::none_of(written, is_asked))
      program_.kernels = {fmt::format("{}<{}>", wanted_name(), join(written, ", "))};
  }

  ChosenKernel choose() {
    survey();
    choose_template_arguments();
    const std::string instance = chosen_.instance_with({});
    for (int round = 1; round < most_surveys; ++round) {
      const bool has_new_macros = add_unknown_macros();
      if (!has_new_macros && (round > 1 || find_instance(instance))) break;
      if (!chosen_.kernel.template_parameters.empty()) program_.kernels = {instance};
      survey();
    }
    const auto function = find_instance(instance);
    if (!function) refuse_instance(instance);
    chosen_.function = *function;
    add_defaulted_macros();
    return std::move(chosen_);
  }

 private:
  const Survey& found() const { return chosen_.source.survey; }
  std::string wanted_name() const { return std::string(trim(request_.kernel.substr(0, request_.kernel.find('<')))); }

  void survey() {
    chosen_.source = survey_source(program_, VendorHeaders::cuda);
    if (const std::string& reason = chosen_.source.declarations.unavailable; !reason.empty()) {
      throw JobError(fmt::format("init cannot read {}: {}", request_.source.name, reason));
    }
    chosen_.kernel = find_kernel();
  }

  std::string advice() const {
    if (!found().error_directives.empty()) return ". The source stops at " + found().error_directives.front();
    if (found().missing_headers.empty()) return "";
    return fmt::format(". {} was not found; give the build folder with -p, or the header's folder with -I",
                       found().missing_headers.front());
  }

  SurveyedKernel find_kernel() const {
    const std::vector<SurveyedKernel>& kernels = found().kernels;
    if (kernels.empty()) {
      throw InputError({request_.source.name},
                       "no kernel is defined here: no __global__ or __kernel function" + advice());
    }
    const std::string name = wanted_name();
    std::vector<std::string> names;
    for (const SurveyedKernel& kernel : kernels) {
      if (name.empty() || kernel.name == name) return kernel;
      names.push_back(kernel.name);
    }
    for (const SurveyedKernel& kernel : kernels) {
      if (kernel.name.ends_with("::" + name)) return kernel;
    }
    throw InputError({request_.source.name}, unknown_name("kernel", name, names) + advice());
  }

  std::optional<std::size_t> find_instance(const std::string& instance) const {
    const auto function = std::ranges::find(found().functions, instance, &SurveyedFunction::instance);
    if (function == found().functions.end() || !chosen_.source.declarations.kernels.contains(instance))
      return std::nullopt;
    return function - found().functions.begin();
  }

  [[noreturn]] void refuse_instance(const std::string& instance) const {
    const auto& errors = chosen_.source.declarations.errors;
    std::string message = fmt::format("the kernel {} cannot be read", instance);
    if (!chosen_.kernel.first_error.empty()) {
      message += ": " + chosen_.kernel.first_error;
    } else if (errors.contains(instance)) {
      message += ": " + errors.at(instance);
    }
    if (!chosen_.guessed_template_arguments.empty()) {
      message +=
          fmt::format(". Its template arguments are guesses; give them as in --kernel '{}<...>'", chosen_.kernel.name);
    }
    throw InputError(chosen_.kernel.place, message + advice());
  }

  const Parameter* asked(const std::string& name) const {
    const auto parameter = std::ranges::find(request_.parameters, name, &Parameter::name);
    return parameter == request_.parameters.end() ? nullptr : &*parameter;
  }

  // Those of --kernel, else of the source's own launch, else of any instance that it makes.
  std::vector<std::string> known_template_arguments() const {
    if (request_.kernel.find('<') != std::string::npos) return template_arguments_in(request_.kernel);
    if (const SurveyedFunction* launched = LaunchSite(found(), chosen_.kernel.name).launched())
      return launched->template_arguments;
    for (const SurveyedFunction& function : found().functions) {
      if (function.name == chosen_.kernel.name && !function.instance.empty()) return function.template_arguments;
    }
    return {};
  }

  std::string guessed_argument(const TemplateParameter& parameter) const {
    using Kind = TemplateParameter::Kind;
    if (parameter.kind == Kind::integer) return std::to_string(provisional_number);
    if (parameter.kind == Kind::boolean) return "false";
    if (parameter.kind == Kind::other) return parameter.example;
    if (parameter.is_called && !found().functors.empty()) return found().functors.front();
    return parameter.is_index ? "int" : provisional_type;
  }

  void choose_template_arguments() {
    const std::vector<TemplateParameter>& parameters = chosen_.kernel.template_parameters;
    std::vector<std::string>& arguments = chosen_.template_arguments;
    arguments = known_template_arguments();
    const std::size_t known = arguments.size();
    // Parameters with defaults can be left out, up to the last one that --parameter names.
    std::size_t needed = parameters.size();
    while (needed > known && parameters[needed - 1].has_default && asked(parameters[needed - 1].name) == nullptr)
      --needed;
    for (std::size_t i = 0; i < needed; ++i) {
      const TemplateParameter& parameter = parameters[i];
      const Parameter* by_name = asked(parameter.name);
      const bool is_open = i >= known || (by_name != nullptr && arguments[i] == parameter.name);
      if (i >= known) arguments.push_back(guessed_argument(parameter));
      if (is_open && by_name != nullptr) arguments[i] = by_name->default_value.text();
      if (is_open && by_name == nullptr) chosen_.guessed_template_arguments.push_back(parameter.name);

      // As in --kernel 'k<ITEMS>' --parameter ITEMS=1,2, where the argument is a macro.
      if (const Parameter* macro = asked(arguments[i])) add_open_macro(macro->name, macro->default_value);
      if (parameter.kind != TemplateParameter::Kind::integer || !Value::parse(arguments[i]).is_int()) continue;
      chosen_.settings.push_back({.name = parameter.name,
                                  .origin = is_open ? Setting::Origin::open : Setting::Origin::defaulted,
                                  .value = Value::parse(arguments[i]),
                                  .template_position = i,
                                  .is_asked = by_name != nullptr});
    }
  }

  bool is_from_options(const std::string& name) const {
    return std::ranges::any_of(request_.build.options,
                               [&](const std::string& option) { return defined_by(option) == name; });
  }

  void add_open_macro(const std::string& name, const Value& value) {
    if (chosen_.setting(name) != nullptr) return;
    if (program_.defines.size() >= most_unknown_macros)
      throw InputError({request_.source.name}, fmt::format("over {} macros are left undefined", most_unknown_macros));
    chosen_.settings.push_back({.name = name, .value = value, .is_asked = asked(name) != nullptr});
    program_.defines.emplace_back(name, value.is_bool() ? std::to_string(value.as_int()) : value.text());
  }

  // Whether the source must be surveyed again.
  bool add_unknown_macros() {
    const std::size_t before = program_.defines.size();
    for (const UnknownName& unknown : found().unknown_names) {
      if (const Parameter* parameter = asked(unknown.name)) {
        add_open_macro(unknown.name, parameter->default_value);
      } else if (must_be_macro(unknown, found()) &&
                 (unknown.is_type || !is_called(unknown.name, request_.source.text))) {
        add_open_macro(unknown.name, unknown.is_type ? Value(provisional_type) : Value(provisional_number));
      }
    }
    return program_.defines.size() > before;
  }

  void add_defaulted_macros() {
    chosen_.macros = chosen_.code().macros;
    std::set<int> seen;
    collect_macros(found(), chosen_.code().body, seen, chosen_.macros);
    const NamedValues used = chosen_.integer_macros();
    for (const SurveyedMacro& macro : found().macros) {
      const Value* value = used.find(macro.name);
      const bool can_be_set = macro.overridable || is_from_options(macro.name);
      if (value == nullptr || !can_be_set || chosen_.setting(macro.name) != nullptr) continue;
      chosen_.settings.push_back({.name = macro.name,
                                  .origin = Setting::Origin::defaulted,
                                  .value = *value,
                                  .is_asked = asked(macro.name) != nullptr});
    }
  }

  const DraftRequest& request_;
  Program program_;
  ChosenKernel chosen_;
};

}  // namespace

const Setting* ChosenKernel::setting(const std::string& name) const {
  const auto found = std::ranges::find(settings, name, &Setting::name);
  return found == settings.end() ? nullptr : &*found;
}

NamedValues ChosenKernel::integer_macros() const {
  NamedValues values;
  for (const SurveyedMacro& macro : source.survey.macros) {
    const Value value = Value::parse(macro.value);
    if (value.is_int() && std::ranges::count(macros, macro.name) > 0) values.set(macro.name, value);
  }
  return values;
}

std::string ChosenKernel::instance_with(const NamedValues& values) const {
  if (kernel.template_parameters.empty()) return kernel.name;
  std::vector<std::string> arguments = template_arguments;
  for (const Setting& each : settings) {
    const Value* value = values.find(each.name);
    if (each.template_position && value != nullptr) arguments.at(*each.template_position) = value->text();
  }
  return fmt::format("{}<{}>", kernel.name, join(arguments, ", "));
}

Language language_of(const SourceFile& source) {
  return source.name.ends_with(".cl") ? Language::opencl : Language::cuda;
}

std::string defined_by(const std::string& option) {
  return option.starts_with("-D") ? option.substr(2, option.find('=') - 2) : "";
}

ChosenKernel choose_kernel(const DraftRequest& request, const DeviceInfo& device) {
  return KernelChooser(request, device).choose();
}

}  // namespace warpfit::scaffold
