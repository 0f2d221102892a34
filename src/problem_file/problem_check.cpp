#include "problem_file/problem_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/meter_kind.hpp"
#include "core/text.hpp"
#include "device/device_info.hpp"
#include "source/placeholders.hpp"
#include "source/sources.hpp"

namespace warpfit {
namespace {

std::vector<std::string> names_of(const Problem& problem) {
  return DeviceInfo().facts().with(problem.size).with(problem.space.defaults()).names();
}

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// Checks the names in what a problem runs, and remembers which were used.
class BodyCheck {
 public:
  explicit BodyCheck(const Problem& problem) : problem_(problem), known_(names_of(problem)) {}

  bool uses(const std::string& name) const { return used_.contains(name); }

  void check(const KernelSpec& kernel) {
    const SourceTree sources(kernel, problem_.space);
    sources_ = &sources;
    for (const BufferSpec& buffer : kernel.buffers) check(buffer);
    for (const VariableSpec& variable : kernel.variables) check(variable.value, kernel.buffers);
    for (const NamedExpression& define : kernel.defines) check(define.expression);
    for (const std::string& option : kernel.options) check_placeholders(option, {problem_.location});
    for (const auto* launches : {&kernel.launches, &kernel.reference}) {
      for (const LaunchSpec& launch : *launches) check(launch, kernel, sources);
    }
    for (const Parameter& parameter : problem_.space.parameters) {
      if (parameter.edits_source() || sources.may_use(parameter.name)) used_.insert(parameter.name);
    }
    const auto is_result = [](const BufferSpec& buffer) {
      return buffer.role == Role::output || buffer.role == Role::inout;
    };
    if (std::ranges::none_of(kernel.buffers, is_result)) {
      throw InputError(kernel.launches.at(0).place,
                       "no buffer has role = \"output\" or \"inout\", so no result could be verified");
    }
    // A type that a size names may be a float at another size, and only the front end knows the source's types.
    const auto may_be_float_result = [&is_result](const BufferSpec& buffer) {
      const std::optional<ElementType> type = parse_element_type(buffer.type);
      return is_result(buffer) && (!type || is_floating(*type) || !buffer.parts.empty());
    };
    if (kernel.tolerance.rtol.value_or(0) > 0 && std::ranges::none_of(kernel.buffers, may_be_float_result)) {
      throw InputError(Place{problem_.location},
                       "no result holds floats, so the 'rtol' of [verify] cannot apply; "
                       "'atol' says by how much an integer may differ");
    }
  }

  void check(const CommandSpec& command) {
    for (const auto* arguments : {&command.build, &command.run, &command.check}) {
      for (const std::string& argument : *arguments) check_placeholders(argument, command.place);
    }
    for (const auto& variable : command.environment) check_placeholders(variable.second, command.place);
  }

 private:
  void check(const Expression& expression) {
    expression.check_names(known_);
    used_.insert(expression.names().begin(), expression.names().end());
  }

  void check_placeholders(const std::string& text, const Place& place) {
    for (const std::string& name : placeholders_in(text)) {
      if (!has(known_, name)) throw InputError(place, unknown_name("name", name, known_) + " in '" + text + "'");
      used_.insert(name);
    }
  }

  void check_type(const std::string& type, const Place& place) const {
    // Any other name is left to the front end, which knows the headers too.
    const bool looks_plain = type.find_first_not_of("iufb0123456789") == std::string::npos && !sources_->may_use(type);
    if (!parse_element_type(type) && problem_.size.find(type) == nullptr && looks_plain) {
      throw InputError(place, unknown_name("type", type, element_type_names()));
    }
  }

  void check_shared_by_all(const Expression& expression, const std::vector<std::string>& also_known) const {
    std::vector<std::string> known = known_;
    known.insert(known.end(), also_known.begin(), also_known.end());
    expression.check_names(known);
    for (const std::string& name : problem_.space.names()) {
      if (has(expression.names(), name) && !has(also_known, name)) {
        throw InputError(
            expression.place(),
            fmt::format(
                "all variants share this data, so it cannot depend on the "
                "parameter '{}'; only the count of a scratch buffer can, or that of a combined one with no file",
                name));
      }
    }
  }

