#include "db/encoding.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace warpfit::db {
namespace {

// JSON has no infinity; this is how SQLite spells it.
constexpr std::string_view infinity = "9e999";

void append_quoted(std::string& json, std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  json += '"';
  for (const char c : text) {
    if (const auto byte = static_cast<unsigned char>(c); byte < 0x20) {
      json.append("\\u00").append({hex[byte / 16], hex[byte % 16]});
      continue;
    }
    if (c == '"' || c == '\\') json += '\\';
    json += c;
  }
  json += '"';
}

void append_value(std::string& json, const Value& value) {
  if (value.is_string()) {
    append_quoted(json, value.as_string());
  } else if (std::isnan(value.as_double())) {
    json += "null";
  } else if (std::isinf(value.as_double())) {
    json.append(value.as_double() < 0 ? "-" : "").append(infinity);
  } else {
    json += value.text();
  }
}

void append_entry(std::string& json, const NamedValues::Entry& entry) {
  if (json.size() > 1) json += ',';
  append_quoted(json, entry.first);
  json += ':';
  append_value(json, entry.second);
}

template <class Items, class AppendItem>
void append_list(std::string& json, const Items& items, AppendItem append_item) {
  json += '[';
  for (const auto& item : items) {
    if (&item != items.data()) json += ',';
    append_item(json, item);
  }
  json += ']';
}

class Parser {
 public:
  explicit Parser(std::string_view json) : rest_(json) {}

  bool at_end() const { return rest_.empty(); }

  // Reads `open` item, item... `close`.
  template <class ReadItem>
  bool list(char open, char close, ReadItem read_item) {
    if (!take(open)) return false;
    if (take(close)) return true;
    while (read_item()) {
      if (!take(',')) return take(close);
    }
    return false;
  }

  // Sets the entries of an object in `values`, and counts them.
  bool object(NamedValues& values, std::size_t& count) {
    std::string name;
    return list('{', '}', [&] {
      Value entry;
      if (!text(name) || !take(':') || !value(entry, '}')) return false;
      values.set(name, std::move(entry));
      ++count;
      return true;
    });
  }

  bool take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool text(std::string& text) {
    text.clear();
    if (!take('"')) return false;
    while (true) {
      text += take_until('"', '\\');
      if (take('"')) return true;
      if (!take('\\') || !escape(text)) return false;
    }
  }

  // `close` ends the list that it is in.
  bool value(Value& value, char close) {
    if (rest_.starts_with('"')) {
      std::string word;
      if (!text(word)) return false;
      value = std::move(word);
      return true;
    }
    const std::string_view token = take_until(',', close);
    if (token == "null") {
      value = std::numeric_limits<double>::quiet_NaN();
    } else if (token.ends_with(infinity)) {
      value = std::numeric_limits<double>::infinity() * (token.front() == '-' ? -1 : 1);
    } else {
      value = Value::parse(token);
    }
    return value.is_number();
  }

 private:
  std::string_view take_until(char a, char b) {
    const auto* end = std::ranges::find_if(rest_, [=](char c) { return c == a || c == b; });
    const std::string_view taken(rest_.begin(), end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool escape(std::string& text) {
    for (const char c : {'"', '\\'}) {
      if (!take(c)) continue;
      text += c;
      return true;
    }
    constexpr std::size_t length = 5;
    unsigned char code = 0;
    if (rest_.size() < length || !rest_.starts_with("u00")) return false;
    if (std::from_chars(&rest_[3], rest_.data() + length, code, 16).ptr != rest_.data() + length) return false;
    text += static_cast<char>(code);
    rest_.remove_prefix(length);
    return true;
  }

  std::string_view rest_;
};

// Sets the entries of `json` in `values`, and counts them.
std::optional<std::size_t> read_entries(std::string_view json, NamedValues& values) {
  Parser parser(json);
  std::size_t count = 0;
  return parser.object(values, count) && parser.at_end() ? std::optional(count) : std::nullopt;
}

}  // namespace

std::string encode(const NamedValues& values) {
  std::string json = "{";
  for (const NamedValues::Entry& entry : values) append_entry(json, entry);
  return json += '}';
}

std::string encode_sorted(const NamedValues& values) {
  std::vector<const NamedValues::Entry*> entries;
  entries.reserve(values.size());
  for (const NamedValues::Entry& entry : values) entries.push_back(&entry);
  std::ranges::sort(entries, [](const auto* a, const auto* b) { return a->first < b->first; });
  std::string json = "{";
  for (const NamedValues::Entry* entry : entries) append_entry(json, *entry);
  return json += '}';
}

std::string encode(const std::vector<std::string>& texts) {
  std::string json;
  append_list(json, texts, append_quoted);
  return json;
}

std::string encode(const std::vector<NamedValues>& objects) {
  std::string json;
  append_list(json, objects, [](std::string& text, const NamedValues& object) { text += encode(object); });
  return json;
}

std::string encode(const std::vector<std::vector<Value>>& lists) {
  std::string json;
  append_list(json, lists,
              [](std::string& text, const std::vector<Value>& values) { append_list(text, values, append_value); });
  return json;
}

std::optional<NamedValues> decode_values(std::string_view json, const NamedValues& order) {
  // Nearly always the text has every name of `order`, and so overwrites all of its values.
  NamedValues values = order;
  const std::optional<std::size_t> count = read_entries(json, values);
  if (!count) return std::nullopt;
  if (*count == values.size()) return values;

  NamedValues present;
  read_entries(json, present);
  NamedValues ordered;
  for (const auto& [name, value] : values) {
    if (present.find(name) != nullptr) ordered.set(name, value);
  }
  return ordered;
}

std::optional<std::vector<std::string>> decode_texts(std::string_view json) {
  Parser parser(json);
  std::vector<std::string> texts;
  const bool is_list = parser.list('[', ']', [&] { return parser.text(texts.emplace_back()); });
  return is_list && parser.at_end() ? std::optional(std::move(texts)) : std::nullopt;
}

std::optional<std::vector<NamedValues>> decode_objects(std::string_view json) {
  Parser parser(json);
  std::vector<NamedValues> objects;
  std::size_t entries = 0;
  const bool is_list = parser.list('[', ']', [&] { return parser.object(objects.emplace_back(), entries); });
  return is_list && parser.at_end() ? std::optional(std::move(objects)) : std::nullopt;
}

std::optional<std::vector<std::vector<Value>>> decode_value_lists(std::string_view json) {
  Parser parser(json);
  std::vector<std::vector<Value>> lists;
  const bool is_list = parser.list('[', ']', [&] {
    std::vector<Value>& values = lists.emplace_back();
    return parser.list('[', ']', [&] { return parser.value(values.emplace_back(), ']'); });
  });
  return is_list && parser.at_end() ? std::optional(std::move(lists)) : std::nullopt;
}

}  // namespace warpfit::db
