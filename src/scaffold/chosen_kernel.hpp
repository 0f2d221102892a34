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
    declared,   // By --parameter.
    defaulted,  // The source gives a value: under #ifndef, or where it launches the template.
    open,       // Nothing gives one, so `value` is a guess.
  };
  enum class Use : std::uint8_t { fixed, parameter, size };

  std::string name;         // In the problem file.
  std::string source_name;  // In the source.
  Origin origin = Origin::open;
  Value value;
  std::optional<std::size_t> template_position;
  bool in_kernel = true;  // Otherwise only the host code uses it.
  Use use = Use::fixed;
  std::vector<Value> values;  // For a parameter.
};

struct ChosenKernel {
  SurveyedSource source;
  SurveyedKernel kernel;
  std::size_t function = 0;  // Indexes Survey::functions.
  std::vector<std::string> template_arguments;
  std::vector<std::string> guessed_template_arguments;  // Their parameters' names.
  std::vector<Setting> settings;
  std::vector<std::string> macros;  // All that it and its callees use.
  std::string user_text;            // Of the source and the user's headers.

  const SurveyedFunction& code() const { return source.survey.functions[function]; }
  const KernelSignature& signature() const { return source.declarations.kernels.at(code().instance); }
};

// The macro that a -D option defines. Empty for any other option.
std::string defined_by(const std::string& option);

// Only `source.declarations.unavailable` is set where there is no compiler to ask. Throws InputError.
ChosenKernel choose_kernel(const DraftRequest& request);

}  // namespace warpfit::scaffold