  void check(const BufferSpec& buffer) {
    check_type(buffer.type, buffer.place);
    const bool starts_from_file = buffer.fill && std::holds_alternative<FileFill>(*buffer.fill);
    const bool count_may_vary = buffer.role == Role::scratch || (buffer.combine != Combine::none && !starts_from_file);
    if (buffer.count && count_may_vary) check(*buffer.count);
    if (buffer.count && !count_may_vary) check_shared_by_all(*buffer.count, {});
    if (buffer.fill) check(*buffer.fill, buffer.place);
    if (buffer.expected) check(*buffer.expected, buffer.place);
    for (const FieldFill& field : buffer.field_fills) check(field.fill, buffer.place);
    for (const PartSpec& part : buffer.parts) {
      check_type(part.type, buffer.place);
      check_shared_by_all(part.at, {});
    }
  }

  void check(const Fill& fill, const Place& place) const {
    if (const auto* random = std::get_if<RandomFill>(&fill)) {
      if (random->low) check_shared_by_all(*random->low, {});
      if (random->high) check_shared_by_all(*random->high, {});
    } else if (const auto* file = std::get_if<FileFill>(&fill)) {
      for (const std::string& name : placeholders_in(file->pattern)) {
        if (problem_.size.find(name) != nullptr) continue;
        throw InputError(place,
                         fmt::format("{} in '{}'", unknown_name("size", name, problem_.size.names()), file->pattern));
      }
    } else {
      const auto& expression = std::get<Expression>(fill);
      const std::string& text = expression.text();
      if (has(expression.names(), text) && text != "i" && !has(known_, text)) {
        throw InputError(expression.place(), fmt::format("unknown fill '{}'; a fill is \"random\", a number such as "
                                                         "0, or an expression in the index i and the sizes",
                                                         text));
      }
      check_shared_by_all(expression, {"i"});
    }
  }

  void check(const ArgumentSpec& argument, const std::vector<BufferSpec>& specs) {
    for (const ArgumentSpec& member : argument.members) check(member, specs);
    std::vector<std::string> buffers(specs.size());
    std::ranges::transform(specs, buffers.begin(), &BufferSpec::name);
    const Place& place = argument.value.place();
    if (const std::string& text = argument.value.text();
        argument.kind == ArgumentSpec::Kind::untyped && has(argument.value.names(), text) && !has(known_, text)) {
      buffers.insert(buffers.end(), known_.begin(), known_.end());
      throw InputError(place, unknown_name("name", text, buffers));
    }
    check(argument.value);
    if (argument.kind == ArgumentSpec::Kind::scalar) check_type(argument.name, place);
    if (argument.kind != ArgumentSpec::Kind::buffer) return;
    if (const auto spec = std::ranges::find(specs, argument.name, &BufferSpec::name); spec != specs.end()) {
      if (spec->symbol.empty() || spec->role == Role::input) return;
      throw InputError(place, fmt::format("'{}' is written as the variable {}, so it cannot be an argument too",
                                          spec->name, spec->symbol));
    }
    const std::string head(trim(split(argument.name, '+').front()));
    if (has(known_, head) || !is_identifier(head)) {
      throw InputError(place, fmt::format("the argument '{0}' needs a type, as in \"i32({0})\"", argument.name));
    }
    throw InputError(place, unknown_name("buffer", head, buffers));
  }

