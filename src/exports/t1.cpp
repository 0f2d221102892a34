// A problem as a T1 file, schema 1.0.0. T1 has no sizes and no device, so both are written into the expressions.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "data/sized_files.hpp"
#include "exports/community.hpp"
#include "formats/t1/python_text.hpp"
#include "formats/t1/types.hpp"

namespace warpfit {
namespace {

constexpr std::array<const char*, 3> axes = {"X", "Y", "Z"};

class T1Writer {
 public:
  T1Writer(const Problem& problem, NamedValues constants, std::filesystem::path folder)
      : problem_(problem), constants_(std::move(constants)), folder_(std::move(folder)) {
    for (const auto& [name, value] : constants_) {
      const std::string literal = t1::python_literal(value);
      literals_[name] = literal.starts_with('-') ? "(" + literal + ")" : literal;
    }
  }

  Json document() const {
    const auto* kernel = std::get_if<KernelSpec>(&problem_.body);
    if (kernel == nullptr || kernel->launches.size() != 1) refuse("it is not one launch of one kernel");
    return {{"General", {{"FormatVersion", 1}, {"TimeUnit", "Milliseconds"}}},
            {"ConfigurationSpace", space()},
            {"Search", {{"Name", is_kernel_tuners(*kernel) ? "brute_force" : "Deterministic"}}},
            {"KernelSpecification", specification(*kernel)}};
  }

 private:
  static bool is_kernel_tuners(const KernelSpec& kernel) { return kernel.macro_style == MacroStyle::kernel_tuner; }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw InputError(fmt::format("T1 cannot describe {}: {}", problem_.name, reason));
  }

  std::string python(const Expression& expression) const {
    for (const std::string& name : expression.names()) {
      if (name.starts_with("device.") && !literals_.contains(name))
        refuse(fmt::format("it uses {}, which no stored profile gives", name));
    }
    return t1::without_ceil_div(t1::replace_names(expression.text(), literals_));
  }

  bool is_constant(const Expression& expression) const {
    return std::ranges::all_of(expression.names(), [&](const std::string& name) { return literals_.contains(name); });
  }

  Value constant(const Expression& expression, const std::string& what) const {
    if (!is_constant(expression)) refuse(what + " depends on the configuration");
    return expression.evaluate(constants_);
  }

  std::string relative(const std::filesystem::path& path) const {
    return (path.is_absolute() ? path.lexically_proximate(folder_) : path).string();
  }

  Json space() const {
    Json json = {{"TuningParameters", Json::array()}, {"Conditions", Json::array()}};
    for (const Parameter& parameter : problem_.space.parameters) {
      std::vector<std::string> values;
      for (const Value& value : parameter.values) values.push_back(t1::python_literal(value));
      const auto any = [&](bool (Value::*test)() const) { return std::ranges::any_of(parameter.values, test); };
      const char* type = any(&Value::is_string)  ? "string"
                         : any(&Value::is_float) ? "float"
                         : any(&Value::is_int)   ? "int"
                                                 : "bool";
      json["TuningParameters"].push_back({{"Name", parameter.name},
                                          {"Type", type},
                                          {"Values", "[" + join(values, ", ") + "]"},
                                          {"Default", json_of(parameter.default_value)}});
    }
    for (const Expression& constraint : problem_.space.constraints) {
      const Expression plain(python(constraint));
      json["Conditions"].push_back({{"Parameters", plain.names()}, {"Expression", plain.text()}});
    }
    return json;
  }

  Json dimensions(const std::vector<Expression>& expressions) const {
    Json json;
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      json[axes.at(axis)] = axis < expressions.size() ? python(expressions[axis]) : "1";
    return json;
  }

  std::vector<std::string> options(const KernelSpec& kernel) const {
    std::vector<std::string> result = kernel.options;
    for (const std::string& option : result) {
      if (option.find('{') != std::string::npos) refuse(fmt::format("its option {} is not a fixed text", option));
    }
    for (const std::string& folder : kernel.include_dirs) result.push_back("-I" + folder);
    if (is_kernel_tuners(kernel)) return result;
    for (const auto& [name, expression] : kernel.defines)
      result.push_back(fmt::format("-D{}={}", name, constant(expression, "its define " + name).text()));
    return result;
  }

