#include "problem_file/entry_merge.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "core/text.hpp"
#include "problem_file/as_toml.hpp"
#include "problem_file/entry_lines.hpp"
#include "system/hash.hpp"

namespace warpfit {
namespace {

constexpr const char* record_table = "capture";
constexpr const char* whole_text_name = "text";

std::string short_hash(const std::string& text) {
  constexpr std::size_t digits = 8;
  return Hasher().add(text).hex().substr(0, digits);
}

// The same however the value was laid out.
std::string node_text(const TomlNode& node) {
  if (node.kind == TomlNode::Kind::scalar) return as_toml::value(node.value);
  if (node.kind == TomlNode::Kind::array) return as_toml::list(as_toml::each(node.children, node_text));
  as_toml::Fields fields;
  for (const TomlNode& child : node.children) fields.emplace_back(child.key, node_text(child));
  return as_toml::table(fields);
}

// From its #, or empty.
std::string comment_in(const std::string& line) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote == 0 && line[at] == '#') return line.substr(at);
    if (quote == '"' && line[at] == '\\') {
      ++at;
    } else if (line[at] == quote) {
      quote = 0;
    } else if (quote == 0 && (line[at] == '"' || line[at] == '\'')) {
      quote = line[at];
    }
  }
  return "";
}

class EntryText {
 public:
  explicit EntryText(std::string text) {
    std::erase(text, '\r');
    root_ = parse_toml(text, "");
    entries_ = entry_lines(root_);
    lines_ = split(text, '\n');
  }
  EntryText(const EntryText&) = delete;
  EntryText& operator=(const EntryText&) = delete;
  ~EntryText() = default;

  const std::vector<EntryLines>& entries() const { return entries_; }
  const std::vector<std::string>& lines() const { return lines_; }

  const EntryLines* find(const EntryLines& like) const {
    const auto is_it = [&like](const EntryLines& entry) { return entry.table == like.table && entry.key == like.key; };
    const auto found = std::ranges::find_if(entries_, is_it);
    return found == entries_.end() ? nullptr : &*found;
  }

  std::vector<std::string> lines_of(const EntryLines& entry) const {
    return {lines_.begin() + entry.first - 1, lines_.begin() + entry.last};
  }

 private:
  TomlNode root_;  // The entries point into it.
  std::vector<EntryLines> entries_;
  std::vector<std::string> lines_;
};

std::string hash_outside_record(const EntryText& text) {
  std::vector<std::string> lines = text.lines();
  for (const EntryLines& entry : text.entries()) {
    if (entry.table == record_table) std::fill(lines.begin() + entry.first - 1, lines.begin() + entry.last, "");
  }
  std::erase(lines, "");
  return short_hash(join(lines, "\n"));
}

class EntryMerge {
 public:
  EntryMerge(const std::string& edited, const EntryHashes& written, const std::string& fresh)
      : edited_(edited), fresh_(fresh), written_(written.begin(), written.end()) {
    for (const std::string& line : edited_.lines()) slots_.push_back({line});
  }

  MergedText run() {
    for (const EntryLines& entry : edited_.entries()) {
      if (!entry.key.empty()) update(entry);
    }
    for (const EntryLines& entry : fresh_.entries()) {
      const bool was_deleted = entry.table != record_table && was_written(entry);
      if (!entry.key.empty() && edited_.find(entry) == nullptr && !was_deleted) insert(entry);
    }
    std::vector<std::string> lines = first_lines_;
    for (const std::vector<std::string>& slot : slots_) lines.insert(lines.end(), slot.begin(), slot.end());
    while (!lines.empty() && lines.back().empty()) lines.pop_back();
    lines.insert(lines.end(), new_tables_.begin(), new_tables_.end());
    return {join(lines, "\n") + "\n", conflicts_};
  }

 private:
  bool was_written(const EntryLines& entry) const {
    const auto next = written_.lower_bound(entry.name() + ".");
    return written_.contains(entry.name()) || (next != written_.end() && next->first.starts_with(entry.name() + "."));
  }

  // Null stands for an entry or a key that is absent.
  bool is_what_was_written(const std::string& name, const TomlNode* node) const {
    const auto written = written_.find(name);
    if (written == written_.end()) return node == nullptr;
    return node != nullptr && written->second == short_hash(node_text(*node));
  }

  const TomlNode* choose(const std::string& name, const TomlNode* users, const TomlNode* fresh) {
    if (is_what_was_written(name, users)) return fresh;
    const bool agree = users != nullptr && fresh != nullptr && node_text(*users) == node_text(*fresh);
    if (fresh != nullptr && !agree && !is_what_was_written(name, fresh)) {
      conflicts_.push_back(name + " = " + node_text(*fresh));
    }
    return users;
  }

