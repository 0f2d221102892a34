#include "frontend/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "core/text.hpp"
#include "frontend/parse_job.hpp"
#include "frontend/ptx_signature.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

using frontend::CachedDeclarations;

// Raise it when the front end's answers or their encoding change.
constexpr std::string_view declarations_format = "declarations 2";
// A file holds one program's answers, of about a kilobyte each. These limits keep the folder to a few megabytes.
constexpr std::size_t most_answers_in_a_file = 256;
constexpr std::size_t most_answer_files = 2048;

// Everything that an answer depends on but the values of the defines and the files on disk.
std::string declarations_key(const Program& program, const DeclarationRequest& request) {
  Hasher hasher;
  hasher.add(declarations_format).add(program.source.name).add(program.source.text);
  hasher.add(program.includes_hash).add(program.preamble).add(program.folder);
  hasher.add(fmt::format("{} {} {}", static_cast<int>(program.language), static_cast<int>(request.vendor),
                         request.used_variables));
  for (const char* variable : {"WARPFIT_LIBCLANG", "CUDA_HOME", "ROCM_PATH"}) {
    hasher.add(environment_variable(variable).value_or(""));
  }
  for (const SourceFile& header : program.headers) hasher.add(header.name).add(header.text);
  for (const auto& define : program.defines) hasher.add(define.first);
  for (const auto* list : {&program.include_dirs, &program.options, &program.kernels, &program.symbols,
                           &program.compiler_macros, &request.types}) {
    hasher.add(join(*list, "\n"));
  }
  return hasher.hex();
}

std::string file_stamp(const std::string& path) {
  std::error_code missing;
  return fmt::format("{} {}", std::filesystem::file_size(path, missing),
                     std::filesystem::last_write_time(path, missing).time_since_epoch().count());
}

// A cache that cannot be read is an empty one.
std::vector<CachedDeclarations> load_answers(const std::string& path) {
  try {
    auto answers = frontend::decode<std::vector<CachedDeclarations>>(read_file(path));
    std::erase_if(answers, [](const CachedDeclarations& answer) {
      return std::ranges::any_of(answer.file_stamps,
                                 [](const auto& file) { return file_stamp(file.first) != file.second; });
    });
    return answers;
  } catch (const std::runtime_error&) {
    return {};
  }
}

void remove_oldest_answers(const std::filesystem::path& folder) {
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> files;
  std::error_code gone;  // Another run may be removing them too.
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    files.emplace_back(file.last_write_time(gone), file.path());
  }
  if (files.size() <= most_answer_files) return;
  std::ranges::sort(files);
  for (std::size_t i = 0; i < files.size() / 2; ++i) std::filesystem::remove(files[i].second, gone);
}

void save_answer(const std::filesystem::path& path, const CachedDeclarations& answer) {
  std::vector<CachedDeclarations> answers = load_answers(path);
  if (answers.size() >= most_answers_in_a_file) answers.erase(answers.begin());
  answers.push_back(answer);
  try {
    std::filesystem::create_directories(path.parent_path());
    write_file_atomically(path, frontend::encode(answers));
    remove_oldest_answers(path.parent_path());
  } catch (const std::runtime_error&) {
    return;  // The next run will parse again.
  }
}

// The answers for programs that differ only in the values of their defines.
class AnswerSet {
 public:
  std::shared_ptr<const Declarations> answer(const std::string& key, const Program& program,
                                             const DeclarationRequest& request) {
    const std::scoped_lock lock(mutex_);
    if (auto found = find(program)) return found;
    const std::string path = cache_folder() + "/declarations/" + key;
    for (CachedDeclarations& stored : load_answers(path)) {
      if (holds_for(stored, program)) return keep(std::move(stored));
    }
    const frontend::ParseJob job = frontend::make_parse_job(program, request);
    frontend::ParseResult result = frontend::run_parse_job(job);
    CachedDeclarations fresh{.declarations = std::move(result.declarations)};
    for (const auto& define : program.defines) {
      if (std::ranges::count(result.relevant_defines, define.first) > 0) fresh.defines.push_back(define);
    }
    for (const std::string& file : result.files) fresh.file_stamps.emplace_back(file, file_stamp(file));
    if (result.complete) save_answer(path, fresh);
    return keep(std::move(fresh));
  }

 private:
  static bool holds_for(const CachedDeclarations& answer, const Program& program) {
    return std::ranges::all_of(answer.defines,
                               [&](const auto& define) { return std::ranges::count(program.defines, define) > 0; });
  }

  std::shared_ptr<const Declarations> find(const Program& program) const {
    for (const auto& answer : answers_) {
      if (holds_for(*answer, program)) return {answer, &answer->declarations};
    }
    return nullptr;
  }

  std::shared_ptr<const Declarations> keep(CachedDeclarations answer) {
    answers_.push_back(std::make_shared<const CachedDeclarations>(std::move(answer)));
    return {answers_.back(), &answers_.back()->declarations};
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<const CachedDeclarations>> answers_;
};

AnswerSet& answer_set(const std::string& key) {
  static std::mutex mutex;
  static std::map<std::string, AnswerSet> sets;
  const std::scoped_lock lock(mutex);
  return sets[key];
}

}  // namespace

std::shared_ptr<const Declarations> read_declarations(const Program& program, const DeclarationRequest& request) {
  if (program.language == Language::ptx) return std::make_shared<Declarations>(ptx_declarations(program, request));
  const std::string key = declarations_key(program, request);
  return answer_set(key).answer(key, program, request);
}

}  // namespace warpfit
