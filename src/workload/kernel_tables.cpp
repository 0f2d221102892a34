#include <fmt/core.h>

#include <array>
#include <filesystem>

#include "core/enum_names.hpp"
#include "core/text.hpp"
#include "workload/problem_tables.hpp"

namespace warpfit {
namespace {

std::string path_in(const std::string& folder, const std::string& path) { return std::filesystem::path(folder) / path; }

Role read_role(const TomlNode& node) {
  constexpr std::array<std::string_view, 4> names = {"input", "output", "inout", "scratch"};
  if (const auto role = enum_named<Role>(names, node.text())) return *role;
  throw InputError(node.place, unknown_name("role", node.text(), {names.begin(), names.end()}));
}

std::optional<Fill> read_fill(const TomlNode& buffer, const std::string& folder) {
  const TomlNode* fill = buffer.find("fill");
  const TomlNode* range = buffer.find("range");
  const bool random = fill != nullptr && fill->scalar() == Value("random");
  if (range != nullptr && !random) range->refuse("goes with fill = \"random\"");
  if (const TomlNode* file = buffer.find("file")) {
    if (fill != nullptr) fill->refuse("and 'file' exclude each other");
    return FileFill{path_in(folder, file->text())};
  }
  if (fill == nullptr) return std::nullopt;
  if (!random) return fill->expression();
  if (range == nullptr) return RandomFill{};
  const std::vector<TomlNode> bounds = range->items();
  if (bounds.size() != 2 || bounds[0].number() >= bounds[1].number())
    range->refuse("must be [low, high], with low under high");
  return RandomFill{bounds[0].expression(), bounds[1].expression()};
}

BufferSpec read_buffer(const TomlNode& node, const std::string& folder) {
  node.allow({"type", "count", "role", "fill", "range", "file", "expected", "symbol"});
  BufferSpec buffer{
      .name = node.key, .type = node.at("type").text(), .fill = read_fill(node, folder), .place = node.place};
  if (node.find("count") != nullptr || node.find("file") == nullptr) buffer.count = node.at("count").expression();
  if (const TomlNode* role = node.find("role")) buffer.role = read_role(*role);
  if (const TomlNode* symbol = node.find("symbol")) buffer.symbol = symbol->text();
  if (const TomlNode* expected = node.find("expected")) {
    if (buffer.role != Role::output && buffer.role != Role::inout)
      expected->refuse("goes with an output or inout buffer");
    buffer.expected = FileFill{path_in(folder, expected->text())};
  }
  if (buffer.role == Role::output && buffer.fill) {
    node.refuse("is an output, which starts poisoned; to start from a fill, make it role = \"inout\"");
  }
  if (!buffer.symbol.empty() && buffer.role != Role::input) node.refuse("has a 'symbol', so it must be an input");
  if (!buffer.fill && (buffer.role == Role::input || buffer.role == Role::inout)) buffer.fill = RandomFill{};
  return buffer;
}

ArgumentSpec read_argument(const TomlNode& node) {
  if (node.kind == TomlNode::Kind::array) {
    if (node.children.empty()) node.refuse("has an empty struct");
    ArgumentSpec structure{.kind = ArgumentSpec::Kind::structure};
    for (const TomlNode& member : node.children) structure.members.push_back(read_argument(member));
    return structure;
  }
  if (!node.scalar().is_string()) {
    node.refuse(fmt::format("has a number with no type; write \"{}({})\"", node.value.is_float() ? "f32" : "i32",
                            node.value.text()));
  }
  const std::string_view text = trim(node.text());
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) {
    return {.name = std::string(text), .value = Expression("0", node.place)};
  }
  const std::string type(trim(text.substr(0, open)));
  return {.kind = type == "local" ? ArgumentSpec::Kind::local : ArgumentSpec::Kind::scalar,
          .name = type,
          .value = Expression(std::string(text.substr(open + 1, text.size() - open - 2)), node.place)};
}

std::vector<Expression> read_dimensions(const TomlNode& node) {
  std::vector<Expression> dimensions;
  for (const TomlNode& item : node.items()) dimensions.push_back(item.expression());
  if (dimensions.empty() || dimensions.size() > 3) node.refuse("must have 1 to 3 dimensions");
  return dimensions;
}

std::vector<LaunchSpec> read_launches(const TomlNode* list) {
  std::vector<LaunchSpec> launches;
  if (list == nullptr) return launches;
  for (const TomlNode& node : list->items()) {
    node.allow({"kernel", "grid", "block", "shared", "args"});
    LaunchSpec launch{.kernel = std::string(trim(node.at("kernel").text())),
                      .grid = read_dimensions(node.at("grid")),
                      .block = read_dimensions(node.at("block")),
                      .place = node.at("kernel").place};
    if (const TomlNode* shared = node.find("shared")) launch.shared = shared->expression();
    for (const TomlNode& item : node.at("args").items()) launch.args.push_back(read_argument(item));
    launches.push_back(std::move(launch));
  }
  if (launches.empty()) list->refuse("is empty");
  return launches;
}

Tolerance read_tolerance(const TomlNode* table) {
  Tolerance tolerance;
  if (table == nullptr) return tolerance;
  table->allow({"rtol", "atol"});
  for (const TomlNode& entry : table->entries()) {
    if (entry.number() < 0) entry.refuse("must not be negative");
    (entry.key == "rtol" ? tolerance.rtol.emplace() : tolerance.atol) = entry.number();
  }
  return tolerance;
}

// Include folders are taken out of the options, so that they are relative to the file and their headers are tracked.
void read_options(const TomlNode& root, const std::string& folder, KernelSpec& kernel) {
  for (const std::string& path : root.texts_of("include_dirs")) {
    kernel.include_dirs.push_back(path_in(folder, path));
    if (!std::filesystem::is_directory(kernel.include_dirs.back()))
      root.at("include_dirs").refuse("names " + path + ", which is not a folder");
  }
  const std::vector<std::string> options = root.texts_of("options");
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i].starts_with("-I")) {
      const bool apart = options[i] == "-I" && i + 1 < options.size();
      kernel.include_dirs.push_back(path_in(folder, apart ? options[++i] : std::string(trim(options[i].substr(2)))));
    } else {
      kernel.options.push_back(options[i]);
    }
  }
}

}  // namespace

KernelSpec read_kernel_tables(const TomlNode& root, const std::string& folder) {
  KernelSpec kernel{.defines = read_expressions(root, "defines"),
                    .launches = read_launches(root.find("launch")),
                    .reference = read_launches(root.find("reference")),
                    .tolerance = read_tolerance(root.find("verify"))};
  for (const TomlNode& entry : root.entries_of("defines")) {
    if (!is_identifier(entry.key)) entry.refuse("is not a valid macro name");
  }
  for (const TomlNode& entry : root.entries_of("buffers")) kernel.buffers.push_back(read_buffer(entry, folder));
  read_options(root, folder, kernel);
  if (const TomlNode* compiler = root.find("compiler")) kernel.compiler = lower_case(compiler->text());
  kernel.folder = folder;
  for (const std::string& path : root.texts_of("inputs")) kernel.inputs.push_back(path_in(folder, path));
  return kernel;
}

}  // namespace warpfit