  TomlNode merged_table(const std::string& name, const TomlNode& users, const TomlNode& fresh) {
    std::vector<std::string> keys = as_toml::each(users.children, [](const TomlNode& child) { return child.key; });
    for (const TomlNode& child : fresh.children) {
      if (users.find(child.key) == nullptr) keys.push_back(child.key);
    }
    TomlNode merged{.kind = TomlNode::Kind::table};
    for (const std::string& key : keys) {
      if (const TomlNode* chosen = choose(name + "." + key, users.find(key), fresh.find(key))) {
        merged.children.push_back(*chosen);
      }
    }
    return merged;
  }

  void update(const EntryLines& entry) {
    // A table with a heading of its own is the user's writing.
    if (trim(edited_.lines_of(entry).front()).starts_with('[')) return;
    const EntryLines* fresh = fresh_.find(entry);
    const std::vector<std::string> fresh_lines =
        fresh != nullptr ? fresh_.lines_of(*fresh) : std::vector<std::string>();
    if (fresh != nullptr && node_text(*fresh->node) == node_text(*entry.node)) return;
    if (entry.table == record_table) return replace(entry, fresh_lines);

    const TomlNode no_keys{.kind = TomlNode::Kind::table};
    const TomlNode& fresh_node = fresh != nullptr ? *fresh->node : no_keys;
    if (entry.node->kind != TomlNode::Kind::table || fresh_node.kind != TomlNode::Kind::table) {
      const bool was_a_table = !written_.contains(entry.name()) && was_written(entry);
      const TomlNode* chosen =
          was_a_table ? entry.node : choose(entry.name(), entry.node, fresh != nullptr ? fresh->node : nullptr);
      if (chosen != entry.node) replace(entry, fresh_lines);
      return;
    }
    const TomlNode merged = merged_table(entry.name(), *entry.node, fresh_node);
    const bool is_partly_the_users = fresh == nullptr && !merged.children.empty();
    if (is_partly_the_users || node_text(merged) == node_text(*entry.node)) return;
    replace(entry, fresh == nullptr ? fresh_lines : std::vector{as_toml::key(entry.key) + " = " + node_text(merged)});
  }

  // The comments on the entry's own lines move above it.
  void replace(const EntryLines& entry, const std::vector<std::string>& lines) {
    std::vector<std::string> replacement;
    for (const std::string& line : edited_.lines_of(entry)) {
      if (const std::string comment = comment_in(line); !comment.empty()) replacement.push_back(comment);
    }
    replacement.insert(replacement.end(), lines.begin(), lines.end());
    std::fill(slots_.begin() + entry.first - 1, slots_.begin() + entry.last, std::vector<std::string>());
    slots_.at(static_cast<std::size_t>(entry.first) - 1) = replacement;
  }

  void insert(const EntryLines& entry) {
    std::optional<std::size_t> last_line;
    for (const EntryLines& other : edited_.entries()) {
      const bool has_own_heading = !other.key.empty() && trim(edited_.lines_of(other).front()).starts_with('[');
      if (other.table == entry.table && !has_own_heading) last_line = static_cast<std::size_t>(other.last) - 1;
    }
    std::vector<std::string>* place = entry.table.empty() ? &first_lines_ : &new_tables_;
    if (last_line) place = &slots_.at(*last_line);
    if (place == &new_tables_ && std::exchange(newest_table_, entry.table) != entry.table) {
      new_tables_.insert(new_tables_.end(), {"", fresh_.lines_of(*fresh_.find({entry.table})).front()});
    }
    const std::vector<std::string> lines = fresh_.lines_of(entry);
    place->insert(place->end(), lines.begin(), lines.end());
  }

  EntryText edited_;
  EntryText fresh_;
  std::map<std::string, std::string> written_;
  std::vector<std::string> first_lines_;
  std::vector<std::vector<std::string>> slots_;  // What each line of the edited text becomes.
  std::vector<std::string> new_tables_;
  std::string newest_table_;
  std::vector<std::string> conflicts_;
};

}  // namespace

EntryHashes hash_entries(const std::string& text) {
  const EntryText parsed(text);
  EntryHashes hashes = {{whole_text_name, hash_outside_record(parsed)}};
  for (const EntryLines& entry : parsed.entries()) {
    if (entry.key.empty() || entry.table == record_table) continue;
    if (entry.node->kind != TomlNode::Kind::table) {
      hashes.emplace_back(entry.name(), short_hash(node_text(*entry.node)));
      continue;
    }
    for (const TomlNode& child : entry.node->children) {
      hashes.emplace_back(entry.name() + "." + child.key, short_hash(node_text(child)));
    }
  }
  return hashes;
}

bool is_as_written(const std::string& text, const EntryHashes& written) {
  return std::ranges::count(written, EntryHashes::value_type(whole_text_name, hash_outside_record(EntryText(text)))) >
         0;
}

MergedText merge_entries(const std::string& edited, const EntryHashes& written, const std::string& fresh) {
  MergedText merged = is_as_written(edited, written) ? MergedText{fresh} : EntryMerge(edited, written, fresh).run();
  if (edited.find("\r\n") != std::string::npos) merged.text = join(split(merged.text, '\n'), "\r\n");
  return merged;
}

}  // namespace warpfit
