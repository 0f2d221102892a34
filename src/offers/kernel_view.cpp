#include "offers/kernel_view.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "frontend/parse_job.hpp"

namespace warpfit {

KernelView::KernelView(const Problem& problem, const DeviceInfo& device)
    : programs_(Instance{problem, problem.size, device, problem.space.defaults()}),
      program_(programs_.unedited_program(std::get<KernelSpec>(problem.body).launches, problem.space.defaults())),
      declarations_(programs_.read(program_, {.used_variables = true})) {}

const KernelDefinition* KernelView::definition() const {
  const auto found = declarations_->definitions.find(kernel());
  return found == declarations_->definitions.end() ? nullptr : &found->second;
}

const KernelSignature* KernelView::signature() const {
  const auto found = declarations_->kernels.find(kernel());
  return found == declarations_->kernels.end() ? nullptr : &found->second;
}

std::string KernelView::why_unread() const {
  if (program_.language == Language::ptx) return "its source is PTX, in which every constant is already a number";
  const auto error = declarations_->errors.find(kernel());
  return error != declarations_->errors.end() ? error->second : declarations_->unavailable;
}

std::optional<std::string> KernelView::given_macro(const std::string& name) const {
  const auto macros = frontend::given_macros(program_);
  const auto found = macros.find(name);
  return found == macros.end() || found->second == frontend::undefined_macro ? std::nullopt
                                                                             : std::optional(found->second);
}

std::optional<std::int64_t> KernelView::evaluate_macro(const std::string& name) const {
  // The compiler must work the value out to know this type's size.
  const std::string type = fmt::format("char[({}) + 1]", name);
  const auto declarations = programs_.read(program_, {.types = {type}});
  const auto found = declarations->types.find(type);
  if (found == declarations->types.end() || found->second.size == 0) return std::nullopt;
  return static_cast<std::int64_t>(found->second.size) - 1;
}

std::vector<std::string> template_arguments_in(const std::string& kernel) {
  std::vector<std::string> arguments;
  int depth = 0;
  for (const char c : kernel) {
    if (c == '>' || c == ')') --depth;
    if (depth == 1 && c == ',') {
      arguments.emplace_back();
    } else if (depth > 0) {
      arguments.back() += c;
    }
    if ((c == '<' || c == '(') && depth++ == 0) arguments.emplace_back();
  }
  for (std::string& argument : arguments) argument = std::string(trim(argument));
  std::erase(arguments, "");
  return arguments;
}

}  // namespace warpfit
