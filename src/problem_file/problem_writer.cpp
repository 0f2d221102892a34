#include "problem_file/problem_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/text.hpp"
#include "problem_file/as_toml.hpp"
#include "problem_file/capture_table.hpp"
#include "problem_file/entry_lines.hpp"
#include "problem_file/guesses.hpp"

namespace warpfit {
namespace {

// A list that is longer gets a line for each item, and a comment is wrapped.
constexpr std::size_t longest_written_line = 118;

std::string comment_lines(const std::string& comment) {
  std::string text;
  for (const std::string& paragraph : split(comment, '\n')) {
    std::string line = "#";
    for (const std::string& word : split(paragraph, ' ')) {
      if (line.size() > 1 && line.size() + 1 + word.size() > longest_written_line) {
        text += std::exchange(line, "#") + "\n";
      }
      line += " " + word;
    }
    text += std::string(trim(line)) + "\n";
  }
  return text;
}

// TOML allows no control character in a comment.
std::string as_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < 0x20 || letter == 0x7f; }, ' ');
  return text;
}

std::string argument_text(const ArgumentSpec& argument);

std::string structure_text(const ArgumentSpec& structure) {
  const bool is_in_order = !structure.members.empty() && structure.members.front().field.empty();
  if (is_in_order) return as_toml::list(as_toml::each(structure.members, argument_text));
  as_toml::Fields fields;
  for (const ArgumentSpec& member : structure.members) fields.emplace_back(member.field, argument_text(member));
  return as_toml::table(fields);
}

std::string argument_text(const ArgumentSpec& argument) {
  const std::string& value = argument.value.text();
  switch (argument.kind) {
    case ArgumentSpec::Kind::buffer:
      return as_toml::value(value == "0" ? argument.name : argument.name + " + " + value);
    case ArgumentSpec::Kind::scalar:
      return as_toml::value(fmt::format("{}({})", argument.name, value));
    case ArgumentSpec::Kind::local:
      return as_toml::value(fmt::format("local({})", value));
    case ArgumentSpec::Kind::null:
      return as_toml::value("null");
    case ArgumentSpec::Kind::untyped:
      return as_toml::expression(argument.value);
    case ArgumentSpec::Kind::structure:
      break;
  }
  return structure_text(argument);
}

std::string parameter_text(const Parameter& parameter) {
  as_toml::Fields fields = {{"values", as_toml::list(as_toml::each(parameter.values, as_toml::value))},
                            {"default", as_toml::value(parameter.default_value)}};
  if (parameter.overrides) fields.emplace_back("overrides", "true");
  if (parameter.launch_bounds) fields.emplace_back("launch_bounds", "true");
  if (!parameter.fixes.empty()) {
    fields.emplace_back("fixes", as_toml::list(as_toml::each(parameter.fixes, as_toml::value)));
  }
  return as_toml::table(fields);
}

std::string start_text(const StartSpec& start) {
  as_toml::Fields fields;
  for (const auto& [name, expression] : start.values) fields.emplace_back(name, as_toml::expression(expression));
  if (start.when) fields.emplace_back("when", as_toml::expression(*start.when));
  return as_toml::table(fields);
}

// A buffer's `fill` and `range`. Each is one value for the whole element, or a table of the element's fields.
class GeneratedFills {
 public:
  // `field` is a path such as "position.x", or empty for the whole element.
  void add(const std::string& field, const Fill& fill) {
    if (const auto* expression = std::get_if<Expression>(&fill)) {
      fills_.emplace_back(field, as_toml::expression(*expression));
      return;
    }
    const auto& random = std::get<RandomFill>(fill);
    if (random.low && random.high) {
      ranges_.emplace_back(field, as_toml::list({as_toml::expression(*random.low), as_toml::expression(*random.high)}));
    } else {
      fills_.emplace_back(field, as_toml::value("random"));
    }
  }

  void append_to(as_toml::Fields& keys) const {
    if (!fills_.empty()) keys.emplace_back("fill", text_of(fills_));
    if (!ranges_.empty()) keys.emplace_back("range", text_of(ranges_));
  }

 private:
  // One key cannot be both, so the fields' values are written if there are any.
  static std::string text_of(const as_toml::Fields& values) {
    std::vector<std::string> assignments;
    for (const auto& [field, text] : values) {
      if (field.empty()) continue;
      assignments.push_back(join(as_toml::each(split(field, '.'), as_toml::key), ".") + " = " + text);
    }
    return assignments.empty() ? values.front().second : "{ " + join(assignments, ", ") + " }";
  }

  as_toml::Fields fills_;
  as_toml::Fields ranges_;
};

class ProblemWriter {
 public:
  ProblemWriter(const Problem& problem, const ProblemComments& comments)
      : problem_(problem),
        kernel_(std::get<KernelSpec>(problem.body)),
        comments_(comments),
        folder_(std::filesystem::absolute(problem.location).parent_path()) {}

