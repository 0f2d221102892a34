// A parsed source, with a declaration appended for each name that the job asks about.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "frontend/clang/libclang.hpp"
#include "frontend/parse_job.hpp"

namespace warpfit::frontend {

// A vendor's headers take over a second to parse, so a short list of declarations stands in where that is enough.
enum class HeaderSet : std::uint8_t { built_in, toolkit };

struct Token {
  std::string text;
  unsigned offset = 0;
};

struct ParseError {
  std::string message;
  Place place;
  FileSpan span;
};

class TranslationUnit {
 public:
  // Throws JobError where libclang gives up altogether. The job must outlive this.
  TranslationUnit(const ParseJob& job, HeaderSet headers);

  const std::vector<ParseError>& errors() const { return errors_; }
  // Each #error of the user's that was reached, with its place.
  std::vector<std::string> error_directives() const;
  const std::vector<std::string>& missing_headers() const { return missing_headers_; }
  // These four are of the user's files alone. Declarations are those of namespaces and classes, at any depth.
  const std::vector<Cursor>& declarations() const { return declarations_; }
  const std::vector<Cursor>& macros() const { return macros_; }
  const std::vector<FileSpan>& files() const { return files_; }
  bool in_function_body(const FileSpan& span) const;
  bool in_main_file(const Cursor& cursor) const { return cursor.span().file == files_.front().file; }

  bool is_opencl() const { return job_.language == Language::opencl; }
  // Where the user's files name this definition of a macro, other than inside another macro.
  std::vector<FileSpan> expansions_of(const Cursor& macro) const;
  // Whether the definition is inside an #ifndef of its own name.
  bool is_guarded(const Cursor& macro) const;
  // The same bytes as an edit counts them. Nothing for what is not in one of the user's files as they are written.
  std::optional<SourceSpan> source_span(const FileSpan& span) const;

  std::vector<Token> tokens(const FileSpan& span) const;
  std::string_view text(CXFile file) const;

  // The declaration appended for the job's name at `index`, counting types, then kernels, then symbols.
  std::optional<Cursor> probe(std::size_t index) const;
  std::string probe_error(std::size_t index) const;
  static bool is_probe(const Place& place);

 private:
  void collect(const Cursor& scope);
  void collect_files();
  void collect_errors();

  const ParseJob& job_;
  std::unique_ptr<void, void (*)(CXIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_;
  std::vector<ParseError> errors_;
  std::vector<std::string> missing_headers_;
  std::vector<Cursor> declarations_;
  std::vector<Cursor> macros_;
  std::vector<Cursor> expansions_;
  mutable std::map<CXFile, std::vector<FileSpan>> guarded_lines_;  // Found on first use.
  std::vector<FileSpan> files_;
  std::vector<FileSpan> bodies_;
};

bool is_kernel(const Cursor& function);

}  // namespace warpfit::frontend
