// libclang, opened at run time, and its cursors as values.
#pragma once

#include <clang-c/Index.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/error.hpp"
#include "system/shared_library.hpp"

namespace warpfit::frontend {

// Each member is the function clang_<member>.
class LibClang {
  SharedLibrary library_;

  template <class Pointer>
  Pointer bound(const char* symbol) const {
    Pointer function = nullptr;
    library_.bind(function, symbol);
    return function;
  }

 public:
  LibClang();

  std::string path() const;

#define WARPFIT_BIND(name) decltype(&clang_##name) name = bound<decltype(&clang_##name)>("clang_" #name);
  // clang-format off
  WARPFIT_BIND(createIndex) WARPFIT_BIND(disposeIndex) WARPFIT_BIND(parseTranslationUnit2)
  WARPFIT_BIND(disposeTranslationUnit) WARPFIT_BIND(getTranslationUnitCursor) WARPFIT_BIND(getInclusions)
  WARPFIT_BIND(getCString) WARPFIT_BIND(disposeString) WARPFIT_BIND(getFileName) WARPFIT_BIND(getFileContents)
  WARPFIT_BIND(getNumDiagnostics) WARPFIT_BIND(getDiagnostic) WARPFIT_BIND(disposeDiagnostic)
  WARPFIT_BIND(getDiagnosticSeverity) WARPFIT_BIND(getDiagnosticSpelling) WARPFIT_BIND(getDiagnosticLocation)
  WARPFIT_BIND(getCursorLocation) WARPFIT_BIND(getCursorExtent) WARPFIT_BIND(getRange) WARPFIT_BIND(getRangeStart)
  WARPFIT_BIND(getRangeEnd) WARPFIT_BIND(getExpansionLocation) WARPFIT_BIND(getSpellingLocation)
  WARPFIT_BIND(getPresumedLocation) WARPFIT_BIND(getLocationForOffset) WARPFIT_BIND(Location_isInSystemHeader)
  WARPFIT_BIND(tokenize) WARPFIT_BIND(disposeTokens) WARPFIT_BIND(getTokenSpelling) WARPFIT_BIND(getTokenLocation)
  WARPFIT_BIND(getTokenKind) WARPFIT_BIND(getIncludedFile) WARPFIT_BIND(Cursor_isMacroFunctionLike)
  WARPFIT_BIND(visitChildren) WARPFIT_BIND(hashCursor) WARPFIT_BIND(equalCursors) WARPFIT_BIND(Cursor_isNull)
  WARPFIT_BIND(isDeclaration) WARPFIT_BIND(isExpression) WARPFIT_BIND(isStatement) WARPFIT_BIND(isInvalidDeclaration)
  WARPFIT_BIND(getCursorSpelling) WARPFIT_BIND(getCursorDisplayName) WARPFIT_BIND(getCursorType)
  WARPFIT_BIND(getCursorReferenced) WARPFIT_BIND(getCursorDefinition) WARPFIT_BIND(getCursorSemanticParent)
  WARPFIT_BIND(getSpecializedCursorTemplate) WARPFIT_BIND(getNumOverloadedDecls) WARPFIT_BIND(getOverloadedDecl)
  WARPFIT_BIND(Cursor_getNumArguments) WARPFIT_BIND(Cursor_getArgument) WARPFIT_BIND(Cursor_getStorageClass)
  WARPFIT_BIND(Cursor_getVarDeclInitializer) WARPFIT_BIND(Cursor_hasVarDeclGlobalStorage)
  WARPFIT_BIND(Cursor_getNumTemplateArguments) WARPFIT_BIND(Cursor_getTemplateArgumentKind)
  WARPFIT_BIND(Cursor_getTemplateArgumentType) WARPFIT_BIND(Cursor_getTemplateArgumentValue)
  WARPFIT_BIND(Cursor_getOffsetOfField) WARPFIT_BIND(getFieldDeclBitWidth) WARPFIT_BIND(CXXMethod_isStatic)
  WARPFIT_BIND(getCursorBinaryOperatorKind) WARPFIT_BIND(getBinaryOperatorKindSpelling)
  WARPFIT_BIND(getCursorUnaryOperatorKind) WARPFIT_BIND(getUnaryOperatorKindSpelling)
  WARPFIT_BIND(Cursor_Evaluate) WARPFIT_BIND(EvalResult_getKind) WARPFIT_BIND(EvalResult_getAsLongLong)
  WARPFIT_BIND(EvalResult_getAsDouble) WARPFIT_BIND(EvalResult_dispose)
  WARPFIT_BIND(getEnumDeclIntegerType) WARPFIT_BIND(getEnumConstantDeclValue) WARPFIT_BIND(getCanonicalType)
  WARPFIT_BIND(getUnqualifiedType) WARPFIT_BIND(isConstQualifiedType) WARPFIT_BIND(getTypeSpelling)
  WARPFIT_BIND(getTypeDeclaration) WARPFIT_BIND(getPointeeType) WARPFIT_BIND(getElementType)
  WARPFIT_BIND(getNumElements) WARPFIT_BIND(getAddressSpace) WARPFIT_BIND(getFunctionTypeCallingConv)
  WARPFIT_BIND(getResultType) WARPFIT_BIND(Type_getSizeOf) WARPFIT_BIND(Type_getAlignOf) WARPFIT_BIND(Type_visitFields)
  WARPFIT_BIND(Type_getTemplateArgumentAsType) WARPFIT_BIND(isPODType) WARPFIT_BIND(getCursorPrettyPrinted)
  WARPFIT_BIND(getCXXAccessSpecifier)
  // clang-format on
#undef WARPFIT_BIND
};

// Throws LibraryError where it is not installed.
const LibClang& libclang();

// Clang's own headers, such as <stddef.h>, are in its `include`. libclang looks for them beside itself, where
// distributions seldom put them, and some packages have none.
std::optional<std::string> resource_folder();

std::string take_string(CXString text);

// Bytes of a file. Text that came from a macro is where the macro was used.
struct FileSpan {
  CXFile file = nullptr;
  unsigned begin = 0;
  unsigned end = 0;

