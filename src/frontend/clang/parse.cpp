#include <fmt/core.h>

#include <algorithm>

#include "frontend/clang/dependencies.hpp"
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
        answer.types[name] = layout_of(libclang().getCursorType(*found));
      }
      ++index;
    }
    std::vector<std::pair<std::string, Cursor>> kernels;
    for (const std::string& name : job_.kernels) {
      if (const auto found = checked(name, find_addressed(name, index), index)) {
        if (is_kernel(*found)) {
          answer.kernels[name] = signature_of(*found, job_.used_variables);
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
    result_.relevant_defines =
        job_.used_variables || !answer.errors.empty() ? job_.define_names : dependencies_.relevant(job_.define_names);
    result_.files = {libclang().path()};
    for (const FileSpan& file : unit_.files()) result_.files.push_back(take_string(libclang().getFileName(file.file)));
    if (job_.survey) result_.survey = survey_unit(unit_, kernels, answer);
    return std::move(result_);
  }

 private:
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
    result.complete = false;  // So that it is not kept for the time when the headers have been installed.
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
  const bool needs_bodies = job.used_variables || job.survey;
  if (!has_toolkit || !needs_bodies) {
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
