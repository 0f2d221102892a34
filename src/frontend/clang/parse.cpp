#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "frontend/clang/definition_reader.hpp"
#include "frontend/clang/dependencies.hpp"
#include "frontend/clang/edit_places.hpp"
#include "frontend/clang/layouts.hpp"
#include "frontend/clang/surveyor.hpp"
#include "frontend/clang/translation_unit.hpp"

namespace warpfit::frontend {
namespace {

// Finds what each of a job's names stands for.
class NameResolver {
 public:
  NameResolver(const ParseJob& job, const TranslationUnit& unit) : job_(job), unit_(unit), dependencies_(unit) {}

  ParseResult resolve() {
    Declarations& answer = result_.declarations;
    std::size_t index = 0;
    for (const std::string& name : job_.types) {
      if (const auto found = checked(name, find_type(name, index), index)) {
        add_type(name, libclang().getCursorType(*found));
      }
      ++index;
    }
    NamedKernels kernels;
    for (const std::string& name : job_.kernels) {
      if (const auto found = checked(name, find_addressed(name, index), index)) {
        if (is_kernel(*found)) {
          answer.kernels[name] = signature_of(*found, job_.reads_bodies());
          kernels.emplace_back(name, *found);
        } else {
          answer.errors[name] = fmt::format("{}'{}' is not a kernel", found->place().prefix(), name);
        }
      }
      ++index;
    }
    for (const std::string& name : job_.symbols) {
      if (const auto found = checked(name, find_addressed(name, index), index)) {
        if (is_device_variable(*found)) {
          answer.variables[name] = device_variable(*found);
        } else {
          answer.errors[name] = fmt::format("{}'{}' is not a device variable", found->place().prefix(), name);
        }
      }
      ++index;
    }
    result_.complete = answer.errors.empty() && unit_.missing_headers().empty();
    if (job_.survey) {
      result_.survey = survey_unit(unit_, kernels, answer);
      add_plain_kernels(kernels);
    }
    describe_kernels(kernels);
    note_what_it_rests_on();
    return std::move(result_);
  }

 private:
  using NamedKernels = std::vector<std::pair<std::string, Cursor>>;

  void add_type(const std::string& name, CXType type) {
    Declarations& answer = result_.declarations;
    answer.types.emplace(name, layout_of(type));
    // OpenCL C needs the word `struct`, which the problem file may have left out.
    const std::string spelling = job_.language == Language::opencl ? type_name(type) : name;
    if (spelling.find('(') == std::string::npos)
      answer.layout_facts.emplace(name, layout_facts_of(type, spelling, job_.language));
  }

  // A survey is followed by questions about whichever kernel is chosen, which need then cost no second parse.
  void add_plain_kernels(NamedKernels& kernels) {
    for (const Cursor& declaration : unit_.declarations()) {
      if (declaration.kind() != CXCursor_FunctionDecl || !declaration.child(CXCursor_CompoundStmt)) continue;
      const std::string name = declaration.qualified_name();
      const bool is_new = std::ranges::count(kernels, name, &NamedKernels::value_type::first) == 0;
      if (is_new && result_.declarations.kernels.contains(name)) kernels.emplace_back(name, declaration);
    }
  }

  void describe_kernels(const NamedKernels& kernels) {
    Declarations& answer = result_.declarations;
    for (const Cursor& declaration : unit_.declarations()) {
      if (!declaration.is_class() && !declaration.is_function()) continue;
      for (std::string& name : template_parameter_names(declaration))
        answer.template_parameters.insert(std::move(name));
    }
    for (const auto& [name, kernel] : kernels) {
      for (const CXType type : nameable_structs_of(kernel)) add_type(type_name(type), type);
      for (const DeviceVariable& variable : answer.kernels.at(name).variables)
        answer.variables.emplace(variable.name, variable);
    }
    if (!job_.reads_bodies()) return;
    const MacroTable macros(unit_);
    DefinitionReader reader(unit_, macros);
    for (const auto& [name, kernel] : kernels) answer.definitions[name] = reader.read(kernel, job_.other_users);
    for (std::string& macro : dependencies_.tested(job_.define_names)) answer.tested_macros.insert(std::move(macro));
  }