  std::string write() {
    add_top_level();
    add_values("size", problem_.size);
    add_values("cpu_size", problem_.cpu_size);
    add_parameters();
    add_expressions("defines", kernel_.defines);
    add_buffers();
    add_variables();
    add_launches("launch", kernel_.launches);
    add_launches("reference", kernel_.reference);
    add_tolerance();
    add_expressions("metrics", problem_.metrics);
    if (comments_.contains("end")) text_ += "\n" + comment_lines(comments_.at("end"));
    if (kernel_.capture) add_capture(*kernel_.capture);
    return std::move(text_);
  }

 private:
  void add_comment(const std::string& entry) {
    if (const auto comment = comments_.find(entry); comment != comments_.end()) text_ += comment_lines(comment->second);
  }

  std::string mark_of(const std::string& entry) const {
    const std::string question = question_about(problem_, entry);
    return question.empty() ? "" : fmt::format("  {}: {}", fill_in_mark, as_one_line(question));
  }

  void begin_table(const std::string& name, const std::string& heading) {
    table_ = name;
    text_ += "\n" + heading + mark_of(name) + "\n";
    add_comment(name);
  }
  void begin_table(const std::string& name) { begin_table(name, "[" + name + "]"); }

  void add_entry(const std::string& key, const std::string& value) {
    const std::string entry = EntryLines{table_, key}.name();
    add_comment(entry);
    const std::size_t first_line_end = std::min(value.find('\n'), value.size());
    text_ += fmt::format("{} = {}{}{}\n", as_toml::key(key), value.substr(0, first_line_end), mark_of(entry),
                         value.substr(first_line_end));
  }

  // An empty list is left out.
  void add_list(const std::string& key, const std::vector<std::string>& items) {
    if (items.empty()) return;
    const std::string line = as_toml::list(items);
    const bool fits = key.size() + std::string_view(" = ").size() + line.size() <= longest_written_line;
    add_entry(key, fits ? line : fmt::format("[\n  {},\n]", join(items, ",\n  ")));
  }

  void add_text(const std::string& key, const std::string& text) {
    if (!text.empty()) add_entry(key, as_toml::value(text));
  }

  // Links among the folders are resolved, so that each ".." leads where it seems to. The file keeps its own name.
  std::string relative_path(const std::filesystem::path& path) const {
    return (std::filesystem::relative(path.parent_path(), folder_) / path.filename()).lexically_normal();
  }

  std::vector<std::string> path_texts(const std::vector<std::string>& paths) const {
    return as_toml::each(paths, [this](const std::string& path) { return as_toml::value(relative_path(path)); });
  }

  std::string file_text(const Fill& fill) const {
    const auto& file = std::get<FileFill>(fill);
    if (file.pattern.empty()) return as_toml::value(relative_path(file.path));
    const std::filesystem::path folder = with_braces_doubled(std::filesystem::relative(file.path, folder_));
    return as_toml::value(folder == "." ? file.pattern : (folder / file.pattern).string());
  }

  void add_top_level() {
    add_comment("");
    add_text("unconfirmed_launch", problem_.unconfirmed_launch);
    add_text("name", problem_.name);
    add_text("description", problem_.description);
    add_text("source", relative_path(kernel_.source.name));
    add_text("compiler", kernel_.compiler);
    add_list("include_dirs", path_texts(kernel_.include_dirs));
    add_list("inputs", path_texts(kernel_.inputs));
    add_list("options", as_toml::each(kernel_.options, as_toml::value));
    add_list("constraints", as_toml::each(problem_.space.constraints, as_toml::expression));
    add_list("prefer", as_toml::each(problem_.prefer, as_toml::expression));
    add_list("defaults", as_toml::each(problem_.defaults, start_text));
    add_list("starts", as_toml::each(problem_.starts, start_text));
    add_list("other_sizes", as_toml::each(kernel_.other_sizes, [](const Size& size) { return as_toml::table(size); }));
  }

  void add_values(const std::string& table, const NamedValues& values) {
    if (!values.empty()) begin_table(table);
    for (const auto& [name, value] : values) add_entry(name, as_toml::value(value));
  }

  void add_expressions(const std::string& table, const std::vector<NamedExpression>& expressions) {
    if (!expressions.empty()) begin_table(table);
    for (const auto& [name, expression] : expressions) add_entry(name, as_toml::expression(expression));
  }

  void add_parameters() {
    begin_table("parameters");
    for (const Parameter& parameter : problem_.space.parameters) add_entry(parameter.name, parameter_text(parameter));
  }

  void add_fill(const BufferSpec& buffer, as_toml::Fields& keys) const {
    if (buffer.fill && std::holds_alternative<FileFill>(*buffer.fill)) {
      keys.emplace_back("file", file_text(*buffer.fill));
      return;
    }
    GeneratedFills fills;
    if (buffer.fill) fills.add("", *buffer.fill);
    for (const FieldFill& field : buffer.field_fills) fills.add(field.field, field.fill);
    fills.append_to(keys);
  }

