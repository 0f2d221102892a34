#include <filesystem>

#include "core/text.hpp"
#include "problem_file/problem_tables.hpp"

namespace warpfit {
namespace {

std::string path_in(const std::string& folder, const std::string& path) { return std::filesystem::path(folder) / path; }

std::vector<Expression> read_dimensions(const TomlNode& node) {
  std::vector<Expression> dimensions;
  for (const TomlNode& item : node.items()) dimensions.push_back(item.expression());
  if (dimensions.empty() || dimensions.size() > 3) node.refuse("must have 1 to 3 dimensions");
  return dimensions;
}

LoopSpec read_loop(const TomlNode& node) {
  const std::string& text = node.text();
  const std::size_t in = find_word(text, "in", 0);
  const std::string variable(trim(std::string_view(text).substr(0, in)));
  if (in == std::string::npos || !is_identifier(variable)) node.refuse("must be like \"k in range(0, n, 16)\"");
  return {variable, Expression(std::string(trim(std::string_view(text).substr(in + 2))), node.place)};
}

std::vector<LaunchSpec> read_launches(const TomlNode& root, std::string_view key) {
  const TomlNode* list = root.find(key);
  std::vector<LaunchSpec> launches;
  if (list == nullptr) return launches;
  for (const TomlNode& node : list->items()) {
    node.allow({"kernel", "grid", "block", "shared", "args", "for", "cooperative"});
    LaunchSpec launch{.kernel = std::string(trim(node.at("kernel").text())),
                      .grid = read_dimensions(node.at("grid")),
                      .block = read_dimensions(node.at("block")),
                      .place = node.at("kernel").place};
    if (const TomlNode* shared = node.find("shared")) launch.shared = shared->expression();
    for (const TomlNode& item : node.at("args").items()) launch.args.push_back(read_argument(item, root, false));
    if (const TomlNode* loop = node.find("for")) launch.loop = read_loop(*loop);
    if (const TomlNode* cooperative = node.find("cooperative")) launch.cooperative = cooperative->flag();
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
    // One with a comma may be a list, which CompilerOptions reads.
    if (options[i].starts_with("-I") && options[i].find(',') == std::string::npos) {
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
                    .launches = read_launches(root, "launch"),
                    .reference = read_launches(root, "reference"),
                    .tolerance = read_tolerance(root.find("verify"))};
  for (const TomlNode& entry : root.entries_of("defines")) {
    if (!is_identifier(entry.key)) entry.refuse("is not a valid macro name");
  }
  for (const TomlNode& entry : root.entries_of("buffers")) kernel.buffers.push_back(read_buffer(entry, folder));
  for (const TomlNode& entry : root.entries_of("variables")) {
    const ArgumentSpec value = read_argument(entry, root, true);
    if (value.kind == ArgumentSpec::Kind::local) entry.refuse("cannot be local memory");
    kernel.variables.push_back({entry.key, value, entry.place});
  }
  read_options(root, folder, kernel);
  if (const TomlNode* compiler = root.find("compiler")) kernel.compiler = lower_case(compiler->text());
  kernel.folder = folder;
  for (const std::string& path : root.texts_of("inputs")) kernel.inputs.push_back(path_in(folder, path));
  return kernel;
}

}  // namespace warpfit
