#include "capture/problem_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "capture/block_parameters.hpp"
#include "core/text.hpp"
#include "scaffold/parameter_option.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

// A list that is longer gets a line for each item.
constexpr std::size_t longest_list_line = 110;

std::string toml_list(const std::string& key, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  const std::string line = fmt::format("{} = [{}]\n", key, join(items, ", "));
  return line.size() <= longest_list_line ? line : fmt::format("{} = [\n  {},\n]\n", key, join(items, ",\n  "));
}

std::vector<std::string> toml_strings(std::vector<std::string> texts) {
  for (std::string& text : texts) text = toml_text(text);
  return texts;
}

// Braces in an option or a path would be read as a placeholder.
std::string with_braces_doubled(const std::string& text) {
  std::string doubled;
  for (const char letter : text) doubled.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return doubled;
}

class ProblemWriter {
 public:
  ProblemWriter(const LaunchFacts& facts, const KernelSource& source, const CapturedLaunch& launch,
                const CapturedSizes& sizes)
      : facts_(facts),
        source_(source),
        launch_(launch),
        sizes_(sizes),
        block_(choose_block(source, sizes, facts.required_block)) {}

  std::vector<std::string> write() {
    add_head();
    add_sizes();
    add_parameters();
    add_defines();
    add_buffers();
    if (!launch_.variables.empty()) pieces_.emplace_back("\n[variables]\n");
    for (const std::string& line : launch_.variables) pieces_.push_back(with_values(line) + "\n");
    add_launch();
    return std::move(pieces_);
  }

 private:
  std::string threads_in_block() const {
    std::vector<std::string> axes = block_.axes;
    std::erase(axes, "1");
    return axes.empty() ? "1" : join(axes, " * ");
  }

  // Shared memory may or may not grow with the block, so a larger block gets more and a smaller one no less.
  std::string shared_expression(const std::string& key) const {
    std::string bytes = sizes_.expression(key);
    const std::int64_t seen = whole_value(sizes_.captures.front(), key);
    if (seen == 0 || block_.was_left_to_driver) return bytes;
    const std::string threads = threads_in_block();
    if (seen % block_.default_threads == 0)
      return fmt::format("max({}, {} * {})", bytes, seen / block_.default_threads, threads);
    return fmt::format("max({}, {} * {} // {})", bytes, seen, threads, block_.default_threads);
  }

  std::string with_values(const std::string& text) const {
    std::vector<std::string> parts = split(text, marker_edge);
    for (std::size_t i = 1; i < parts.size(); i += 2) {
      parts[i] = parts[i].starts_with("local ") ? shared_expression(parts[i]) : sizes_.expression(parts[i]);
      const bool stands_in_call = parts[i - 1].ends_with('(') && parts[i].starts_with('(') && parts[i].ends_with(')');
      if (stands_in_call) parts[i] = parts[i].substr(1, parts[i].size() - 2);
    }
    return join(parts, "");
  }

  void add_head() {
    std::vector<std::string> folders;
    for (const std::string& folder : source_.include_dirs)
      folders.push_back(source_.folder() + (folder == "." ? "" : "/" + folder));
    std::vector<std::string> options;
    for (const std::string& option : source_.options) options.push_back(with_braces_doubled(option));
    pieces_.push_back(
        fmt::format("# Written by `warpfit capture`. The data, and the results that every variant must match, are the "
                    "program's own.\n"
                    "name = {}\nsource = {}\n{}{}",
                    toml_text(source_.name), toml_text(source_.folder() + "/" + source_.files.front().name),
                    toml_list("include_dirs", toml_strings(folders)), toml_list("options", toml_strings(options))));
    // A block of under a warp wastes its lanes.
    constexpr std::int64_t warp = 32;
    const bool has_floor = block_.axes.size() > 1 && block_.default_threads >= warp;
    pieces_.push_back(fmt::format("constraints = [\"{}{} <= device.max_threads\"]\n",
                                  has_floor ? fmt::format("{} <= ", warp) : "", threads_in_block()));
  }

  void add_sizes() {
    std::vector<std::string> captured;
    for (std::size_t i = 0; i < sizes_.captures.size(); ++i) captured.push_back(sizes_.size_text(i));
    pieces_.emplace_back("\n[size]\n");
    pieces_.push_back(fmt::format("# Captured at: {}\n", join(captured, "  ")));
    std::string lines;
    for (const auto& [name, key] : sizes_.names)
      lines += fmt::format("{} = {}\n", name, whole_value(sizes_.captures.front(), key));
    pieces_.push_back(lines);
  }

