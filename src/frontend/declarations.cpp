// Keeps libclang's answers, in memory and on disk, so that a file is parsed once and not once for each question.
#include "frontend/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "frontend/parse_job.hpp"
#include "frontend/ptx_signature.hpp"
#include "source/sources.hpp"
#include "system/disk_cache.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

using frontend::CachedAnswer;
using frontend::ParseJob;
using frontend::ParseResult;
using GivenMacros = std::map<std::string, std::string>;

// Raise it when the front end's answers or their encoding change.
constexpr std::string_view declarations_format = "declarations 3";
// One entry holds the answers for one source. Most take a kilobyte, and a survey of a large framework some megabytes.
constexpr std::size_t most_answers_for_a_source = 64;
constexpr std::int64_t most_answer_bytes = std::int64_t{128} << 20;

DiskCache answer_cache() { return {cache_folder() + "/declarations", most_answer_bytes}; }

// Everything that an answer depends on but the question and the values of the macros. The user's headers count by
// their content and not by the folders that led to them, so that a draft and its problem file have the same key.
std::string source_key(const Program& program, VendorHeaders vendor, const GivenMacros& macros) {
  Hasher hasher;
  hasher.add(declarations_format).add(program.source.name).add(program.source.text).add(program.preamble);
  hasher.add(fmt::format("{} {}", static_cast<int>(program.language), static_cast<int>(vendor)));
  for (const char* variable : {"WARPFIT_LIBCLANG", "CUDA_HOME", "ROCM_PATH", "PATH"}) {
    hasher.add(environment_variable(variable).value_or(""));
  }
  for (const SourceFile& header : program.headers) hasher.add(header.name).add(header.text);
  hasher.add(program.includes_hash.empty() ? reachable_header_hashes(program) : program.includes_hash);
  for (const SourceEdit& edit : program.edits)
    hasher.add(fmt::format("{} {} {}", edit.file, edit.offset, edit.length)).add(edit.text);
  // That a macro is defined at all can choose a branch.
  for (const auto& macro : macros) hasher.add(macro.first);
  const CompilerOptions options = CompilerOptions::of(program);
  hasher.add(options.standard);
  for (const auto* list : {&options.forced_includes, &options.opencl, &program.compiler_macros})
    hasher.add(join(*list, "\n"));
  return hasher.hex();
}

std::string file_stamp(const std::string& path) {
  std::error_code missing;
  return fmt::format("{} {}", std::filesystem::file_size(path, missing),
                     std::filesystem::last_write_time(path, missing).time_since_epoch().count());
}

std::vector<CachedAnswer> stored_answers(const std::string& key) {
  const std::optional<std::string> bytes = answer_cache().find(key);
  if (!bytes) return {};
  auto answers = frontend::decode<std::vector<CachedAnswer>>(*bytes);
  std::erase_if(answers, [](const CachedAnswer& answer) {
    return std::ranges::any_of(answer.file_stamps,
                               [](const auto& file) { return file_stamp(file.first) != file.second; });
  });
  return answers;
}

void store_answer(const std::string& key, const CachedAnswer& answer) {
  std::vector<CachedAnswer> answers = stored_answers(key);
  if (answers.size() >= most_answers_for_a_source) answers.erase(answers.begin());
  answers.push_back(answer);
  answer_cache().put(key, frontend::encode(answers));
}

// Whether the answer says of each name either what it is, or why it is unknown.
template <class Found>
bool tells_of(const std::vector<std::string>& names, const Found& found, const std::vector<std::string>& asked) {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return found.contains(name) || std::ranges::count(asked, name) > 0; });
}

bool answers_question(const CachedAnswer& answer, const ParseJob& question) {
  const ParseJob& asked = answer.question;
  const Declarations& known = answer.result.declarations;
  if (question.survey) return asked.survey && asked.kernels == question.kernels;
  if (question.other_users && !asked.other_users) return false;
  const bool has_kernels = question.reads_bodies()
                               ? asked.reads_bodies() && tells_of(question.kernels, known.definitions, asked.kernels)
                               : tells_of(question.kernels, known.kernels, asked.kernels);
  return has_kernels && tells_of(question.types, known.types, asked.types) &&
         tells_of(question.symbols, known.variables, asked.symbols);
}

bool holds_for_macros(const CachedAnswer& answer, const GivenMacros& macros, const ParseJob& question) {
  // Any macro can change a body. Of a kernel that was not asked for, the answer may not say which ones matter.
  const bool was_asked = tells_of(question.kernels, std::set<std::string>(), answer.question.kernels);
  if (question.reads_bodies() || !was_asked) return answer.macros == macros;
  return std::ranges::all_of(answer.result.relevant_defines,
                             [&](const std::string& name) { return answer.macros.at(name) == macros.at(name); });
}

CachedAnswer parse(const Program& program, const ParseJob& question, const GivenMacros& macros) {
  const TemporaryFolder copy;
  ParseJob job =
      frontend::make_parse_job(with_edits_applied(program, copy.path()),
                               {question.types, question.used_variables, question.vendor, question.other_users});
  job.survey = question.survey;
  CachedAnswer answer{.result = frontend::run_parse_job(job), .question = question, .macros = macros};
  for (const std::string& file : answer.result.files) {
    if (!file.starts_with(copy.path())) answer.file_stamps.emplace_back(file, file_stamp(file));
  }
  return answer;
}

// The answers for programs that differ only in the values of their macros.
class AnswerSet {
 public:
  std::shared_ptr<const CachedAnswer> answer(const std::string& key, const Program& program, const ParseJob& question,
                                             const GivenMacros& macros) {
    const std::scoped_lock lock(mutex_);
    const auto serves = [&](const CachedAnswer& answer) {
      return answers_question(answer, question) && holds_for_macros(answer, macros, question);
    };
    for (const auto& answer : answers_) {
      if (serves(*answer)) return answer;
    }
    for (CachedAnswer& stored : stored_answers(key)) {
      if (serves(stored)) return keep(std::move(stored));
    }
    CachedAnswer fresh = parse(program, question, macros);
    if (fresh.result.declarations.unavailable.empty()) store_answer(key, fresh);
    return keep(std::move(fresh));
  }

 private:
  std::shared_ptr<const CachedAnswer> keep(CachedAnswer answer) {
    return answers_.emplace_back(std::make_shared<const CachedAnswer>(std::move(answer)));
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<const CachedAnswer>> answers_;
};

AnswerSet& answer_set(const std::string& key) {
  static std::mutex mutex;
  static std::map<std::string, AnswerSet> sets;
  const std::scoped_lock lock(mutex);
  return sets[key];
}

std::shared_ptr<const CachedAnswer> answer_to(const Program& program, ParseJob question) {
  question.kernels = program.kernels;
  question.symbols = program.symbols;
  const GivenMacros macros = frontend::given_macros(program);
  const std::string key = source_key(program, question.vendor, macros);
  return answer_set(key).answer(key, program, question, macros);
}

}  // namespace

std::shared_ptr<const Declarations> read_declarations(const Program& program, const DeclarationRequest& request) {
  if (program.language == Language::ptx) return std::make_shared<Declarations>(ptx_declarations(program, request));
  const auto answer = answer_to(program, {.vendor = request.vendor,
                                          .types = request.types,
                                          .used_variables = request.used_variables,
                                          .other_users = request.other_users});
  return {answer, &answer->result.declarations};
}

SurveyedSource survey_source(const Program& program, VendorHeaders vendor) {
  const auto answer = answer_to(program, {.vendor = vendor, .used_variables = true, .survey = true});
  return {answer->result.survey, answer->result.declarations};
}

}  // namespace warpfit