  void check(const LaunchSpec& launch, const KernelSpec& kernel, const SourceTree& sources) {
    if (launch.loop) {
      check(launch.loop->values);
      if (has(known_, launch.loop->variable)) {
        throw InputError(
            launch.loop->values.place(),
            fmt::format("the loop's variable '{}' is already a size or a parameter", launch.loop->variable));
      }
      known_.push_back(launch.loop->variable);
    }
    for (const auto* dimensions : {&launch.grid, &launch.block}) {
      for (const Expression& dimension : *dimensions) check(dimension);
    }
    check(launch.shared);
    for (const ArgumentSpec& argument : launch.args) check(argument, kernel.buffers);
    if (launch.loop) known_.pop_back();

    for (const std::string& name : problem_.space.names()) {
      if (mentions(launch.kernel, name)) used_.insert(name);
    }
    // PTX holds only the symbol, in which the source's name is no word. Its compile reports a name that is wrong.
    if (kernel.language == Language::ptx) return;
    const std::string qualified(trim(split(launch.kernel, '<').front()));
    const std::string name = split(qualified, ':').back();
    const bool is_macro = has(known_, name) || std::ranges::count(kernel.defines, name, &NamedExpression::name) > 0;
    if (!is_identifier(name) || (!is_macro && !sources.may_use(name))) {
      // Most of the source's words are no kernels, so a near one is suggested but none are listed.
      const std::string message = unknown_name("kernel", name, sources.identifiers());
      throw InputError(launch.place, message.substr(0, message.find("; known:")));
    }
  }

  const Problem& problem_;
  std::vector<std::string> known_;
  std::set<std::string> used_;
  const SourceTree* sources_ = nullptr;
};

void check_starts(const Problem& problem, const std::vector<StartSpec>& starts) {
  const std::vector<std::string> constants = DeviceInfo().facts().with(problem.size).names();
  for (const StartSpec& start : starts) {
    if (start.when) start.when->check_names(constants);
    for (const NamedExpression& value : start.values) {
      // A misspelt word would otherwise be reported as an unknown size.
      const Parameter& parameter = *std::ranges::find(problem.space.parameters, value.name, &Parameter::name);
      const std::string& text = value.expression.text();
      if (parameter.default_value.is_string() && is_identifier(text) && !has(constants, text)) {
        std::vector<std::string> words(parameter.values.size());
        std::ranges::transform(parameter.values, words.begin(), &Value::text);
        throw InputError(value.expression.place(), unknown_name("value of " + value.name, text, words));
      }
      value.expression.check_names(constants);
    }
  }
}

}  // namespace

void check_metrics(const Problem& problem, const std::vector<std::string>& counters) {
  std::vector<std::string> known = names_of(problem);
  known.emplace_back("time_ms");
  known.insert(known.end(), counters.begin(), counters.end());
  for (const MeterKind& meter : meter_kinds()) known.insert(known.end(), meter.metrics.begin(), meter.metrics.end());
  for (const NamedExpression& metric : problem.metrics) {
    metric.expression.check_names(known);
    known.push_back(metric.name);
  }
}

void check_problem(Problem& problem) {
  for (const Parameter& parameter : problem.space.parameters) {
    if (problem.size.find(parameter.name) != nullptr) {
      throw InputError(parameter.place, fmt::format("'{}' is both a size and a parameter", parameter.name));
    }
  }
  const std::vector<std::string> known = names_of(problem);
  for (const Expression& constraint : problem.space.constraints) constraint.check_names(known);
  for (const Expression& rule : problem.prefer) rule.check_names(known);
  check_starts(problem, problem.starts);
  check_starts(problem, problem.defaults);

  BodyCheck body(problem);
  if (const auto* kernel = std::get_if<KernelSpec>(&problem.body)) {
    body.check(*kernel);
    check_metrics(problem, {});
  } else if (const auto* command = std::get_if<CommandSpec>(&problem.body)) {
    body.check(*command);
    std::vector<std::string> counters(command->metrics.size());
    std::ranges::transform(command->metrics, counters.begin(), &OutputPattern::name);
    check_metrics(problem, counters);
  } else {
    return;
  }
  for (const Parameter& parameter : problem.space.parameters) {
    if (!body.uses(parameter.name)) {
      problem.warnings.push_back(
          fmt::format("{}warning: the parameter '{}' is not used by anything that is built or run",
                      parameter.place.prefix(), parameter.name));
    }
  }
}

}  // namespace warpfit
