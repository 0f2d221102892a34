// The one kernel instance that a draft is for, and the compile-time values that it leaves open.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/survey.hpp"
#include "scaffold/draft.hpp"

namespace warpfit::scaffold {

// A macro or a template argument that a problem file can set.
struct Setting {
  enum class Origin : std::uint8_t {
    defaulted,  // It has a value: under #ifndef, from -D or --kernel, or where the source launches the template.
    open,       // Nothing gives one, so `value` is only what the source was read with.
  };

  std::string name;
  Origin origin = Origin::open;
  Value value;
  std::optional<std::size_t> template_position;
  bool is_asked = false;  // --parameter names it, and so gives an open one its value.
};

struct ChosenKernel {
  Language language = Language::cuda;
  SurveyedSource source;
  SurveyedKernel kernel;
  std::size_t function = 0;  // Indexes Survey::functions.
  std::vector<std::string> template_arguments;
  std::vector<std::string> guessed_template_arguments;  // Their parameters' names.
  std::vector<Setting> settings;
  std::vector<std::string> macros;  // All that it and its callees use.

  const SurveyedFunction& code() const { return source.survey.functions[function]; }
  const KernelSignature& signature() const { return source.declarations.kernels.at(code().instance); }
  const Setting* setting(const std::string& name) const;
  // Those of `macros` that are defined as a plain integer.
  NamedValues integer_macros() const;
  // "flux<float, 4>", with these values for the template's settings.
  std::string instance_with(const NamedValues& values) const;
};

Language language_of(const SourceFile& source);
// The macro that a -D option defines. Empty for any other option.
std::string defined_by(const std::string& option);

// The source is read as `device` would compile it. Throws InputError, or JobError where there is no libclang.
ChosenKernel choose_kernel(const DraftRequest& request, const DeviceInfo& device);

}  // namespace warpfit::scaffold
