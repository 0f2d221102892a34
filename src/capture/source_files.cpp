#include "capture/source_files.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "core/text.hpp"
#include "frontend/compile_commands.hpp"
#include "source/includes.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// A program may be run from a home folder, which must not be read whole.
constexpr int deepest_searched_folder = 3;
constexpr std::size_t most_searched_entries = 20'000;

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable);
       entry != fs::directory_iterator() && entries.size() < most_searched_entries; entry.increment(unreadable)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<fs::path> opencl_files_near(const std::vector<fs::path>& folders) {
  constexpr std::array extensions = {".cl", ".ocl", ".clc", ".opencl"};
  std::deque<std::pair<fs::path, int>> waiting;
  for (const fs::path& folder : folders) waiting.emplace_back(folder, 0);
  std::vector<fs::path> files;
  for (std::size_t seen = 0; !waiting.empty() && seen < most_searched_entries; waiting.pop_front()) {
    const auto [folder, depth] = waiting.front();
    for (const fs::path& path : sorted_entries(folder)) {
      ++seen;
      std::error_code unreadable;
      // Captured problems hold copies, which are not the user's files.
      const bool is_ours = path.filename().string().starts_with('.') || path.extension() == ".source";
      if (fs::is_directory(path, unreadable)) {
        if (!is_ours && depth < deepest_searched_folder) waiting.emplace_back(path, depth + 1);
      } else if (std::ranges::count(extensions, path.extension().string()) > 0 &&
                 fs::is_regular_file(path, unreadable)) {
        files.push_back(path.lexically_normal());
      }
    }
  }
  return files;
}

// Empty if it cannot be read.
std::string text_if_readable(const std::string& path, std::size_t most_bytes) {
  try {
    return read_text(path, most_bytes);
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace

std::vector<std::string> files_within_source(const std::string& source, const std::vector<fs::path>& folders) {
  // Room for a byte-order mark and for blank lines that the program dropped.
  constexpr std::size_t slack_bytes = 64;
  std::vector<std::string> found;
  std::set<std::string> texts;
  for (const fs::path& path : opencl_files_near(folders)) {
    const std::string text(trim(text_if_readable(path, source.size() + slack_bytes)));
    if (!text.empty() && source.find(text) != std::string::npos && texts.insert(text).second) found.push_back(path);
  }
  return found;
}

std::string find_compile_commands(const std::string& program) {
  const fs::path beside = fs::path(program).parent_path();
  for (const fs::path& folder : {beside, beside.parent_path(), fs::current_path(), fs::current_path() / "build"}) {
    std::error_code unreadable;
    const fs::path path = folder / "compile_commands.json";
    if (fs::is_regular_file(path, unreadable)) return path;
  }
  return "";
}

std::vector<std::string> files_naming_kernel(const std::string& build, const std::string& kernel) {
  std::vector<std::string> naming_it;
  std::vector<std::string> including_it;
  for (const std::string& file : gpu_files_of_build(build)) {
    Program program{.source = {file, text_if_readable(file, most_source_bytes)}};
    if (mentions(program.source.text, kernel)) {
      naming_it.push_back(file);
      continue;
    }
    program.include_dirs = read_build_flags(build, file).include_dirs;
    const auto names_it = [&kernel](const ReachableHeader& header) { return mentions(header.file.text, kernel); };
    if (std::ranges::any_of(reachable_headers(program), names_it)) including_it.push_back(file);
  }
  naming_it.insert(naming_it.end(), including_it.begin(), including_it.end());
  return naming_it;
}

}  // namespace warpfit::capture
