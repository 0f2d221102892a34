#include "source/edits.hpp"

#include <algorithm>
#include <filesystem>

#include "source/inline_headers.hpp"
#include "source/sources.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

void replace_everywhere(std::string& text, const std::string& old, const std::string& with) {
  for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
}

// Makes the edits that are for this file, and takes them off the list.
void take_edits_for(SourceFile& file, std::vector<SourceEdit>& edits) {
  file.text = edited_text(file, edits);
  std::erase_if(edits, [&file](const SourceEdit& edit) { return is_same_file(edit.file, file.name); });
}

// Headers on disk are edited in a copy of their folders, where links stand for the files that do not change.
void move_to_copy(Program& program, const std::string& root) {
  const auto copy_of = [&root](const fs::path& path) { return root + path.lexically_normal().string(); };
  for (const std::string& path : tracked_files(program)) {
    fs::create_directories(fs::path(copy_of(path)).parent_path());
    const auto is_for_it = [&path](const SourceEdit& edit) { return is_same_file(edit.file, path); };
    if (std::ranges::any_of(program.edits, is_for_it)) {
      write_file_atomically(copy_of(path), edited_text({path, read_text(path, most_source_bytes)}, program.edits));
      for (std::string& option : program.options) replace_everywhere(option, path, copy_of(path));
    } else if (!fs::exists(copy_of(path))) {
      fs::create_symlink(path, copy_of(path));
    }
  }
  const std::vector<std::string> folders = include_folders(program);
  program.include_dirs.clear();
  for (const std::string& folder : folders) fs::create_directories(program.include_dirs.emplace_back(copy_of(folder)));
  program.include_dirs.insert(program.include_dirs.end(), folders.begin(), folders.end());
  program.source.name = copy_of(program.source.name);
  program.edits.clear();
}

}  // namespace

SourceSpan span_of(const SourceLine& line, const SourceFile& file) {
  return {file.name, static_cast<std::size_t>(line.text.data() - file.text.data()), line.text.size()};
}

std::vector<SourceFile> user_files(const Program& program) {
  std::vector<SourceFile> files = program.headers;
  files.insert(files.begin(), program.source);
  for (const std::string& path : tracked_files(program)) files.push_back({path, read_text(path, most_source_bytes)});
  return files;
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return a == b || (a.starts_with('/') && b.starts_with('/') && fs::equivalent(a, b, missing));
}

std::string edited_text(const SourceFile& file, const std::vector<SourceEdit>& edits) {
  std::vector<SourceEdit> own;
  for (const SourceEdit& edit : edits) {
    if (is_same_file(edit.file, file.name) && std::ranges::count(own, edit) == 0) own.push_back(edit);
  }
  std::ranges::stable_sort(own, {}, &SourceEdit::offset);

  std::string text;
  std::size_t copied = 0;
  for (const SourceEdit& edit : own) {
    if (edit.offset + edit.length > file.text.size())
      throw JobError(file.name + " changed during the run; start it again");
    if (edit.offset < copied) {
      const auto line = 1 + std::ranges::count(std::string_view(file.text).substr(0, edit.offset), '\n');
      throw InputError({file.name, static_cast<int>(line)}, "two parameters would both change this line");
    }
    text.append(file.text, copied, edit.offset - copied).append(edit.text);
    copied = edit.offset + edit.length;
  }
  return text.append(file.text, copied);
}

Program with_edits_applied(Program program, const std::string& folder) {
  take_edits_for(program.source, program.edits);
  for (SourceFile& header : program.headers) take_edits_for(header, program.edits);
  if (program.edits.empty()) return program;
  // An OpenCL driver may build the program later and in another process, when the copy would be gone.
  if (program.language == Language::opencl) return with_headers_inlined(std::move(program), InlinedHeaders::all);
  move_to_copy(program, folder);
  return program;
}

CompileResult compile_with_edits(Compiler& compiler, const Program& program) {
  if (program.edits.empty()) return compiler.compile(program);
  const TemporaryFolder copy;
  CompileResult result = compiler.compile(with_edits_applied(program, copy.path()));
  replace_everywhere(result.log, copy.path(), "");
  if (result.files_read) {
    for (std::string& file : *result.files_read) replace_everywhere(file, copy.path(), "");
  }
  return result;
}

std::string listing_with_edits(Compiler& compiler, const Program& program, Listing kind) {
  const TemporaryFolder copy;
  return compiler.listing(with_edits_applied(program, copy.path()), kind);
}

}  // namespace warpfit