  ElementType element_type(const std::string& name) const {
    const Value* size = constants_.find(name);
    const std::optional<ElementType> type = parse_element_type(size != nullptr ? size->text() : name);
    if (type == ElementType::boolean) return ElementType::u8;
    if (!type || type == ElementType::bf16) refuse("it has no name for the type " + name);
    return *type;
  }

  static std::string_view type_name(ElementType type) {
    return std::ranges::find(t1::type_names, type, [](const auto& entry) { return entry.second; })->first;
  }

  void add_fill(Json& json, const Fill& fill, ElementType type) const {
    if (const auto* random = std::get_if<RandomFill>(&fill)) {
      const auto bound = [this](const std::optional<Expression>& given, double usual) {
        return given ? given->evaluate(constants_).as_double() : usual;
      };
      json.update({{"FillType", "Random"}, {"FillValue", bound(random->high, is_floating(type) ? 1 : 100)}});
      if (bound(random->low, 0) > 0) refuse("its random data always starts at 0");
      if (random->seed) json["RandomSeed"] = *random->seed;
    } else if (const auto* file = std::get_if<FileFill>(&fill)) {
      const std::string path = path_at(*file, constants_);
      if (path.ends_with(".npy")) refuse("it reads raw data, but not " + path);
      json.update({{"FillType", "BinaryRaw"}, {"DataSource", relative(path)}});
    } else if (const auto& expression = std::get<Expression>(fill); is_constant(expression)) {
      json.update({{"FillType", "Constant"}, {"FillValue", expression.evaluate(constants_).as_double()}});
    } else {
      json.update({{"FillType", "Generator"}, {"DataSource", python(expression)}});
    }
  }

  Json buffer_json(const BufferSpec& buffer, bool is_argument) const {
    const ElementType type = element_type(buffer.type);
    if (!buffer.count) refuse(fmt::format("buffer {} has no count", buffer.name));
    if (buffer.unordered) refuse(fmt::format("buffer {} is unordered", buffer.name));
    if (buffer.combine != Combine::none) refuse(fmt::format("buffer {} holds partial results", buffer.name));
    Json json = {{"Name", buffer.symbol.empty() ? buffer.name : buffer.symbol},
                 {"Type", type_name(type)},
                 {"TypeSize", size_of(type)},
                 {"Size", constant(*buffer.count, "the count of " + buffer.name).as_int()},
                 {"MemoryType", is_argument ? "Vector" : "Symbol"},
                 {"AccessType", buffer.role == Role::input    ? "ReadOnly"
                                : buffer.role == Role::output ? "WriteOnly"
                                                              : "ReadWrite"}};
    const bool is_read = buffer.role == Role::input || buffer.role == Role::inout;
    add_fill(json, buffer.fill.value_or(is_read ? Fill(RandomFill{}) : Fill(Expression())), type);
    if (is_argument && !buffer.symbol.empty()) json["MemType"] = "Constant";
    if (buffer.role == Role::output || buffer.role == Role::inout) json["Output"] = 1;
    return json;
  }

  Json argument_json(const KernelSpec& kernel, const ArgumentSpec& argument) const {
    using Kind = ArgumentSpec::Kind;
    if (argument.kind == Kind::structure) refuse("it passes a struct by value");
    if (argument.kind == Kind::null) refuse("it passes a null pointer");
    if (argument.kind == Kind::buffer && argument.value.text() != "0") refuse("it passes a pointer into a buffer");
    if (argument.kind == Kind::buffer)
      return buffer_json(*std::ranges::find(kernel.buffers, argument.name, &BufferSpec::name), true);
    if (argument.kind == Kind::local)
      return {{"Type", "uint8"}, {"MemoryType", "Local"}, {"Size", python(argument.value)}};
    const Value value = constant(argument.value, "the argument " + argument.value.text());
    return {{"Type", type_name(element_type(argument.name))},
            {"MemoryType", "Scalar"},
            {"FillType", "Constant"},
            {"FillValue", json_of(value.is_bool() ? Value(value.as_int()) : value)}};
  }