  bool contains(const FileSpan& other) const { return file == other.file && begin <= other.begin && other.end <= end; }
};

FileSpan span_at(CXSourceLocation location);
// With #line directives applied.
Place place_at(CXSourceLocation location);

class Cursor {
 public:
  Cursor(CXCursor raw) : raw_(raw) {}

  operator CXCursor() const { return raw_; }
  bool operator==(const Cursor& other) const { return libclang().equalCursors(raw_, other.raw_) != 0; }
  struct Hash {
    std::size_t operator()(const Cursor& cursor) const { return libclang().hashCursor(cursor); }
  };

  CXCursorKind kind() const { return raw_.kind; }
  bool is_null() const { return libclang().Cursor_isNull(raw_) != 0; }
  bool is_expression() const { return libclang().isExpression(kind()) != 0; }
  bool is_declaration() const { return libclang().isDeclaration(kind()) != 0; }
  bool is_function() const;
  bool is_class() const;
  bool in_system_header() const;
  std::string name() const { return take_string(libclang().getCursorSpelling(raw_)); }
  std::string qualified_name() const;
  // Without aliases.
  CXType type() const { return libclang().getCanonicalType(libclang().getCursorType(raw_)); }
  Cursor referenced() const { return libclang().getCursorReferenced(raw_); }
  // Itself, where there is no definition.
  Cursor definition() const;
  Cursor parent() const { return libclang().getCursorSemanticParent(raw_); }
  Place place() const { return place_at(libclang().getCursorLocation(raw_)); }
  FileSpan span() const;

  std::vector<Cursor> children() const;
  std::optional<Cursor> child(CXCursorKind kind) const;
  // A function's parameters, or a call's arguments.
  std::vector<Cursor> arguments() const;
  // Every cursor below this one, parents first.
  void each_descendant(const std::function<void(Cursor)>& visit) const;
  // Where the compiler can work it out.
  std::optional<double> constant_value() const;

 private:
  CXCursor raw_;
};

using CursorSet = std::unordered_set<Cursor, Cursor::Hash>;
template <class Mapped>
using CursorMap = std::unordered_map<Cursor, Mapped, Cursor::Hash>;

}  // namespace warpfit::frontend
