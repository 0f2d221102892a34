#include "problem_file/problem_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/text.hpp"
#include "problem_file/capture_table.hpp"
#include "problem_file/guesses.hpp"
#include "problem_file/problem_check.hpp"
#include "problem_file/problem_tables.hpp"
#include "source/sources.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

constexpr std::size_t most_problem_bytes = std::size_t{4} << 20;
constexpr std::size_t most_values = 100'000;
constexpr std::size_t most_entries = 1000;

std::vector<TomlNode> named_entries(const TomlNode& root, std::string_view table) {
  std::vector<TomlNode> entries = root.entries_of(table);
  for (const TomlNode& entry : entries) {
    // TOML puts a key in the table above it, which is easy to forget.
    const bool holds_tables = entry.kind == TomlNode::Kind::array && !entry.children.empty() &&
                              entry.children.front().kind == TomlNode::Kind::table;
    const bool names_a_list = entry.key == "starts" || entry.key == "defaults" || entry.key == "other_sizes";
    if (entry.key == "constraints" || (names_a_list && holds_tables))
      entry.refuse(fmt::format("is inside [{}]; move it above the first table", table));
    if (!is_identifier(entry.key)) entry.refuse("is not a valid name: use letters, digits and _");
  }
  return entries;
}

Size read_sizes(const TomlNode& root, std::string_view table) {
  Size size;
  for (const TomlNode& entry : named_entries(root, table)) size.set(entry.key, entry.scalar());
  return size;
}

// A size that an entry leaves out keeps its usual value.
std::vector<Size> read_other_sizes(const TomlNode* list, const Size& usual) {
  std::vector<Size> sizes;
  if (list == nullptr) return sizes;
  for (const TomlNode& table : list->items()) {
    Size& size = sizes.emplace_back(usual);
    for (const TomlNode& entry : table.entries()) {
      const Value* usual_value = usual.find(entry.key);
      if (usual_value == nullptr) throw InputError(entry.place, unknown_name("size", entry.key, usual.names()));
      if (usual_value->is_number() && !entry.scalar().is_number()) entry.refuse("must be a number, as it is in [size]");
      size.set(entry.key, entry.scalar());
    }
  }
  return sizes;
}

std::vector<Value> read_values(const TomlNode& node) {
  std::vector<Value> values;
  if (node.kind == TomlNode::Kind::array) {
    for (const TomlNode& item : node.children) values.push_back(item.scalar());
  } else {
    values = node.expression().evaluate_list({});
  }
  std::set<Value> seen;
  std::erase_if(values, [&seen](const Value& value) { return !seen.insert(value).second; });
  return values;
}

// The keys by which a parameter edits a copy of the source.
void read_edit_keys(const TomlNode& table, Parameter& parameter) {
  if (const TomlNode* overrides = table.find("overrides")) parameter.overrides = overrides->flag();
  if (const TomlNode* bounds = table.find("launch_bounds")) parameter.launch_bounds = bounds->flag();
  parameter.fixes = table.texts_of("fixes");
  if (const auto fault = edit_fault(parameter)) table.refuse(*fault);
}

Parameter read_parameter(const TomlNode& node) {
  const bool is_table = node.kind == TomlNode::Kind::table;
  if (is_table) node.allow({"values", "default", "overrides", "launch_bounds", "fixes"});
  Parameter parameter{
      .name = node.key, .values = read_values(is_table ? node.at("values") : node), .place = node.place};
  if (parameter.values.empty()) node.refuse("has no values");
  if (parameter.values.size() > most_values) node.refuse(fmt::format("has over the limit of {} values", most_values));
  const TomlNode* chosen = is_table ? node.find("default") : nullptr;
  const auto value =
      chosen != nullptr ? std::ranges::find(parameter.values, chosen->scalar()) : parameter.values.begin();
  if (value == parameter.values.end()) {
    node.refuse(fmt::format("has the default {}, which is not one of its values", chosen->value.text()));
  }
  parameter.default_value = *value;
  if (is_table) read_edit_keys(node, parameter);
  return parameter;
}

SpaceSpec read_space(const TomlNode& root) {
  SpaceSpec space;
  for (const TomlNode& entry : named_entries(root, "parameters")) space.parameters.push_back(read_parameter(entry));
  if (const TomlNode* constraints = root.find("constraints")) {
    for (const TomlNode& item : constraints->items()) space.constraints.push_back(item.expression());
  }
  return space;
}

// A word that the parameter lists stands for itself. Any other string is an expression.
Expression start_value(const TomlNode& entry, const Parameter& parameter) {
  const Value& given = entry.scalar();
  const bool is_listed = std::ranges::count(parameter.values, given) > 0;
  if (given.is_string() && is_listed) {
    std::string literal = "'";
    for (const char c : given.as_string()) literal += c == '\'' || c == '\\' ? std::string{'\\', c} : std::string{c};
    return Expression(literal + "'", entry.place);
  }
  if (!given.is_string() && !is_listed)
    entry.refuse(fmt::format("starts at {}, which is not one of its values", given.text()));
  return entry.expression();
}