  std::string buffer_text(const BufferSpec& buffer) const {
    constexpr std::array<const char*, 4> role_names = {"input", "output", "inout", "scratch"};
    constexpr std::array<const char*, 4> combine_names = {"", "sum", "min", "max"};
    const auto part_text = [](const PartSpec& part) {
      return as_toml::table(as_toml::Fields{{"at", as_toml::expression(part.at)}, {"type", as_toml::value(part.type)}});
    };

    as_toml::Fields keys = {{"type", as_toml::value(buffer.type)}};
    if (buffer.count) keys.emplace_back("count", as_toml::expression(*buffer.count));
    add_fill(buffer, keys);
    if (buffer.role != Role::input) {
      keys.emplace_back("role", as_toml::value(role_names.at(static_cast<std::size_t>(buffer.role))));
    }
    if (buffer.expected) keys.emplace_back("expected", file_text(*buffer.expected));
    if (!buffer.symbol.empty()) keys.emplace_back("symbol", as_toml::value(buffer.symbol));
    if (!buffer.parts.empty()) keys.emplace_back("parts", as_toml::list(as_toml::each(buffer.parts, part_text)));
    if (buffer.unordered) keys.emplace_back("unordered", "true");
    if (buffer.combine != Combine::none) {
      keys.emplace_back("combine", as_toml::value(combine_names.at(static_cast<std::size_t>(buffer.combine))));
    }
    if (buffer.tolerance.rtol) keys.emplace_back("rtol", as_toml::value(*buffer.tolerance.rtol));
    if (buffer.tolerance.atol) keys.emplace_back("atol", as_toml::value(*buffer.tolerance.atol));
    if (!buffer.perturb) keys.emplace_back("perturb", "false");
    return as_toml::table(keys);
  }

  void add_buffers() {
    begin_table("buffers");
    for (const BufferSpec& buffer : kernel_.buffers) add_entry(buffer.name, buffer_text(buffer));
  }

  void add_variables() {
    if (!kernel_.variables.empty()) begin_table("variables");
    for (const VariableSpec& variable : kernel_.variables) add_entry(variable.name, argument_text(variable.value));
  }

  void add_launch(const LaunchSpec& launch) {
    add_text("kernel", launch.kernel);
    if (launch.loop) add_text("for", launch.loop->variable + " in " + launch.loop->values.text());
    add_list("grid", as_toml::each(launch.grid, as_toml::expression));
    add_list("block", as_toml::each(launch.block, as_toml::expression));
    if (launch.shared.text() != "0") add_entry("shared", as_toml::expression(launch.shared));
    if (launch.cooperative) add_entry("cooperative", "true");
    if (launch.args.empty()) add_entry("args", "[]");
    add_list("args", as_toml::each(launch.args, argument_text));
  }

  void add_launches(const std::string& list, const std::vector<LaunchSpec>& launches) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      begin_table(listed_table_name(list, i), "[[" + list + "]]");
      add_launch(launches[i]);
    }
  }

  void add_tolerance() {
    NamedValues values;
    if (kernel_.tolerance.rtol) values.set("rtol", *kernel_.tolerance.rtol);
    if (kernel_.tolerance.atol != 0) values.set("atol", kernel_.tolerance.atol);
    add_values("verify", values);
  }

  void add_capture(const CaptureRecord& record) {
    NamedValues size_keys;
    for (const auto& [name, key] : record.size_keys) size_keys.set(name, key);
    begin_table("capture");
    add_entry("kernel", as_toml::value(record.kernel));
    add_entry("device", as_toml::value(record.device));
    add_entry("structure", as_toml::value(record.structure));
    add_list("parameter_options", as_toml::each(record.parameter_options, as_toml::value));
    add_entry("size_keys", as_toml::table(size_keys));
    add_list("files", as_toml::each(record.files, original_file_text));
    add_text("source_root", record.source_root);
    add_list("build_macros", as_toml::each(record.build_macros, as_toml::value));
    add_list("launches", as_toml::each(record.launches, seen_launch_text));
    add_text("code_as_written", record.code_as_written);
    NamedValues entries;
    for (const auto& [name, hash] : record.entries_as_written) entries.set(name, hash);
    if (!entries.empty()) add_entry("entries_as_written", as_toml::table(entries));
  }

  const Problem& problem_;
  const KernelSpec& kernel_;
  const ProblemComments& comments_;
  std::filesystem::path folder_;
  std::string table_;  // The one that is being written.
  std::string text_;
};

}  // namespace

std::string problem_file_text(const Problem& problem, const ProblemComments& comments) {
  return ProblemWriter(problem, comments).write();
}

std::string with_braces_doubled(const std::string& text) {
  std::string doubled;
  for (const char letter : text) doubled.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return doubled;
}

}  // namespace warpfit
