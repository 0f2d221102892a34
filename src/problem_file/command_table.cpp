#include "problem_file/problem_tables.hpp"

namespace warpfit {
namespace {

std::vector<std::string> read_arguments(const TomlNode* node) {
  if (node == nullptr) return {};
  if (node->kind != TomlNode::Kind::array || node->children.empty()) {
    node->refuse("must be a list of arguments, such as [\"./simulation\", \"--steps=10\"]; no shell reads it");
  }
  return node->texts();
}

double read_unit(const TomlNode& node) {
  const NamedValues units = {{"s", 1e3}, {"ms", 1.0}, {"us", 1e-3}, {"ns", 1e-6}};
  if (const Value* ms = units.find(node.text())) return ms->as_double();
  throw InputError(node.place, unknown_name("unit", node.text(), units.names()));
}

OutputPattern read_pattern(const TomlNode& node) { return {node.key, node.text(), node.place}; }

}  // namespace

CommandSpec read_command_table(const TomlNode& table, const std::string& folder) {
  table.allow({"build", "run", "check", "env", "time", "unit", "metrics", "inputs"});
  CommandSpec command{.folder = folder,
                      .build = read_arguments(table.find("build")),
                      .run = read_arguments(&table.at("run")),
                      .check = read_arguments(table.find("check")),
                      .inputs = table.texts_of("inputs"),
                      .place = table.at("run").place};
  for (const TomlNode& entry : table.entries_of("env"))
    command.environment.emplace_back(entry.key, entry.scalar().text());
  for (const TomlNode& entry : table.entries_of("metrics")) command.metrics.push_back(read_pattern(entry));
  if (const TomlNode* time = table.find("time")) command.time = read_pattern(*time);
  if (const TomlNode* unit = table.find("unit")) command.unit_ms = read_unit(*unit);
  return command;
}

}  // namespace warpfit
