#include "patch/own_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/text.hpp"
#include "source/includes.hpp"
#include "system/files.hpp"

namespace warpfit::patch {
namespace {

namespace fs = std::filesystem;

bool is_code_or_build_script(const fs::path& path) {
  constexpr auto extensions =
      std::to_array<std::string_view>({".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".cl", ".h", ".hh", ".hpp", ".cuh",
                                       ".inc", ".mk", ".cmake", ".py", ".sh"});
  const std::string name = lower_case(path.filename().string());
  return name.starts_with("makefile") || name == "cmakelists.txt" ||
         std::ranges::count(extensions, fs::path(name).extension().string()) > 0;
}

// Captured problems keep their copies in folders called NAME.source.
bool holds_none_of_the_users_code(const fs::path& folder) {
  return folder.filename().string().starts_with('.') || folder.extension() == ".source";
}

}  // namespace

OwnFiles::OwnFiles(const KernelSpec& kernel, const Program& program) : kernel_(kernel), files_(user_files(program)) {}

std::optional<SourceSpan> OwnFiles::locate(const SourceSpan& span) const {
  const auto copy =
      std::ranges::find_if(files_, [&span](const SourceFile& file) { return is_same_file(file.name, span.file); });
  if (copy == files_.end()) return std::nullopt;
  std::vector<std::string> originals;
  if (!kernel_.capture) originals.push_back(copy->name);
  for (const OriginalFile& file : kernel_.capture ? kernel_.capture->files : std::vector<OriginalFile>()) {
    if (is_same_file(fs::path(kernel_.folder) / file.copy, copy->name)) originals.push_back(file.path);
  }

  // A program may join several files into one source, so each is looked for in the copy.
  for (const std::string& path : originals) {
    if (std::error_code missing; !fs::is_regular_file(path, missing)) continue;
    const std::string text = read_text(path, most_source_bytes);
    const std::size_t start = copy->text.rfind(text, span.offset);
    if (start == std::string::npos || span.offset + span.length > start + text.size()) continue;
    const std::size_t byte_order_mark = fs::file_size(path) - text.size();
    return SourceSpan{fs::canonical(path), span.offset - start + byte_order_mark, span.length};
  }
  return std::nullopt;
}

std::string OwnFiles::describe(const Place& place) const {
  Place own = place;
  for (const SourceFile& file : files_) {
    if (!is_same_file(file.name, place.file)) continue;
    std::size_t offset = 0;
    for (int line = 1; line < place.line; ++line)
      offset = std::min(file.text.find('\n', offset), file.text.size() - 1) + 1;
    if (const auto span = locate({file.name, offset, 1})) {
      const std::string before = read_file(span->file).substr(0, span->offset);
      own = {span->file, 1 + static_cast<int>(std::ranges::count(before, '\n'))};
    }
  }
  return fmt::format("{}:{}", path_below_working_folder(own.file).value_or(own.file), own.line);
}

std::optional<std::string> OwnFiles::other_file_naming(const std::string& name) const {
  std::vector<std::string> read_by_compiler;
  read_by_compiler.reserve(files_.size());
  for (const SourceFile& file : files_) read_by_compiler.push_back(file.name);
  for (const OriginalFile& file : kernel_.capture ? kernel_.capture->files : std::vector<OriginalFile>())
    read_by_compiler.push_back(file.path);

  const auto options = fs::directory_options::skip_permission_denied;
  for (auto entry = fs::recursive_directory_iterator(fs::current_path(), options); entry != end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (holds_none_of_the_users_code(path)) entry.disable_recursion_pending();
    std::error_code unreadable;
    if (!is_code_or_build_script(path) || entry->file_size(unreadable) > most_source_bytes) continue;
    const std::string text = read_file(path);
    if (!mentions(text, name) && !mentions(text, "D" + name)) continue;
    const auto is_this = [&path](const std::string& known) { return is_same_file(known, path); };
    if (std::ranges::none_of(read_by_compiler, is_this)) return path_below_working_folder(path).value_or(path);
  }
  return std::nullopt;
}

std::optional<std::string> path_below_working_folder(const std::string& path) {
  std::error_code missing;
  fs::path relative = fs::relative(path, fs::current_path(), missing);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative;
}

}  // namespace warpfit::patch