  void add_arguments(Json& json, const KernelSpec& kernel) const {
    if (kernel.launches.front().loop) refuse("it repeats a launch in a loop");
    if (kernel.launches.front().cooperative) refuse("its launch is co-operative");
    if (!kernel.variables.empty()) refuse("it sets the variable " + kernel.variables.front().name);
    const std::vector<ArgumentSpec>& arguments = kernel.launches.front().args;
    for (const ArgumentSpec& argument : arguments) {
      if (argument.kind == ArgumentSpec::Kind::buffer &&
          std::ranges::count(arguments, argument.name, &ArgumentSpec::name) > 1) {
        refuse(fmt::format("it passes {} twice", argument.name));
      }
      json["Arguments"].push_back(argument_json(kernel, argument));
    }
    for (const BufferSpec& buffer : kernel.buffers) {
      if (!buffer.symbol.empty() && std::ranges::count(arguments, buffer.name, &ArgumentSpec::name) == 0)
        json["Arguments"].push_back(buffer_json(buffer, false));
      if (!buffer.expected) continue;
      const double rtol = buffer.tolerance.rtol.value_or(kernel.tolerance.rtol.value_or(0));
      const double atol = buffer.tolerance.atol.value_or(kernel.tolerance.atol);
      const bool is_relative = rtol > 0;
      Json& reference = json["ReferenceArguments"].emplace_back(
          Json{{"Name", buffer.name + "_expected"}, {"TargetName", buffer.name}});
      add_fill(reference, *buffer.expected, element_type(buffer.type));
      reference["ValidationMethod"] = is_relative ? "SideBySideRelativeComparison" : "SideBySideComparison";
      if (is_relative || atol > 0) reference["ValidationThreshold"] = is_relative ? rtol : atol;
    }
  }

  Json specification(const KernelSpec& kernel) const {
    const LaunchSpec& launch = kernel.launches.front();
    if (kernel.language == Language::ptx) refuse("its source is PTX");
    if (!kernel.headers.empty()) refuse("its headers are built into warpfit");
    std::map<std::string, std::string> defined;
    for (const auto& [name, expression] : kernel.defines) {
      if (is_constant(expression)) defined[name] = expression.evaluate(constants_).text();
    }
    Json json = {{"Language", kernel.language == Language::cuda ? "CUDA" : "OpenCL"},
                 {"KernelName", t1::replace_names(launch.kernel, defined)},
                 {"KernelFile", relative(kernel.source.name)},
                 {"CompilerOptions", options(kernel)},
                 {"GlobalSizeType", "CUDA"},
                 {"GlobalSize", dimensions(launch.grid)},
                 {"LocalSize", dimensions(launch.block)},
                 {"SharedMemory", is_constant(launch.shared) ? launch.shared.evaluate(constants_).as_int() : 0}};
    if (is_kernel_tuners(kernel)) {
      for (const char* axis : axes) {
        json["ProblemSize"].push_back(Json(json["GlobalSize"][axis]));
        json[std::string("GridDiv") + axis] = {"1"};
      }
    }
    add_arguments(json, kernel);
    if (!is_constant(launch.shared))
      json["Arguments"].push_back(argument_json(kernel, {.kind = ArgumentSpec::Kind::local, .value = launch.shared}));
    return json;
  }

  const Problem& problem_;
  NamedValues constants_;
  std::filesystem::path folder_;
  std::map<std::string, std::string> literals_;
};

}  // namespace

std::string write_t1(const Export& request) {
  const ExportedProblem& exported = only_problem(request, "T1");
  const Answer& answer = only_selection(exported, "t1").answer;
  const Problem problem = exported.load();
  const Profile* profile =
      answer.profile != nullptr || exported.profiles.empty() ? answer.profile : &exported.profiles.front();
  const NamedValues constants =
      problem.size.with(answer.size).with(profile != nullptr ? profile->device_facts : NamedValues());
  const auto folder =
      std::filesystem::absolute(request.output.empty() ? "-" : request.output).lexically_normal().parent_path();
  return json_text(T1Writer(problem, constants, folder).document(), 2) + "\n";
}

}  // namespace warpfit