std::vector<StartSpec> read_starts(const TomlNode* list, const SpaceSpec& space) {
  std::vector<StartSpec> starts;
  if (list == nullptr) return starts;
  for (const TomlNode& table : list->items()) {
    StartSpec& start = starts.emplace_back(StartSpec{.place = table.place});
    for (const TomlNode& entry : table.entries()) {
      const auto parameter = std::ranges::find(space.parameters, entry.key, &Parameter::name);
      if (parameter != space.parameters.end()) {
        start.values.push_back({entry.key, start_value(entry, *parameter)});
      } else if (entry.key == "when") {
        start.when = entry.expression();
      } else {
        throw InputError(entry.place, unknown_name("parameter", entry.key, space.names()));
      }
    }
  }
  return starts;
}

void read_body(const TomlNode& root, const SourceLoader& load_source, Problem& problem) {
  const std::string folder = std::filesystem::path(problem.location).parent_path();
  const TomlNode* source = root.find("source");
  for (const char* key : {"buffers", "launch", "reference", "defines", "options", "include_dirs", "verify", "variables",
                          "compiler", "inputs", "other_sizes", "capture"}) {
    if (const TomlNode* part = root.find(key);
        part != nullptr && source == nullptr && root.find("command") != nullptr) {
      part->refuse("belongs to a problem with a 'source', not to one with a [command]");
    }
  }
  if (const TomlNode* command = root.find("command")) {
    if (source != nullptr) source->refuse("and [command] exclude each other");
    problem.body = read_command_table(*command, folder);
  } else if (const TomlNode* family = root.find("family")) {
    problem.body = FamilySpec{family->text()};
  } else if (source == nullptr || root.find("launch") == nullptr) {
    problem.unrunnable = root.place.prefix() + "nothing to run: give a 'source' and a [[launch]], or a [command]";
  } else {
    KernelSpec kernel = read_kernel_tables(root, folder);
    kernel.other_sizes = read_other_sizes(root.find("other_sizes"), problem.size);
    if (const TomlNode* record = root.find("capture")) kernel.capture = read_capture_table(*record, problem.warnings);
    const std::string& name = source->text();
    if (lower_case(name).ends_with(".cl")) kernel.language = Language::opencl;
    if (lower_case(name).ends_with(".ptx")) kernel.language = Language::ptx;
    try {
      load_source(name, kernel);
      problem.body = std::move(kernel);
    } catch (const InputError& error) {
      // The space can still be read without its kernel.
      problem.unrunnable = source->place.prefix() + "source " + error.what();
    }
  }
}

}  // namespace

std::vector<NamedExpression> read_expressions(const TomlNode& root, std::string_view table) {
  std::vector<NamedExpression> expressions;
  for (const TomlNode& entry : root.entries_of(table)) expressions.push_back({entry.key, entry.expression()});
  return expressions;
}

Problem parse_problem(std::string_view text, const std::string& path, const SourceLoader& load_source) {
  const TomlNode root = parse_toml(text, path);
  root.allow(
      {"name",     "description",       "source",  "family",  "constraints", "options",   "include_dirs", "size",
       "cpu_size", "parameters",        "defines", "buffers", "launch",      "reference", "verify",       "metrics",
       "command",  "compiler",          "inputs",  "starts",  "defaults",    "prefer",    "variables",    "other_sizes",
       "capture",  "unconfirmed_launch"});
  for (const TomlNode& part : root.children) {
    if (part.children.size() > most_entries) part.refuse(fmt::format("has over the limit of {} entries", most_entries));
  }
  Problem problem{.name = std::filesystem::path(path).stem(),
                  .location = std::filesystem::absolute(path).lexically_normal(),
                  .size = read_sizes(root, "size"),
                  .cpu_size = read_sizes(root, "cpu_size"),
                  .space = read_space(root),
                  .metrics = read_expressions(root, "metrics")};
  if (const TomlNode* name = root.find("name")) {
    problem.name = name->text();
    if (problem.name.empty()) name->refuse("is empty");
  }
  if (const TomlNode* description = root.find("description")) problem.description = description->text();
  if (const TomlNode* doubt = root.find("unconfirmed_launch")) problem.unconfirmed_launch = doubt->text();
  problem.guesses = read_guesses(text, root);
  for (const TomlNode& entry : root.entries_of("cpu_size")) {
    if (problem.size.find(entry.key) == nullptr)
      throw InputError(entry.place, unknown_name("size", entry.key, problem.size.names()));
  }
  read_body(root, load_source, problem);
  if (problem.space.parameters.empty())
    throw InputError({path}, "there is nothing to tune: [parameters] is missing or empty");
  problem.starts = read_starts(root.find("starts"), problem.space);
  problem.defaults = read_starts(root.find("defaults"), problem.space);
  if (const TomlNode* rules = root.find("prefer")) {
    for (const TomlNode& rule : rules->items()) problem.prefer.push_back(rule.expression());
  }
  check_problem(problem);
  return problem;
}

Problem read_problem_file(const std::string& path) {
  return parse_problem(read_text(path, most_problem_bytes), path,
                       [&path](const std::string& source, KernelSpec& kernel) {
                         kernel.source.name = (std::filesystem::absolute(path).parent_path() / source).string();
                         kernel.source.text = read_text(kernel.source.name, most_source_bytes);
                       });
}

}  // namespace warpfit
