#include "scaffold/chosen_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/text.hpp"
#include "scaffold/launch_site.hpp"
#include "scaffold/names.hpp"
#include "system/files.hpp"

namespace warpfit::scaffold {
namespace {

// One unknown name can hide the next, since the compiler skips the rest of its statement.
constexpr int most_surveys = 5;
constexpr std::size_t most_unknown_macros = 256;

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
  return is_upper_case(name) || (!unknown.is_type && is_snake_case && suggests_tuning(name)) || name == "real";
}

// The first value to try for a number that nothing defines.
int first_guess(const std::string& name, bool is_only_axis) {
  if (const auto axis = suggested_block_axis(name)) return *axis > 0 ? (*axis == 1 ? 4 : 1) : is_only_axis ? 128 : 16;
  if (const auto small = suggested_small_value(name)) return *small;
  if (suggests_tuning(name)) return lower_case(name).find("tile") == std::string::npos ? 1 : 4;
  if (name.starts_with("N_") || name.starts_with("NUM_")) return 1;
  // An odd number also suits the width of a window, and three a number of dimensions.
  return 3;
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

bool uses_second_axis(const SyntaxNode& node) {
  if (node.kind == SyntaxNode::Kind::builtin) return node.text == "threadIdx.y";
  return std::ranges::any_of(node.children, uses_second_axis);
}

// "k<Pair<int, 2>, 4>" has two.
std::vector<std::string> written_template_arguments(const std::string& instance) {
  std::vector<std::string> arguments;
  int depth = 0;
  for (const char c : instance) {
    if (c == '>' || c == ')') --depth;
    if (depth == 1 && c == ',') {
      arguments.emplace_back();
    } else if (depth > 0) {
      arguments.back() += c;
    }
    if ((c == '<' || c == '(') && depth++ == 0) arguments.emplace_back();
  }
  for (std::string& argument : arguments) argument = std::string(trim(argument));
  return arguments;
}

class KernelChooser {
 public:
  explicit KernelChooser(const DraftRequest& request)
      : request_(request),
        program_{.language = request.source.name.ends_with(".cl") ? Language::opencl : Language::cuda,
                 .source = request.source,
                 .include_dirs = request.build.include_dirs,
                 .options = request.build.options} {}

  ChosenKernel choose() {
    survey();
    if (!chosen_.source.declarations.unavailable.empty()) return std::move(chosen_);
    chosen_.kernel = find_kernel();
    chosen_.user_text = request_.source.text;
    for (const std::string& header : found().headers) chosen_.user_text += "\n" + read_text(header);
    choose_template_arguments();
    bool is_stale = add_declared_macros();
    const std::string instance = instance_name();
    for (int round = 1; round < most_surveys; ++round) {
      is_stale |= add_unknown_macros() || !find_instance(instance);
      if (!std::exchange(is_stale, false) || (round > 1 && program_.defines == surveyed_defines_)) break;
      if (!chosen_.template_arguments.empty() || !chosen_.kernel.template_parameters.empty())
        program_.kernels = {instance};
      survey();
      if (!chosen_.source.declarations.unavailable.empty()) return std::move(chosen_);
      chosen_.kernel = find_kernel();
    }
    const auto function = find_instance(instance);
    if (!function) refuse_instance(instance);
    chosen_.function = *function;
    add_defaulted_macros();
    return std::move(chosen_);
  }

 private:
  const Survey& found() const { return chosen_.source.survey; }

  void survey() {
    surveyed_defines_ = program_.defines;
    chosen_.source = survey_source(program_, VendorHeaders::cuda);
  }

  std::string missing_header_advice() const {
    if (found().missing_headers.empty()) return "";
    return fmt::format(". {} was not found; give the build folder with -p, or the header's folder with -I",
                       found().missing_headers.front());
  }

  SurveyedKernel find_kernel() const {
    const std::vector<SurveyedKernel>& kernels = found().kernels;
    if (kernels.empty()) {
      throw InputError({request_.source.name},
                       "no kernel is defined here: no __global__ or __kernel function" + missing_header_advice());
    }
    const std::string name(trim(request_.kernel.substr(0, request_.kernel.find('<'))));
    std::vector<std::string> names;
    for (const SurveyedKernel& kernel : kernels) {
      if (name.empty() ? !without_reference_ending(kernel.name) : kernel.name == name) return kernel;
      names.push_back(kernel.name);
    }
    for (const SurveyedKernel& kernel : kernels) {
      if (name.empty() || kernel.name.ends_with("::" + name)) return kernel;
    }
    throw InputError({request_.source.name}, unknown_name("kernel", name, names) + missing_header_advice());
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
    throw InputError(chosen_.kernel.place, message + missing_header_advice());
  }

  const Parameter* declared(const std::string& name) const {
    const auto parameter = std::ranges::find(request_.parameters, name, &Parameter::name);
    return parameter == request_.parameters.end() ? nullptr : &*parameter;
  }

  static Setting declared_setting(const Parameter& parameter) {
    return {.name = parameter.name,
            .source_name = parameter.name,
            .origin = Setting::Origin::declared,
            .value = parameter.default_value,
            .use = Setting::Use::parameter,
            .values = parameter.values};
  }

  // Those of --kernel, else of the source's own launch, else of any instance that it makes.
  std::vector<std::string> known_template_arguments() const {
    if (request_.kernel.find('<') != std::string::npos) return written_template_arguments(request_.kernel);
    if (const SurveyedFunction* launched = LaunchSite(found(), chosen_.kernel.name).launched())
      return launched->template_arguments;
    for (const SurveyedFunction& function : found().functions) {
      if (function.name == chosen_.kernel.name && !function.instance.empty()) return function.template_arguments;
    }
    return {};
  }

  bool is_one_dimensional() const {
    const auto function = std::ranges::find(found().functions, chosen_.kernel.name, &SurveyedFunction::name);
    return function == found().functions.end() || !uses_second_axis(function->body);
  }

  std::string guessed_argument(const TemplateParameter& parameter) const {
    using Kind = TemplateParameter::Kind;
    if (parameter.kind == Kind::integer) return std::to_string(first_guess(parameter.name, is_one_dimensional()));
    if (parameter.kind == Kind::boolean) return "false";
    if (parameter.kind == Kind::other) return parameter.example;
    if (parameter.is_called && !found().functors.empty()) return found().functors.front();
    return parameter.is_index ? "int" : suggested_type(parameter.name);
  }

  void choose_template_arguments() {
    const std::vector<TemplateParameter>& parameters = chosen_.kernel.template_parameters;
    std::vector<std::string>& arguments = chosen_.template_arguments;
    arguments = known_template_arguments();
    const std::size_t known = arguments.size();
    // Parameters with defaults can be left out, up to the last one that --parameter names.
    std::size_t needed = parameters.size();
    while (needed > known && parameters[needed - 1].has_default && declared(parameters[needed - 1].name) == nullptr)
      --needed;
    for (std::size_t i = 0; i < needed; ++i) {
      const TemplateParameter& parameter = parameters[i];
      if (i >= known) arguments.push_back(guessed_argument(parameter));
      if (const Parameter* given =
              declared(arguments[i]) != nullptr ? declared(arguments[i]) : declared(parameter.name)) {
        Setting setting = declared_setting(*given);
        setting.source_name = parameter.name;
        setting.template_position = i;
        arguments[i] = setting.value.text();
        chosen_.settings.push_back(std::move(setting));
        continue;
      }
      if (i >= known) chosen_.guessed_template_arguments.push_back(parameter.name);
      const bool is_given = i < known && request_.kernel.find('<') != std::string::npos;
      if (parameter.kind != TemplateParameter::Kind::integer || !Value::parse(arguments[i]).is_int() || is_given)
        continue;
      // A parameter is also a macro, so under the template's own name it would change whatever else has that name.
      chosen_.settings.push_back({.name = parameter.name + "_VALUE",
                                  .source_name = parameter.name,
                                  .origin = i < known ? Setting::Origin::defaulted : Setting::Origin::open,
                                  .value = Value::parse(arguments[i]),
                                  .template_position = i});
    }
  }

  std::string instance_name() const {
    if (chosen_.kernel.template_parameters.empty()) return chosen_.kernel.name;
    return fmt::format("{}<{}>", chosen_.kernel.name, join(chosen_.template_arguments, ", "));
  }

  bool has_setting(const std::string& name) const {
    return std::ranges::count(chosen_.settings, name, &Setting::name) > 0;
  }

  // Whether the source must be surveyed again.
  bool add_declared_macros() {
    for (const Parameter& parameter : request_.parameters) {
      if (has_setting(parameter.name)) continue;
      const auto macro = std::ranges::find(found().macros, parameter.name, &SurveyedMacro::name);
      if (macro != found().macros.end() && !macro->overridable && !is_from_options(parameter.name)) {
        throw InputError(macro->place,
                         fmt::format("the source defines {0} itself, so a parameter of that name would have no "
                                     "effect. Put this #define between #ifndef {0} and #endif",
                                     parameter.name));
      }
      chosen_.settings.push_back(declared_setting(parameter));
      if (!mentions(chosen_.user_text, parameter.name)) continue;
      const Value& value = parameter.default_value;
      program_.defines.emplace_back(parameter.name, value.is_bool() ? std::to_string(value.as_int()) : value.text());
      std::erase_if(program_.options, [&](const std::string& option) { return defined_by(option) == parameter.name; });
    }
    return !program_.defines.empty();
  }

  bool is_from_options(const std::string& name) const {
    return std::ranges::any_of(request_.build.options,
                               [&](const std::string& option) { return defined_by(option) == name; });
  }

  bool add_unknown_macros() {
    const std::size_t before = program_.defines.size();
    for (const UnknownName& unknown : found().unknown_names) {
      if (!must_be_macro(unknown, found()) || has_setting(unknown.name)) continue;
      if (program_.defines.size() >= most_unknown_macros) {
        throw InputError({request_.source.name}, fmt::format("over {} macros are left undefined", most_unknown_macros));
      }
      const Value value = unknown.is_type ? Value(suggested_type(unknown.name))
                                          : Value(first_guess(unknown.name, is_one_dimensional()));
      chosen_.settings.push_back({.name = unknown.name, .source_name = unknown.name, .value = value});
      program_.defines.emplace_back(unknown.name, value.text());
    }
    return program_.defines.size() > before;
  }

  void add_defaulted_macros() {
    chosen_.macros = chosen_.code().macros;
    std::set<int> seen;
    collect_macros(found(), chosen_.code().body, seen, chosen_.macros);
    for (const SurveyedMacro& macro : found().macros) {
      const Value value = Value::parse(macro.value);
      if (!(macro.overridable || is_from_options(macro.name)) || !value.is_int() || has_setting(macro.name)) continue;
      chosen_.settings.push_back(
          {.name = macro.name, .source_name = macro.name, .origin = Setting::Origin::defaulted, .value = value});
    }
    for (Setting& setting : chosen_.settings) {
      setting.in_kernel = setting.template_position || std::ranges::count(chosen_.macros, setting.name) > 0;
    }
  }

  const DraftRequest& request_;
  Program program_;
  std::vector<std::pair<std::string, std::string>> surveyed_defines_;
  ChosenKernel chosen_;
};

}  // namespace

std::string defined_by(const std::string& option) {
  return option.starts_with("-D") ? option.substr(2, option.find('=') - 2) : "";
}

ChosenKernel choose_kernel(const DraftRequest& request) { return KernelChooser(request).choose(); }

}  // namespace warpfit::scaffold
