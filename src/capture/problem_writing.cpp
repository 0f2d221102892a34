#include "capture/problem_writing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "offers/offers.hpp"
#include "problem_file/entry_merge.hpp"
#include "problem_file/problem_file.hpp"
#include "scaffold/parameter_option.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// Data can be gigabytes, so it is copied only where the file system has no links.
void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code has_no_links;
  fs::create_hard_link(from, to, has_no_links);
  if (has_no_links) fs::copy_file(from, to);
}

class ProblemStaging {
 public:
  ProblemStaging(const KernelToWrite& kernel, const ProblemFolder& folder, const ProblemTarget& target,
                 const fs::path& staging)
      : kernel_(kernel), folder_(folder), target_(target), names_(target.names), staging_(fs::absolute(staging)) {}

  WrittenProblem write(bool overwrite, const Environment& environment) {
    make_record();
    stage_source();
    stage_data();
    const SettledLaunch settled = settle(environment);
    if (settled.was_cut_short) write_file_atomically(staging_ / names_.unfinished_mark(), "");
    std::string text = text_of(settled);
    if (const EarlierProblem* earlier = added_to()) text = with_users_edits(*earlier, text);
    write_file_atomically(staging_ / names_.file(), text);
    const Problem problem = read_staged_problem();

    std::set<fs::path> ours = target_.earlier ? folder_.files_of(*target_.earlier) : std::set<fs::path>();
    if (added_to() != nullptr) keep_earlier_copies(ours);
    folder_.install(staging_, names_, ours, overwrite);

    CapturedProblem captured{.path = folder_.as_named() / names_.file(), .device = kernel_.device};
    for (const std::size_t place : places_) captured.sizes.push_back(record_.launches[place].size);
    captured.size = captured.sizes.front();
    captured.is_default_size = captured.size == problem.size;
    return {captured, problem.space.names(), notices_};
  }

 private:
  const EarlierProblem* added_to() const { return target_.adds_sizes && target_.earlier ? &*target_.earlier : nullptr; }

  void make_record() {
    const KernelSource& source = kernel_.source;
    const SavedLaunch& first = kernel_.launches.front();
    if (const EarlierProblem* earlier = added_to()) record_ = earlier->record;
    record_.kernel = kernel_.name;
    record_.device = first.facts.device;
    record_.structure = structure_of(source, first.launch);
    record_.files = source.originals;
    for (OriginalFile& file : record_.files) file.copy = names_.source_folder() / file.copy;
    record_.source_root = source.root;
    record_.build_macros = source.build_macros;
    record_.later_edits.clear();
    if (!kernel_.parameter_options.empty()) record_.parameter_options = kernel_.parameter_options;
    places_ = add_launches(record_, source, kernel_.launches);
  }

  void stage_source() const {
    for (const SourceFile& file : kernel_.source.files) {
      const fs::path copy = staging_ / names_.source_folder() / file.name;
      fs::create_directories(copy.parent_path());
      write_file_atomically(copy, file.text);
    }
  }

  // A buffer that the launch left as it was is expected to stay so.
  static void stage_buffer(const CapturedBuffer& buffer, const fs::path& before, const fs::path& after,
                           const fs::path& folder) {
    fs::create_directories(folder);
    link_or_copy(before, folder / ProblemNames::data_file(buffer.name));
    if (buffer.role != Role::inout) return;
    link_or_copy(fs::exists(after) ? after : before, folder / ProblemNames::expected_file(buffer.name));
  }

  // A further size's name changes the folders of the earlier sizes too.
  void stage_data() const {
    const CapturedSizes sizes = sizes_of(record_);
    const auto folder_of = [&](std::size_t place) {
      return staging_ / names_.data_folder() / sizes.folder_name(place);
    };
    for (std::size_t i = 0; i < places_.size(); ++i) {
      for (const CapturedBuffer& buffer : kernel_.launches[i].launch.buffers) {
        stage_buffer(buffer, buffer.before, buffer.after, folder_of(places_[i]));
      }
    }
    const CapturedSizes earlier = added_to() != nullptr ? sizes_of(added_to()->record) : CapturedSizes();
    for (std::size_t place = 0; place < earlier.captures.size(); ++place) {
      if (std::ranges::count(places_, place) > 0) continue;
      const fs::path old = folder_.path() / names_.data_folder() / earlier.folder_name(place);
      for (const CapturedBuffer& buffer : kernel_.launches.front().launch.buffers) {
        const fs::path before = old / ProblemNames::data_file(buffer.name);
        if (!fs::exists(before))
          throw in_the_way(folder_.path() / names_.file(), fs::proximate(before).string() + " is missing");
        stage_buffer(buffer, before, old / ProblemNames::expected_file(buffer.name), folder_of(place));
      }
    }
  }