  void add_parameters() {
    pieces_.push_back(fmt::format(
        "\n[parameters]\n# {}\n",
        block_.was_left_to_driver ? "The program left the work-group's size to the driver, so its default is a guess."
                                  : "The defaults are the launch that was seen."));
    // There is a piece for every axis that a later capture might add.
    const std::size_t end = pieces_.size() + source_.parameters.size() + 3;
    for (const Parameter& parameter : block_.parameters) pieces_.push_back(parameter_line(parameter) + "\n");
    pieces_.resize(end);
  }

  void add_defines() {
    if (!source_.defines.empty()) pieces_.emplace_back("\n[defines]\n");
    for (const auto& define : source_.defines) {
      const std::string expression = sizes_.expression("define " + define.first);
      pieces_.push_back(fmt::format("{} = {}\n", define.first,
                                    Value::parse(expression).is_int() ? expression : toml_text(expression)));
    }
  }

  void add_buffers() {
    std::vector<std::string> placeholders;
    for (const SizeName& size : sizes_.names) placeholders.push_back("{" + size.name + "}");
    const std::string folder = data_folder(source_.name) + "/" + join(placeholders, "x") + "/";
    pieces_.emplace_back("\n[buffers]\n");
    for (const CapturedBuffer& buffer : launch_.buffers) {
      std::string keys =
          fmt::format("type = {}, file = {}", toml_text(buffer.type), toml_text(folder + data_file(buffer)));
      if (buffer.role == Role::inout)
        keys += fmt::format(", role = \"inout\", expected = {}", toml_text(folder + expected_file(buffer)));
      if (!buffer.symbol.empty()) keys += ", symbol = " + toml_text(buffer.symbol);
      if (!buffer.parts.empty()) keys += fmt::format(", parts = [{}]", with_values(join(buffer.parts, ", ")));
      pieces_.push_back(fmt::format("{} = {{ {} }}\n", buffer.name, keys));
    }
  }

  void add_launch() {
    std::vector<std::string> grid;
    for (std::size_t axis = 0; axis < block_.axes.size(); ++axis)
      grid.push_back(sizes_.grid_expression(axis, block_.axes[axis]));
    std::vector<std::string> arguments;
    for (const std::string& argument : launch_.arguments) arguments.push_back(with_values(argument));
    const std::string shared = shared_expression(shared_key);

    pieces_.push_back(fmt::format("\n[[launch]]\nkernel = {}\n", toml_text(source_.kernel)));
    pieces_.push_back(toml_list("grid", toml_strings(grid)));
    pieces_.push_back(toml_list("block", toml_strings(block_.axes)) +
                      (shared == "0" ? "" : "shared = " + toml_text(shared) + "\n") +
                      (facts_.is_cooperative ? "cooperative = true\n" : ""));
    pieces_.push_back(arguments.empty() ? "args = []\n" : toml_list("args", arguments));
  }

  const LaunchFacts& facts_;
  const KernelSource& source_;
  const CapturedLaunch& launch_;
  const CapturedSizes& sizes_;
  BlockChoice block_;
  std::vector<std::string> pieces_;
};

}  // namespace

void add_defines(const KernelSource& source, CapturedLaunch& launch) {
  for (const auto& [name, text] : source.defines) {
    // Only a plain integer means the same to an expression and to the compiler. "010" and "1.0f" must stay text.
    const Value value = Value::parse(text);
    const bool is_integer = value.is_int() && value.text() == text;
    launch.values["define " + name] = is_integer ? text : "'" + text + "'";
    if (is_integer) launch.integer_macros.push_back("define " + name);
  }
}

std::string structure_hash(const KernelSource& source, const CapturedLaunch& launch) {
  Hasher hasher;
  hasher.add(source.hash);
  for (const std::string& argument : launch.arguments) hasher.add(argument);
  for (const std::string& variable : launch.variables) hasher.add(variable);
  for (const CapturedBuffer& buffer : launch.buffers) {
    hasher.add(buffer.name)
        .add(buffer.type)
        .add(buffer.role == Role::inout ? "inout" : "input")
        .add(join(buffer.parts, ","));
  }
  return hasher.hex();
}

std::vector<std::string> problem_pieces(const LaunchFacts& facts, const KernelSource& source,
                                        const CapturedLaunch& launch, const CapturedSizes& sizes) {
  return ProblemWriter(facts, source, launch, sizes).write();
}

std::string data_folder(const std::string& problem) { return problem + ".data"; }
std::string data_file(const CapturedBuffer& buffer) { return buffer.name + ".bin"; }
std::string expected_file(const CapturedBuffer& buffer) { return buffer.name + ".expected.bin"; }

}  // namespace warpfit::capture
