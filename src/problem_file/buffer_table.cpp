// The entries of [buffers].
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "core/enum_names.hpp"
#include "problem_file/problem_tables.hpp"
#include "source/placeholders.hpp"

namespace warpfit {
namespace {

Role read_role(const TomlNode& node) {
  constexpr std::array<std::string_view, 4> names = {"input", "output", "inout", "scratch"};
  if (const auto role = enum_named<Role>(names, node.text())) return *role;
  throw InputError(node.place, unknown_name("role", node.text(), {names.begin(), names.end()}));
}

FileFill read_file_fill(const TomlNode& node, const std::string& folder) {
  const std::string path = std::filesystem::path(folder) / node.text();
  // A file that really has braces in its name is itself.
  std::error_code unreadable;
  if (placeholders_in(node.text()).empty() || std::filesystem::exists(path, unreadable)) return {path};
  return {folder, node.text()};
}

// Either may be null.
Fill read_generated_fill(const TomlNode* fill, const TomlNode* range) {
  if (fill != nullptr && !(fill->scalar() == Value("random"))) {
    if (range != nullptr) range->refuse("goes with fill = \"random\"");
    return fill->expression();
  }
  if (range == nullptr) return RandomFill{};
  const std::vector<TomlNode> bounds = range->items();
  const auto is_number = [](const TomlNode& bound) { return bound.scalar().is_number(); };
  if (bounds.size() != 2 || (std::ranges::all_of(bounds, is_number) && bounds[0].number() >= bounds[1].number())) {
    range->refuse("must be [low, high], with low under high");
  }
  return RandomFill{bounds[0].expression(), bounds[1].expression()};
}

bool is_by_fields(const TomlNode* node) { return node != nullptr && node->kind == TomlNode::Kind::table; }

// `fill` and `range` are each a value for the field at `path`, a table of the fields inside it, or null.
void read_field_fills(const std::string& path, const TomlNode* fill, const TomlNode* range,
                      std::vector<FieldFill>& fills) {
  const TomlNode* own_fill = is_by_fields(fill) ? nullptr : fill;
  const TomlNode* own_range = is_by_fields(range) ? nullptr : range;
  if (!path.empty() && (own_fill != nullptr || own_range != nullptr))
    fills.push_back({path, read_generated_fill(own_fill, own_range)});
  const auto inner = [](const TomlNode* table, const std::string& key) {
    return is_by_fields(table) ? table->find(key) : nullptr;
  };
  for (const TomlNode* table : {fill, range}) {
    if (!is_by_fields(table)) continue;
    for (const TomlNode& entry : table->children) {
      if (table == range && inner(fill, entry.key) != nullptr) continue;
      read_field_fills(path.empty() ? entry.key : path + "." + entry.key, inner(fill, entry.key),
                       inner(range, entry.key), fills);
    }
  }
}

void read_fills(const TomlNode& node, const std::string& folder, BufferSpec& buffer) {
  const TomlNode* fill = node.find("fill");
  const TomlNode* range = node.find("range");
  if (const TomlNode* file = node.find("file")) {
    for (const TomlNode* other : {fill, range}) {
      if (other != nullptr) other->refuse("and 'file' exclude each other");
    }
    buffer.fill = read_file_fill(*file, folder);
  } else if (fill != nullptr || range != nullptr || buffer.role == Role::input || buffer.role == Role::inout) {
    buffer.fill = read_generated_fill(is_by_fields(fill) ? nullptr : fill, is_by_fields(range) ? nullptr : range);
    read_field_fills("", fill, range, buffer.field_fills);
  }
}

void read_parts(const TomlNode& list, BufferSpec& buffer) {
  if (buffer.fill && !std::holds_alternative<FileFill>(*buffer.fill))
    list.refuse("goes with a 'file', or with an output");
  for (const TomlNode& part : list.items()) {
    part.allow({"at", "type"});
    buffer.parts.push_back({part.at("at").expression(), part.at("type").text()});
  }
}

std::optional<double> read_bound(const TomlNode* node) {
  if (node == nullptr) return std::nullopt;
  if (!std::isfinite(node->number()) || node->number() < 0) node->refuse("must be a finite number, and not negative");
  return node->number();
}

void read_combine(const TomlNode& node, BufferSpec& buffer) {
  constexpr std::array<std::pair<std::string_view, Combine>, 3> ways = {
      {{"sum", Combine::sum}, {"min", Combine::min}, {"max", Combine::max}}};
  const auto* way = std::ranges::find(ways, node.text(), &std::pair<std::string_view, Combine>::first);
  if (way == ways.end())
    throw InputError(node.place, unknown_name("way to combine", node.text(), {"sum", "min", "max"}));
  if (buffer.unordered) node.refuse("and 'unordered' exclude each other");
  if (!buffer.parts.empty()) node.refuse("and 'parts' exclude each other");
  buffer.combine = way->second;
}

}  // namespace

BufferSpec read_buffer(const TomlNode& node, const std::string& folder) {
  node.allow({"type", "count", "role", "fill", "range", "file", "expected", "symbol", "parts", "unordered", "rtol",
              "atol", "combine", "perturb"});
  BufferSpec buffer{.name = node.key, .type = node.at("type").text(), .place = node.place};
  if (const TomlNode* role = node.find("role")) buffer.role = read_role(*role);
  read_fills(node, folder, buffer);
  if (const TomlNode* symbol = node.find("symbol")) buffer.symbol = symbol->text();
  const TomlNode* expected = node.find("expected");
  const TomlNode* unordered = node.find("unordered");
  for (const TomlNode* key : {expected, unordered, node.find("rtol"), node.find("atol"), node.find("combine")}) {
    if (key != nullptr && buffer.role != Role::output && buffer.role != Role::inout)
      key->refuse("goes with an output or inout buffer");
  }
  if (expected != nullptr) buffer.expected = read_file_fill(*expected, folder);
  buffer.unordered = unordered != nullptr && unordered->flag();
  if (node.find("count") != nullptr || (node.find("file") == nullptr && !buffer.expected))
    buffer.count = node.at("count").expression();
  if (buffer.role == Role::output && buffer.fill) {
    node.refuse("is an output, which starts poisoned; to start from a fill, make it role = \"inout\"");
  }
  if (!buffer.symbol.empty() && buffer.role == Role::scratch) node.refuse("has a 'symbol', so it cannot be scratch");
  if (const TomlNode* parts = node.find("parts")) read_parts(*parts, buffer);
  buffer.tolerance = {read_bound(node.find("rtol")), read_bound(node.find("atol"))};
  if (const TomlNode* combine = node.find("combine")) read_combine(*combine, buffer);
  if (const TomlNode* perturb = node.find("perturb")) {
    if (buffer.role != Role::input && buffer.role != Role::inout) perturb->refuse("goes with an input or inout buffer");
    buffer.perturb = perturb->flag();
  }
  return buffer;
}

}  // namespace warpfit
