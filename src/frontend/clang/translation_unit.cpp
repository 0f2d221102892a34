#include "frontend/clang/translation_unit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "core/embedded.hpp"
#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "source/source_lines.hpp"

namespace warpfit {
std::span<const EmbeddedFile> front_end_headers();
}

namespace warpfit::frontend {
namespace {

// Folders that exist only in memory.
constexpr std::string_view stand_in_folder = "/warpfit/stand-ins";
constexpr std::string_view program_folder = "/warpfit/program";
constexpr std::string_view probe_file = "the problem's names";

// Each on a line of its own, so that an error's line tells which name it is about.
std::string probe_lines(const ParseJob& job) {
  std::string text = fmt::format("\n\n#line 1 \"{}\"\n", probe_file);
  std::size_t index = 0;
  const auto one_line = [](std::string name) {
    std::ranges::replace(name, '\n', ' ');
    return name;
  };
  for (const std::string& type : job.types) {
    // Taking the size makes the compiler instantiate a template.
    text += fmt::format("typedef __typeof__({0}) warpfit_probe_{1}; typedef char warpfit_size_{1}[sizeof({0})];\n",
                        one_line(type), index++);
  }
  if (job.language == Language::opencl) return text;
  for (const auto* names : {&job.kernels, &job.symbols}) {
    for (const std::string& name : *names) {
      text += fmt::format("auto* warpfit_probe_{} = &{};\n", index++, one_line(name));
    }
  }
  return text;
}

// These follow the built-in declarations, which define some of them.
std::string compiler_macro_lines(const std::vector<std::string>& macros) {
  std::string lines;
  for (const CompilerOptions::Macro& macro : CompilerOptions::parse(macros, "").macros)
    lines += fmt::format("#undef {}\n{}\n", macro.name, macro.directive());
  return lines;
}

// The vendor's headers must go on seeing clang as the compiler, so they are told of the architecture alone.
std::string architecture_argument(const std::vector<std::string>& macros) {
  constexpr std::string_view arch_macro = "-D__CUDA_ARCH__=";
  constexpr int newest_for_libclang_17 = 90;
  for (const std::string& macro : macros) {
    if (!macro.starts_with(arch_macro)) continue;
    const int arch = std::stoi(macro.substr(arch_macro.size())) / 10;
    return fmt::format("--offload-arch=sm_{}", std::min(arch, newest_for_libclang_17));
  }
  return "--offload-arch=sm_80";
}

std::vector<SourceFile> stand_in_headers(const ParseJob& job, HeaderSet headers) {
  std::vector<SourceFile> files;
  const auto add = [&](std::string_view names, std::string_view text) {
    for (const std::string& name : split(names, ' ')) {
      files.push_back({fmt::format("{}/{}", stand_in_folder, name), std::string(text)});
    }
  };
  for (const EmbeddedFile& file : front_end_headers()) add(file.name, file.text);
  if (headers == HeaderSet::toolkit && job.vendor == VendorHeaders::hip) {
    add("warpfit_first.h", "#include <hip/hip_runtime.h>\n");
    add("cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h vector_types.h", "\n");
    add("cuda_fp16.h", "#include <hip/hip_fp16.h>\n");
    return files;
  }
  // Clang calls one of these for each <<<...>>>, depending on the toolkit version that it assumes.
  const std::string launches =
      "extern \"C\" int cudaConfigureCall(dim3, dim3, size_t = 0, void* = 0);\n"
      "extern \"C\" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t, void*);\n";
  add("hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h", "#include <warpfit_hip_launch.h>\n");
  add("hip/hip_fp16.h", "#include <cuda_fp16.h>\n");
  if (headers == HeaderSet::toolkit) {
    // Clang ignores CUDA's `managed` attribute, and would take such a variable for the host's.
    const std::string managed = "#undef __managed__\n#define __managed__ __attribute__((device))\n";
    // nvcc declares assert without being asked.
    add("warpfit_first.h", "#include <__clang_cuda_runtime_wrapper.h>\n#include <assert.h>\n" + managed + launches);
    // Clang's wrapper includes these, but CUDA 13 has dropped the first, and the second comes only with cuRAND.
    for (const char* name : {"texture_fetch_functions.h", "curand_mtgp32_kernel.h"}) {
      if (!std::filesystem::exists(job.toolkit_include + "/" + name)) add(name, "\n");
    }
    // The wrapper looks for "cuda.h" beside itself and then in the user's folders, where projects have their own.
    if (const auto folder = resource_folder())
      files.push_back({*folder + "/include/cuda.h", fmt::format("#include \"{}/cuda.h\"\n", job.toolkit_include)});
    return files;
  }
  add("warpfit_first.h", "#include <warpfit_declarations.h>\n" + launches + compiler_macro_lines(job.compiler_macros));
  if (!resource_folder()) add("stddef.h stdarg.h", "#include <warpfit_compiler_types.h>\n");
  add("cuda_fp16.h cuda_bf16.h cuComplex.h hip/hip_complex.h", "#include <warpfit_small_types.h>\n");
  add("cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h vector_types.h vector_functions.h", "\n");
  return files;
}

// The target that stands for every OpenCL device has every extension, until it is told which ones the device has.
void add_device_extensions(const std::vector<std::string>& macros, std::vector<std::string>& arguments) {
  if (macros.empty()) return;
  std::string extensions = "-cl-ext=-all";
  for (const std::string& macro : macros) {
    if (macro.starts_with("-Dcl_") || macro.starts_with("-D__opencl_c_")) extensions += ",+" + macro.substr(2);
  }
  arguments.insert(arguments.end(), {"-Xclang", extensions, "-U__IMAGE_SUPPORT__", "-U__OPENCL_VERSION__"});
  // Clang defines a feature's macro itself, and only under a standard that has features.
  std::ranges::copy_if(macros, std::back_inserter(arguments),
                       [](const std::string& macro) { return !macro.starts_with("-D__opencl_c_"); });
}

std::vector<std::string> clang_arguments(const ParseJob& job, HeaderSet headers) {
  std::vector<std::string> arguments = {"-w", "-ferror-limit=0", "-fno-spell-checking",
                                        fmt::format("-I{}", program_folder)};
  const auto add = [&](std::string_view words) {
    for (std::string& word : split(words, ' ')) arguments.push_back(std::move(word));
  };
  const std::optional<std::string> resources = resource_folder();
  if (resources) arguments.push_back("-resource-dir=" + *resources);
  if (job.language == Language::opencl) {
    add("-x cl -cl-std=CL1.2 --target=spir64 -D__OPENCL_VERSION__=120");
    // libclang 18 does not look for OpenCL's declarations in a resource folder that has been moved.
    if (resources) arguments.insert(arguments.end(), {"-isystem", *resources + "/include"});
    add_device_extensions(job.compiler_macros, arguments);
  } else {
    const bool hip = job.vendor == VendorHeaders::hip;
    add(hip && headers == HeaderSet::toolkit
            ? "-x hip --offload-arch=gfx90a -D__HIP_PLATFORM_AMD__ -include __clang_hip_runtime_wrapper.h"
            : "-x cuda --cuda-feature=+ptx78 --cuda-path=/warpfit/none " + architecture_argument(job.compiler_macros));
    // The vendors' compilers accept narrowing in braces and the `register` keyword.
    add("--offload-device-only -nogpuinc -nogpulib -std=c++17 -Wno-c++11-narrowing -Wno-register");
    add(fmt::format("-isystem {} -include warpfit_first.h", stand_in_folder));
    if (hip) add("-DWARPFIT_HIP_LAYOUTS");
    // Types and signatures need no bodies of templates that nothing instantiates.
    add(job.reads_bodies() ? "-DWARPFIT_SURVEY" : "-fdelayed-template-parsing");
    if (headers == HeaderSet::toolkit && job.toolkit_include != "/usr/include") {
      arguments.insert(arguments.end(), {"-isystem", job.toolkit_include, "-isystem", job.toolkit_include + "/cccl"});
    }
  }
  arguments.insert(arguments.end(), job.arguments.begin(), job.arguments.end());
  return arguments;
}

}  // namespace

TranslationUnit::TranslationUnit(const ParseJob& job, HeaderSet headers)
    : job_(job),
      index_(libclang().createIndex(0, 0), libclang().disposeIndex),
      unit_(nullptr, libclang().disposeTranslationUnit) {
  const auto in_memory = [](const std::string& name) { return std::filesystem::path(program_folder) / name; };
  std::vector<SourceFile> files = stand_in_headers(job, headers);
  for (const SourceFile& header : job.headers) files.push_back({in_memory(header.name), header.text});
  files.push_back(
      {in_memory(job.source.name.empty() ? "source" : job.source.name), job.source.text + probe_lines(job)});
  std::vector<CXUnsavedFile> unsaved;
  unsaved.reserve(files.size());
  for (const SourceFile& file : files) unsaved.push_back({file.name.c_str(), file.text.c_str(), file.text.size()});

  const std::vector<std::string> arguments = clang_arguments(job, headers);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  CXTranslationUnit unit = nullptr;
  const CXErrorCode status = libclang().parseTranslationUnit2(
      index_.get(), files.back().name.c_str(), pointers.data(), static_cast<int>(pointers.size()), unsaved.data(),
      static_cast<unsigned>(unsaved.size()),
      CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing, &unit);
  unit_.reset(unit);
  if (status != CXError_Success) {
    throw JobError(
        fmt::format("libclang {} {}", status == CXError_Crashed ? "crashed on" : "could not parse", job.source.name));
  }
  collect_files();
  collect(libclang().getTranslationUnitCursor(unit));
  collect_errors();
}

void TranslationUnit::collect(const Cursor& scope) {
  for (const Cursor& cursor : scope.children()) {
    if (cursor.kind() == CXCursor_MacroExpansion) {
      expansions_.push_back(cursor);
      continue;
    }
    if (cursor.kind() == CXCursor_InclusionDirective && libclang().getIncludedFile(cursor) == nullptr) {
      missing_headers_.push_back(cursor.name());
    }
    if (cursor.in_system_header()) continue;
    if (cursor.kind() == CXCursor_MacroDefinition) macros_.push_back(cursor);
    if (!cursor.is_declaration()) continue;
    declarations_.push_back(cursor);
    if (cursor.is_function()) {
      if (const auto body = cursor.child(CXCursor_CompoundStmt)) bodies_.push_back(body->span());
    } else if (cursor.is_class() || cursor.kind() == CXCursor_Namespace || cursor.kind() == CXCursor_LinkageSpec ||
               cursor.kind() == CXCursor_UnexposedDecl) {
      collect(cursor);
    }
  }
}

void TranslationUnit::collect_files() {
  std::vector<CXFile> included;
  libclang().getInclusions(
      unit_.get(),
      [](CXFile file, CXSourceLocation*, unsigned depth, CXClientData data) {
        auto& list = *static_cast<std::vector<CXFile>*>(data);
        if (std::ranges::count(list, file) == 0) list.insert(depth == 0 ? list.begin() : list.end(), file);
      },
      &included);
  for (CXFile file : included) {
    if (libclang().Location_isInSystemHeader(libclang().getLocationForOffset(unit_.get(), file, 0)) != 0) continue;
    files_.push_back({file, 0, static_cast<unsigned>(text(file).size())});
  }
}

void TranslationUnit::collect_errors() {
  const LibClang& clang = libclang();
  for (unsigned i = 0, count = clang.getNumDiagnostics(unit_.get()); i < count; ++i) {
    CXDiagnostic diagnostic = clang.getDiagnostic(unit_.get(), i);
    if (clang.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
      const CXSourceLocation location = clang.getDiagnosticLocation(diagnostic);
      errors_.push_back({take_string(clang.getDiagnosticSpelling(diagnostic)), place_at(location), span_at(location)});
    }
    clang.disposeDiagnostic(diagnostic);
  }
}

std::vector<std::string> TranslationUnit::error_directives() const {
  std::vector<std::string> directives;
  for (const ParseError& error : errors_) {
    if (std::ranges::count(files_, error.span.file, &FileSpan::file) == 0) continue;
    // Clang reports such an error at the directive's name.
    const std::string_view whole = text(error.span.file);
    const bool is_directive =
        whole.substr(error.span.begin).starts_with("error") && trim(whole.substr(0, error.span.begin)).ends_with('#');
    if (is_directive) directives.push_back(fmt::format("{}#error {}", error.place.prefix(), error.message));
  }
  return directives;
}

bool TranslationUnit::in_function_body(const FileSpan& span) const {
  return std::ranges::any_of(bodies_, [&](const FileSpan& body) { return body.contains(span); });
}

std::vector<FileSpan> TranslationUnit::expansions_of(const Cursor& macro) const {
  std::vector<FileSpan> spans;
  for (const Cursor& expansion : expansions_) {
    if (expansion.referenced() == macro) spans.push_back(expansion.span());
  }
  return spans;
}

bool TranslationUnit::is_guarded(const Cursor& macro) const {
  const FileSpan span = macro.span();
  const auto [entry, is_new] = guarded_lines_.try_emplace(span.file);
  if (is_new) {
    const std::string_view whole = text(span.file);
    const std::vector<SourceLine> lines = source_lines(whole);
    const std::vector<bool> guarded = guarded_defines(lines);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const auto begin = static_cast<unsigned>(lines[i].text.data() - whole.data());
      if (guarded[i]) entry->second.push_back({span.file, begin, begin + static_cast<unsigned>(lines[i].text.size())});
    }
  }
  return std::ranges::any_of(entry->second, [&span](const FileSpan& line) { return line.contains(span); });
}

