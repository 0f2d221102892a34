#include "problem_file/capture_table.hpp"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>

#include "system/hash.hpp"

namespace warpfit {
namespace {

constexpr int hexadecimal = 16;

std::vector<TomlNode> items_of(const TomlNode& table, std::string_view name) {
  const TomlNode* list = table.find(name);
  return list != nullptr ? list->items() : std::vector<TomlNode>();
}

std::uint64_t read_count(const TomlNode& node) {
  if (!node.scalar().is_int() || node.value.as_int() < 0) node.refuse("must be a whole number that is not negative");
  return static_cast<std::uint64_t>(node.value.as_int());
}

std::string read_hex_bytes(const TomlNode& node) {
  const std::string& digits = node.text();
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const char* end = digits.data() + std::min(at + 2, digits.size());
    unsigned char byte = 0;
    if (std::from_chars(digits.data() + at, end, byte, hexadecimal).ptr != digits.data() + at + 2) {
      node.refuse("must be pairs of hexadecimal digits");
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::vector<ArgumentValue> read_argument_values(const TomlNode& launch, std::string_view name) {
  std::vector<ArgumentValue> values;
  for (const TomlNode& item : items_of(launch, name)) {
    item.allow({"name", "argument", "offset", "bytes"});
    values.push_back({item.at("name").text(), read_count(item.at("argument")), read_count(item.at("offset")),
                      read_hex_bytes(item.at("bytes"))});
  }
  return values;
}

std::string argument_value_text(const ArgumentValue& value) {
  std::string digits;
  for (const char byte : value.bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return as_toml::table(as_toml::Fields{{"name", as_toml::value(value.name)},
                                        {"argument", as_toml::value(value.argument)},
                                        {"offset", as_toml::value(value.offset)},
                                        {"bytes", as_toml::value(digits)}});
}

std::string call_site_text(const CallSite& site) {
  return as_toml::table(NamedValues{{"object", site.object}, {"address", site.address}});
}

SeenLaunch read_seen_launch(const TomlNode& node) {
  node.allow({"size", "code", "shape", "listed_shape", "share", "size_arguments", "constant_arguments",
              "other_integers", "callers", "values"});
  SeenLaunch launch{.code = node.at("code").text(),
                    .shape = node.at("shape").text(),
                    .share = node.at("share").number(),
                    .size_arguments = read_argument_values(node, "size_arguments"),
                    .constant_arguments = read_argument_values(node, "constant_arguments"),
                    .other_integers = read_argument_values(node, "other_integers")};
  if (const TomlNode* listed = node.find("listed_shape")) launch.listed_shape = listed->text();
  for (const TomlNode& entry : node.at("size").entries()) launch.size.set(entry.key, entry.scalar());
  for (const TomlNode& entry : node.entries_of("values")) launch.values.emplace_back(entry.key, entry.scalar().text());
  for (const TomlNode& site : items_of(node, "callers")) {
    launch.callers.push_back({site.at("object").text(), read_count(site.at("address"))});
  }
  return launch;
}

// An original that is gone says nothing, since the folder may have been moved to another machine.
std::string find_later_edits(const std::vector<OriginalFile>& files, const Place& place,
                             std::vector<std::string>& warnings) {
  Hasher edits;
  bool any_was_edited = false;
  for (const OriginalFile& file : files) {
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(file.path, unreadable)) continue;
    std::string hash;
    try {
      hash = hash_of_original(file.path);
    } catch (const InputError&) {
      continue;
    }
    if (hash == file.hash) continue;
    any_was_edited = true;
    edits.add(file.copy).add(hash);
    warnings.push_back(
        fmt::format("{}warning: {} has changed since it was captured, and this problem still has the "
                    "old code. Capture the kernel again",
                    place.prefix(), file.path));
  }
  return any_was_edited ? edits.hex() : "";
}

}  // namespace

CaptureRecord read_capture_table(const TomlNode& table, std::vector<std::string>& warnings) {
  table.allow({"kernel", "device", "structure", "parameter_options", "size_keys", "files", "source_root",
               "build_macros", "launches", "code_as_written", "entries_as_written"});
  CaptureRecord record{.kernel = table.at("kernel").text(),
                       .device = table.at("device").text(),
                       .structure = table.at("structure").text(),
                       .parameter_options = table.texts_of("parameter_options"),
                       .build_macros = table.texts_of("build_macros")};
  if (const TomlNode* root = table.find("source_root")) record.source_root = root->text();
  for (const TomlNode& entry : table.entries_of("size_keys")) record.size_keys.emplace_back(entry.key, entry.text());
  for (const TomlNode& file : items_of(table, "files")) {
    file.allow({"copy", "original", "hash"});
    OriginalFile& read = record.files.emplace_back(OriginalFile{.copy = file.at("copy").text()});
    if (const TomlNode* original = file.find("original")) {
      read.path = original->text();
      read.hash = file.at("hash").text();
    }
  }
  for (const TomlNode& launch : items_of(table, "launches")) record.launches.push_back(read_seen_launch(launch));
  if (const TomlNode* code = table.find("code_as_written")) record.code_as_written = code->text();
  for (const TomlNode& entry : table.entries_of("entries_as_written")) {
    record.entries_as_written.emplace_back(entry.key, entry.text());
  }
  record.later_edits = find_later_edits(record.files, table.place, warnings);
  return record;
}

std::string original_file_text(const OriginalFile& file) {
  if (file.path.empty()) return as_toml::table(NamedValues{{"copy", file.copy}});
  return as_toml::table(NamedValues{{"copy", file.copy}, {"original", file.path}, {"hash", file.hash}});
}

std::string seen_launch_text(const SeenLaunch& launch) {
  as_toml::Fields values;
  for (const auto& [key, text] : launch.values) values.emplace_back(key, as_toml::expression(Expression(text)));
  as_toml::Fields fields = {{"size", as_toml::table(launch.size)},
                            {"share", as_toml::value(launch.share)},
                            {"code", as_toml::value(launch.code)},
                            {"shape", as_toml::value(launch.shape)},
                            {"values", as_toml::table(values)}};
  if (!launch.listed_shape.empty()) fields.emplace_back("listed_shape", as_toml::value(launch.listed_shape));
  const auto add_list = [&fields](const char* key, const std::vector<std::string>& items) {
    if (!items.empty()) fields.emplace_back(key, as_toml::list(items));
  };
  add_list("size_arguments", as_toml::each(launch.size_arguments, argument_value_text));
  add_list("constant_arguments", as_toml::each(launch.constant_arguments, argument_value_text));
  add_list("other_integers", as_toml::each(launch.other_integers, argument_value_text));
  add_list("callers", as_toml::each(launch.callers, call_site_text));
  return as_toml::table(fields);
}

std::string hash_of_original(const std::string& path) { return Hasher().add_file(path).hex(); }

}  // namespace warpfit