  void add_asked(Problem& problem) {
    for (const Parameter& asked : parse_parameter_options(record_.parameter_options)) {
      try {
        for (const std::string& notice : add_asked_parameters(problem, {asked}, kernel_.device))
          notices_.push_back(notice);
      } catch (const InputError&) {
        const bool is_optional = std::ranges::count(kernel_.optional_parameters, asked.name) > 0;
        if (!is_optional && !kernel_.parameter_options.empty()) throw;
      }
    }
  }

  // That folder is gone by the time that the user reads the message.
  std::string without_staging_folder(std::string message) const {
    const std::string folder = staging_.string() + "/";
    for (std::size_t at = message.find(folder); at != std::string::npos; at = message.find(folder, at)) {
      message.erase(at, folder.size());
    }
    return message;
  }

  SettledLaunch settle(const Environment& environment) {
    const SavedLaunch& first = kernel_.launches.front();
    LaunchRequest request = launch_request_for(record_, kernel_.source, first, staging_, names_);
    request.device = kernel_.device;
    request.deadline = kernel_.deadline;
    add_asked(request.problem);
    SettledLaunch settled;
    try {
      settled = settle_launch(request, environment);
    } catch (const GivenLaunchFails& failure) {
      const std::string message = without_staging_folder(failure.what());
      if (first.facts.units.size() > 1) {
        throw JobError(fmt::format("its program was linked from {} units, which do not work as one source: {}",
                                   first.facts.units.size(), message));
      }
      // The user may be able to mend this in the file, with a tolerance or an option.
      settled = fixed_launch(
          request, fmt::format("the program's own launch does not verify on {}: {}", kernel_.device.label(), message));
    }
    notices_.insert(notices_.end(), settled.notices.begin(), settled.notices.end());
    return settled;
  }

  static std::string text_of(SettledLaunch settled) {
    settled.comments[""] =
        "Written by `warpfit capture`. The data, and the results that every variant must match, are the program's own. "
        "The defaults are the launch that was seen.";
    settled.comments["capture"] =
        "Where this problem came from. A later capture rewrites this table, and keeps your edits to the rest.";
    std::optional<CaptureRecord>& record = std::get<KernelSpec>(settled.problem.body).capture;
    if (record) {
      record->code_as_written = hash_of_code(settled.problem);
      record->entries_as_written = hash_entries(problem_file_text(settled.problem, settled.comments));
    }
    return problem_file_text(settled.problem, settled.comments);
  }

  std::string with_users_edits(const EarlierProblem& earlier, const std::string& fresh) {
    const MergedText merged = merge_entries(earlier.text, earlier.record.entries_as_written, fresh);
    for (const std::string& entry : merged.conflicts) {
      notices_.push_back("your edit of the problem file was kept where the new size would have made it: " + entry);
    }
    return merged.text;
  }

  // The user's edits may name files beside the problem, so it is read as if it were in place.
  Problem read_staged_problem() const {
    const EarlierProblem* earlier = added_to();
    if (earlier == nullptr) return read_problem_file(staging_ / names_.file());
    const fs::path file = folder_.path() / names_.file();
    try {
      return parse_problem(
          read_text(staging_ / names_.file()), file, [&](const std::string& source, KernelSpec& kernel) {
            const fs::path path = fs::exists(folder_.path() / source) ? folder_.path() / source : staging_ / source;
            kernel.source = {path, read_text(path)};
          });
    } catch (const InputError& error) {
      throw in_the_way(file, fmt::format("with its edits, this problem cannot take another size: {}", error.what()));
    }
  }

  // They have the same code, or else the user's edits.
  void keep_earlier_copies(std::set<fs::path>& ours) const {
    for (const OriginalFile& file : record_.files) {
      if (!fs::exists(folder_.path() / file.copy)) continue;
      fs::remove(staging_ / file.copy);
      ours.erase(fs::path(file.copy).lexically_normal());
    }
  }

  const KernelToWrite& kernel_;
  const ProblemFolder& folder_;
  const ProblemTarget& target_;
  const ProblemNames& names_;
  fs::path staging_;
  CaptureRecord record_;
  std::vector<std::size_t> places_;  // Of each of the kernel's launches in the record.
  std::vector<std::string> notices_;
};

}  // namespace

WrittenProblem write_problem(const KernelToWrite& kernel, const ProblemFolder& folder, const ProblemTarget& target,
                             const fs::path& staging, bool overwrite, const Environment& environment) {
  return ProblemStaging(kernel, folder, target, staging).write(overwrite, environment);
}

}  // namespace warpfit::capture