std::optional<SourceSpan> TranslationUnit::source_span(const FileSpan& span) const {
  if (std::ranges::count(files_, span.file, &FileSpan::file) == 0) return std::nullopt;
  const std::size_t length = span.end - span.begin;
  if (span.file == files_.front().file) {
    const auto next = std::ranges::upper_bound(job_.copied_lines, span.begin, {}, &CopiedLine::in_full_text);
    if (next == job_.copied_lines.begin()) return std::nullopt;
    const CopiedLine& line = *(next - 1);
    const std::size_t column = span.begin - line.in_full_text;
    if (column > line.length) return std::nullopt;
    return SourceSpan{job_.source.name, line.in_source + column, length};
  }
  const std::string name = take_string(libclang().getFileName(span.file));
  if (const std::string folder = fmt::format("{}/", program_folder); name.starts_with(folder))
    return SourceSpan{name.substr(folder.size()), span.begin, length};
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::size_t skipped = text(span.file).starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return SourceSpan{name, span.begin - skipped, length};
}

std::string_view TranslationUnit::text(CXFile file) const {
  // What the compiler wrote by itself, such as the call of a conversion, is in no file.
  if (file == nullptr) return {};
  std::size_t size = 0;
  const char* characters = libclang().getFileContents(unit_.get(), file, &size);
  return characters != nullptr ? std::string_view(characters, size) : std::string_view();
}

