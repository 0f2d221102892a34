#include "capture/injected/opencl_build.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>
#include <string_view>

#include "capture/injected/kernel_identity.hpp"
#include "capture/injected/spool.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> option_words(std::string_view options) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (const char letter : options) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

// Adds every file that a text could include to a digest. No preprocessor can be brought into the user's program, so
// conditions and comments are ignored: a header too many can only make a winner go unused.
class HeaderWalk {
 public:
  HeaderWalk(Digest& digest, std::vector<fs::path> folders) : digest_(digest), folders_(std::move(folders)) {}

  // False once an #include has named its file through a macro.
  bool has_found_all() const { return has_found_all_; }

  void add_text(std::string text, const fs::path& own_folder) {
    digest_.add(text);
    join_continued_lines(text);
    constexpr std::string_view directive = "include";
    for (std::size_t at = text.find(directive); at != std::string::npos; at = text.find(directive, at + 1)) {
      const std::string_view before = std::string_view(text).substr(0, at);
      follow(before.substr(before.find_last_of("\r\n") + 1), std::string_view(text).substr(at + directive.size()),
             own_folder);
    }
  }

  // Drivers search the folders in different orders, so every file of that name counts.
  void add_header(const std::string& name, const fs::path& includers_folder) {
    add_file(includers_folder / name);
    for (const fs::path& folder : folders_) add_file(folder / name);
  }

 private:
  static void join_continued_lines(std::string& text) {
    for (const std::string_view continuation : {"\\\n", "\\\r\n"}) {
      for (std::size_t at = text.find(continuation); at != std::string::npos; at = text.find(continuation, at)) {
        text.erase(at, continuation.size());
      }
    }
  }

  // `before` is the line up to the word "include", and `after` is all the text after that word.
  void follow(std::string_view before, std::string_view after, const fs::path& own_folder) {
    const std::size_t hash_sign = before.rfind('#');
    if (hash_sign == std::string_view::npos) return;
    after.remove_prefix(std::min(after.size(), after.find_first_not_of(" \t")));
    if (after.starts_with('"') || after.starts_with('<')) {
      return add_header(std::string(after.substr(1, after.find_first_of("\">\n", 1) - 1)), own_folder);
    }
    const bool is_directive = before.find_first_not_of(" \t", hash_sign + 1) == std::string_view::npos;
    const bool is_commented_out = before.find("//") != std::string_view::npos;
    if (is_directive && !is_commented_out) has_found_all_ = false;
  }

  void add_file(const fs::path& path) {
    std::error_code missing;
    const fs::path real_path = fs::canonical(path, missing);
    if (missing || !seen_.insert(real_path).second) return;
    if (const auto text = read_whole_file(real_path)) add_text(*text, path.parent_path());
  }

  Digest& digest_;
  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
  bool has_found_all_ = true;
};

}  // namespace

OpenclBuild compiled_build(OpenclBuild::Unit unit, NamedTexts headers, const std::string& binary_digest) {
  std::error_code removed;
  const fs::path folder = fs::current_path(removed);
  Digest digest;
  digest.add(binary_digest);

  // The include folders count only through the headers that are found in them.
  std::vector<fs::path> folders = {folder};
  std::vector<std::string> forced_headers;
  const std::vector<std::string> words = option_words(unit.options);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool has_next = i + 1 < words.size();
    if ((word == "-I" || word == "-isystem") && has_next) {
      folders.emplace_back(words[++i]);
    } else if (word == "-include" && has_next) {
      forced_headers.push_back(words[++i]);
    } else if (word.starts_with("-I")) {
      folders.emplace_back(word.substr(2));
    } else {
      digest.add(word);
    }
  }

  HeaderWalk walk(digest, std::move(folders));
  for (const std::string& name : forced_headers) walk.add_header(name, folder);
  walk.add_text(unit.text, folder);
  for (const auto& [name, text] : headers) {
    digest.add(name);
    walk.add_text(text, folder);
  }
  const bool has_code = !unit.text.empty() || !binary_digest.empty();
  return {.units = {std::move(unit)},
          .headers = std::move(headers),
          .folder = folder,
          .digest = digest.hex(),
          .is_checked = has_code && walk.has_found_all()};
}

OpenclBuild linked_build(std::span<const OpenclBuild> parts, const std::string& options) {
  OpenclBuild whole = {.is_linked = true, .is_checked = true};
  Digest digest;
  for (const OpenclBuild& part : parts) {
    whole.units.insert(whole.units.end(), part.units.begin(), part.units.end());
    whole.headers.insert(whole.headers.end(), part.headers.begin(), part.headers.end());
    whole.folder = part.folder;
    whole.is_checked &= part.is_checked;
    digest.add(part.digest);
  }
  whole.digest = digest.add(options).hex();
  return whole;
}

}  // namespace warpfit::capture
