#include "data/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>

#include "core/error.hpp"
#include "data/elements.hpp"

namespace warpfit {
namespace {

constexpr int most_npy_nesting = 32;
// As for a buffer's element.
constexpr std::size_t most_npy_item_bytes = std::size_t{1} << 20;
constexpr std::size_t most_npy_fields = 4096;

InputError damaged_npy(std::string_view part) {
  return InputError(fmt::format("has a damaged {} in its header", part));
}

// A string, a bare word or number, or the items of a list, tuple or dictionary (there keys and values take turns).
struct PythonLiteral {
  char opener = '\0';  // The bracket or the quote; none for a bare word.
  std::string_view text;
  std::vector<PythonLiteral> items;

  bool is_string() const { return opener == '\'' || opener == '"'; }
};

void skip_any_of(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

PythonLiteral take_literal(std::string_view& text, int depth) {
  if (depth > most_npy_nesting)
    throw InputError(fmt::format("nests its type over the limit of {} levels", most_npy_nesting));
  skip_any_of(text, " \t\r\n");
  if (text.empty()) throw damaged_npy("dictionary");
  PythonLiteral literal{.opener = text.front()};
  if (const std::size_t bracket = std::string_view("([{").find(literal.opener); bracket != std::string_view::npos) {
    text.remove_prefix(1);
    for (skip_any_of(text, " \t\r\n"); !text.starts_with(")]}"[bracket]); skip_any_of(text, " \t\r\n,:")) {
      literal.items.push_back(take_literal(text, depth + 1));
    }
    text.remove_prefix(1);
    return literal;
  }
  std::size_t end = 0;
  if (literal.is_string()) {
    for (end = 1; end < text.size() && text[end] != literal.opener;) end += text[end] == '\\' ? 2 : 1;
    if (end >= text.size()) throw damaged_npy("string");
    literal.text = text.substr(1, end++ - 1);
  } else {
    while (end < text.size() && std::isalnum(static_cast<unsigned char>(text[end])) != 0) ++end;
    if (end == 0) throw damaged_npy("dictionary");
    literal = {.text = text.substr(0, end)};
  }
  text.remove_prefix(end);
  return literal;
}

// Python 2 wrote long integers with an L.
std::size_t npy_number(std::string_view text, std::string_view part) {
  if (text.ends_with('L')) text.remove_suffix(1);
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw damaged_npy(part);
  return number;
}

std::vector<std::size_t> npy_extents(const PythonLiteral& shape) {
  if (shape.opener == '\0') return {npy_number(shape.text, "shape")};
  std::vector<std::size_t> extents;
  for (const PythonLiteral& extent : shape.items) extents.push_back(npy_number(extent.text, "shape"));
  return extents;
}

std::size_t within_item_limit(std::size_t a, std::size_t b) {
  if (a != 0 && b > most_npy_item_bytes / a) {
    throw InputError(fmt::format("has items over the limit of {} bytes", most_npy_item_bytes));
  }
  return a * b;
}

NpyField plain_npy_field(std::string_view descr) {
  NpyField field{.descr = std::string(descr), .is_big_endian = descr.starts_with('>')};
  skip_any_of(descr, "<>|=");
  if (descr.empty()) throw damaged_npy("type");
  field.kind = descr.front();
  if (std::string_view("iufbcSV").find(field.kind) == std::string_view::npos) {
    throw InputError(fmt::format("holds '{}' elements, which are not numbers", field.descr));
  }
  field.size = within_item_limit(1, npy_number(descr.substr(1), "type"));
  if (field.kind == 'c') field = {"", field.descr, 'f', field.is_big_endian, field.size / 2, 0, 2};
  if (field.kind == 'S' || field.kind == 'V') field = {"", field.descr, 'V', false, 1, 0, field.size};
  if (field.size == 0) throw damaged_npy("type");
  return field;
}

// Appends the numbers of one value of this type to the item, at its present end.
void add_npy_type(const PythonLiteral& type, std::size_t copies, std::string_view name, NpyHeader& header) {
  if (type.is_string()) {
    NpyField field = plain_npy_field(type.text);
    field.name = name;
    field.offset = header.item_bytes;
    field.count = within_item_limit(field.count, copies);
    header.item_bytes = within_item_limit(1, header.item_bytes + within_item_limit(field.count, field.size));
    if (field.count > 0) header.fields.push_back(std::move(field));
    return;
  }
  NpyHeader record;
  for (const PythonLiteral& member : type.items) {
    if (member.items.size() < 2 || member.items.size() > 3) throw damaged_npy("type");
    std::size_t repeats = 1;
    if (member.items.size() == 3) {
      for (const std::size_t extent : npy_extents(member.items[2])) repeats = within_item_limit(repeats, extent);
    }
    // A field with a title is named by the pair (title, name).
    const PythonLiteral& label = member.items[0].items.empty() ? member.items[0] : member.items[0].items.back();
    const std::size_t known_fields = record.fields.size();
    add_npy_type(member.items[1], repeats, label.text, record);
    // NumPy writes padding as a field with no name.
    if (label.text.empty()) record.fields.resize(known_fields);
  }
  if (type.opener != '[' || record.item_bytes == 0) throw damaged_npy("type");
  const std::size_t end = within_item_limit(1, header.item_bytes + within_item_limit(record.item_bytes, copies));
  if (header.fields.size() + record.fields.size() * copies > most_npy_fields) {
    throw InputError(fmt::format("has items with over the limit of {} fields", most_npy_fields));
  }
  for (std::size_t copy = 0; copy < copies && !record.fields.empty(); ++copy) {
    for (NpyField field : record.fields) {
      if (!name.empty()) field.name = name;
      field.offset += header.item_bytes + copy * record.item_bytes;
      header.fields.push_back(std::move(field));
    }
  }
  header.item_bytes = end;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view start) {
  // The magic and two bytes of version are followed by the header's length, which is wider after version 1.
  constexpr std::size_t length_at = 8;
  if (start.size() < length_at + 4) throw InputError("is cut short in its header");
  const bool is_first_version = start[npy_magic.size()] == 1;
  const std::byte* length_bytes = std::as_bytes(std::span(start)).data() + length_at;
  const std::size_t length =
      is_first_version ? load_element<std::uint16_t>(length_bytes, 0) : load_element<std::uint32_t>(length_bytes, 0);
  NpyHeader header{.data_offset = length_at + (is_first_version ? 2 : 4) + length};
  if (header.data_offset > most_npy_header_bytes) {
    throw InputError(fmt::format("has a header over the limit of {} bytes", most_npy_header_bytes));
  }
  if (header.data_offset > start.size()) throw InputError("is cut short in its header");

  std::string_view text = start.substr(header.data_offset - length, length);
  const std::vector<PythonLiteral> entries = take_literal(text, 0).items;
  const auto entry = [&entries](std::string_view key) -> const PythonLiteral& {
    for (std::size_t i = 0; i + 1 < entries.size(); i += 2) {
      if (entries[i].text == key) return entries[i + 1];
    }
    throw InputError(fmt::format("has no '{}' in its header", key));
  };
  header.is_structured = !entry("descr").is_string();
  header.fortran_order = entry("fortran_order").text == "True";
  header.shape = npy_extents(entry("shape"));
  add_npy_type(entry("descr"), 1, "", header);
  if (header.fields.empty()) throw damaged_npy("type");
  return header;
}

}  // namespace warpfit