std::vector<Token> TranslationUnit::tokens(const FileSpan& span) const {
  if (span.file == nullptr) return {};
  const LibClang& clang = libclang();
  CXToken* raw = nullptr;
  unsigned count = 0;
  clang.tokenize(unit_.get(),
                 clang.getRange(clang.getLocationForOffset(unit_.get(), span.file, span.begin),
                                clang.getLocationForOffset(unit_.get(), span.file, span.end)),
                 &raw, &count);
  std::vector<Token> found;
  for (const CXToken& token : std::span(raw, count)) {
    const unsigned offset = span_at(clang.getTokenLocation(unit_.get(), token)).begin;
    if (clang.getTokenKind(token) == CXToken_Comment || (offset >= span.end && !found.empty())) continue;
    found.push_back({take_string(clang.getTokenSpelling(unit_.get(), token)), offset});
  }
  clang.disposeTokens(unit_.get(), raw, count);
  return found;
}

bool TranslationUnit::is_probe(const Place& place) { return place.file == probe_file; }

std::optional<Cursor> TranslationUnit::probe(std::size_t index) const {
  const std::string name = fmt::format("warpfit_probe_{}", index);
  for (auto cursor = declarations_.rbegin(); cursor != declarations_.rend(); ++cursor) {
    if (cursor->name() == name) return *cursor;
  }
  return std::nullopt;
}

std::string TranslationUnit::probe_error(std::size_t index) const {
  for (const ParseError& error : errors_) {
    if (error.place.file == probe_file && error.place.line == static_cast<int>(index) + 1) return error.message;
  }
  return "";
}

bool is_kernel(const Cursor& function) {
  if (function.kind() != CXCursor_FunctionDecl && function.kind() != CXCursor_FunctionTemplate) return false;
  // libclang has no name for the calling convention of OpenCL's kernels.
  return function.child(CXCursor_CUDAGlobalAttr) ||
         (function.kind() == CXCursor_FunctionDecl &&
          libclang().getFunctionTypeCallingConv(function.type()) == CXCallingConv_Unexposed &&
          take_string(libclang().getCursorPrettyPrinted(function, nullptr)).find("kernel") != std::string::npos);
}

}  // namespace warpfit::frontend