  void note_what_it_rests_on() {
    // Any define may be the cause of an error, or give the type of a device variable that only a body names.
    const Declarations& answer = result_.declarations;
    const bool all_matter = !answer.errors.empty() || (job_.reads_bodies() && !answer.variables.empty());
    result_.relevant_defines = all_matter ? job_.define_names : dependencies_.relevant(job_.define_names);
    result_.files = {libclang().path()};
    for (const FileSpan& file : std::span(unit_.files()).subspan(1))
      result_.files.push_back(take_string(libclang().getFileName(file.file)));
    const std::vector<std::string> folders = {"/usr/include", "/usr/local/include", job_.toolkit_include};
    for (const std::string& header : unit_.missing_headers()) {
      for (const std::string& folder : folders) result_.files.push_back(fmt::format("{}/{}", folder, header));
    }
  }

  std::optional<Cursor> find_type(const std::string& name, std::size_t index) const {
    if (unit_.probe_error(index).empty()) return unit_.probe(index);
    // In OpenCL C a struct's name needs the word `struct`, which a problem file may leave out.
    return job_.language == Language::opencl ? find_by_name(name, CXCursor_StructDecl) : std::nullopt;
  }

  std::optional<Cursor> find_by_name(const std::string& name, CXCursorKind kind) const {
    for (const Cursor& declaration : unit_.declarations()) {
      if (declaration.kind() == kind && declaration.name() == name) return declaration.definition();
    }
    return std::nullopt;
  }

  std::optional<Cursor> find_addressed(const std::string& name, std::size_t index) {
    if (job_.language == Language::opencl) return find_by_name(name, CXCursor_FunctionDecl);
    const auto probe = unit_.probe(index);
    if (!probe || !unit_.probe_error(index).empty()) return std::nullopt;
    std::optional<Cursor> found;
    probe->each_descendant([&](Cursor part) {
      if (!found && part.kind() == CXCursor_DeclRefExpr) found = part.referenced().definition();
    });
    dependencies_.add(*probe);
    return found;
  }

  std::optional<Cursor> checked(const std::string& name, const std::optional<Cursor>& found, std::size_t index) {
    if (found && dependencies_.add(*found)) return found;
    std::string reason = found ? "" : unit_.probe_error(index);
    // An earlier error is the likelier cause.
    const auto earlier = std::ranges::find_if(unit_.errors(), [&](const ParseError& error) {
      return error.place.line > 0 && !unit_.in_function_body(error.span) && !TranslationUnit::is_probe(error.place);
    });
    if (earlier != unit_.errors().end()) {
      reason += fmt::format("{}{}{}", reason.empty() ? "" : ", after ", earlier->place.prefix(), earlier->message);
    }
    result_.declarations.errors[name] = reason.empty() ? fmt::format("the source does not declare '{}'", name) : reason;
    return std::nullopt;
  }

  const ParseJob& job_;
  const TranslationUnit& unit_;
  Dependencies dependencies_;
  ParseResult result_;
};

// The built-in declarations are enough for a plain CUDA or HIP source, but not for OpenCL C or the vendors' headers.
ParseResult parse_without_clangs_headers(const ParseJob& job) {
  if (job.language == Language::cuda) {
    const TranslationUnit unit(job, HeaderSet::built_in);
    ParseResult result = NameResolver(job, unit).resolve();
    const bool is_enough = job.survey ? result.complete : result.declarations.errors.empty();
    if (is_enough) return result;
  }
  throw JobError(fmt::format(
      "{} is installed without clang's own headers, such as <stddef.h>; install the package of the same version that "
      "has them (libclang-common-VERSION-dev on Debian and Ubuntu, clang on conda-forge)",
      libclang().path()));
}

}  // namespace

ParseResult parse_with_libclang(const ParseJob& job) {
  if (!resource_folder()) return parse_without_clangs_headers(job);
  const bool has_toolkit = !job.toolkit_include.empty();
  // Function bodies use far more of a vendor's headers than the built-in declarations hold.
  if (!has_toolkit || !job.reads_bodies()) {
    const TranslationUnit unit(job, HeaderSet::built_in);
    ParseResult result = NameResolver(job, unit).resolve();
    if (result.complete || !has_toolkit) return result;
  }
  const TranslationUnit unit(job, HeaderSet::toolkit);
  ParseResult result = NameResolver(job, unit).resolve();
  result.files.push_back(job.toolkit_include);
  result.survey.has_vendor_headers = true;
  return result;
}

}  // namespace warpfit::frontend
