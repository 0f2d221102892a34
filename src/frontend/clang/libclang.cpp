#include "frontend/clang/libclang.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "core/text.hpp"
#include "system/process.hpp"
#include "system/python_packages.hpp"

namespace warpfit::frontend {
namespace {

// Version 17 added the functions that name operators.
constexpr int oldest_libclang = 17;
constexpr int newest_libclang = 24;

SharedLibrary open_libclang() {
  // The one that pip installed with warpfit is known to have its headers, which a system's may lack.
  std::vector<std::string> candidates = in_python_packages("clang/native/libclang.so");
  candidates.emplace_back(WARPFIT_LLVM_ROOT "/lib/libclang.so");
  for (int version = newest_libclang; version >= oldest_libclang; --version) {
    candidates.push_back(fmt::format("libclang-{0}.so.{0}", version));
    candidates.push_back(fmt::format("libclang.so.{}.1", version));
  }
  // LLVM's own builds, and conda's, have kept the number 13 since that version.
  candidates.insert(candidates.end(), {"libclang.so.13", "libclang.so"});
  const auto chosen = environment_variable("WARPFIT_LIBCLANG");
  try {
    return SharedLibrary(chosen ? std::vector{*chosen} : candidates);
  } catch (const LibraryError&) {
    throw LibraryError(chosen ? fmt::format("WARPFIT_LIBCLANG names '{}', which cannot be loaded", *chosen)
                              : "libclang 17 or later is not installed (WARPFIT_LIBCLANG may name it)");
  }
}

}  // namespace

LibClang::LibClang() : library_(open_libclang()) {}

std::string LibClang::path() const {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(createIndex), &found);
  return std::filesystem::canonical(found.dli_fname);
}

const LibClang& libclang() {
  static const LibClang library;
  return library;
}

std::optional<std::string> resource_folder() {
  namespace fs = std::filesystem;
  const fs::path library = libclang().path();
  // Debian's libclang-19.so.19 has its headers in /usr/lib/llvm-19, and a wheel's are in a folder beside it.
  const std::string version = split(split(library.filename().string(), '.').front(), '-').back();
  for (const fs::path& folder : {library.parent_path() / "clang", fs::path("/usr/lib/llvm-" + version) / "lib/clang",
                                 library.parent_path() / "../lib/clang", library.parent_path()}) {
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(folder, missing)) {
      if (fs::exists(entry.path() / "include/stddef.h", missing)) return entry.path();
    }
  }
  return std::nullopt;
}

std::string take_string(CXString text) {
  const char* characters = libclang().getCString(text);
  std::string copy = characters != nullptr ? characters : "";
  libclang().disposeString(text);
  return copy;
}

FileSpan span_at(CXSourceLocation location) {
  FileSpan span;
  libclang().getExpansionLocation(location, &span.file, nullptr, nullptr, &span.begin);
  span.end = span.begin;
  return span;
}

Place place_at(CXSourceLocation location) {
  CXString file;
  unsigned line = 0;
  libclang().getPresumedLocation(location, &file, &line, nullptr);
  return {take_string(file), static_cast<int>(line)};
}

bool Cursor::is_function() const {
  return kind() == CXCursor_FunctionDecl || kind() == CXCursor_FunctionTemplate || kind() == CXCursor_CXXMethod ||
         kind() == CXCursor_Constructor || kind() == CXCursor_Destructor || kind() == CXCursor_ConversionFunction;
}

bool Cursor::is_class() const {
  return kind() == CXCursor_StructDecl || kind() == CXCursor_ClassDecl || kind() == CXCursor_UnionDecl ||
         kind() == CXCursor_ClassTemplate || kind() == CXCursor_ClassTemplatePartialSpecialization;
}

bool Cursor::in_system_header() const {
  const CXSourceLocation location = libclang().getCursorLocation(raw_);
  return span_at(location).file == nullptr || libclang().Location_isInSystemHeader(location) != 0;
}

std::string Cursor::qualified_name() const {
  std::string qualified = name();
  for (Cursor scope = parent(); scope.is_declaration(); scope = scope.parent()) {
    const bool named = (scope.kind() == CXCursor_Namespace || scope.is_class()) && !scope.name().empty();
    if (named) qualified.insert(0, scope.name() + "::");
  }
  return qualified;
}

Cursor Cursor::definition() const {
  const Cursor found = libclang().getCursorDefinition(raw_);
  return found.is_null() ? *this : found;
}

FileSpan Cursor::span() const {
  const CXSourceRange extent = libclang().getCursorExtent(raw_);
  FileSpan span = span_at(libclang().getRangeStart(extent));
  const FileSpan end = span_at(libclang().getRangeEnd(extent));
  if (end.file == span.file) span.end = std::max(span.begin, end.begin);
  return span;
}

std::vector<Cursor> Cursor::children() const {
  std::vector<Cursor> found;
  libclang().visitChildren(
      raw_,
      [](CXCursor child, CXCursor, CXClientData list) {
        static_cast<std::vector<Cursor>*>(list)->emplace_back(child);
        return CXChildVisit_Continue;
      },
      &found);
  return found;
}

std::optional<Cursor> Cursor::child(CXCursorKind kind) const {
  for (const Cursor& candidate : children()) {
    if (candidate.kind() == kind) return candidate;
  }
  return std::nullopt;
}

std::vector<Cursor> Cursor::arguments() const {
  std::vector<Cursor> found;
  for (int i = 0; i < libclang().Cursor_getNumArguments(raw_); ++i) {
    found.emplace_back(libclang().Cursor_getArgument(raw_, i));
  }
  return found;
}

void Cursor::each_descendant(const std::function<void(Cursor)>& visit) const {
  std::vector<Cursor> found;
  libclang().visitChildren(
      raw_,
      [](CXCursor child, CXCursor, CXClientData list) {
        static_cast<std::vector<Cursor>*>(list)->emplace_back(child);
        return CXChildVisit_Recurse;
      },
      &found);
  for (const Cursor& cursor : found) visit(cursor);
}

std::optional<double> Cursor::constant_value() const {
  const LibClang& clang = libclang();
  CXEvalResult result = clang.Cursor_Evaluate(raw_);
  if (result == nullptr) return std::nullopt;
  std::optional<double> value;
  if (clang.EvalResult_getKind(result) == CXEval_Int)
    value = static_cast<double>(clang.EvalResult_getAsLongLong(result));
  if (clang.EvalResult_getKind(result) == CXEval_Float) value = clang.EvalResult_getAsDouble(result);
  clang.EvalResult_dispose(result);
  return value;
}

}  // namespace warpfit::frontend
