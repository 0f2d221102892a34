#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "answers/overwriting.hpp"
#include "cli/common_options.hpp"
#include "cli/filter_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "exports/names.hpp"
#include "exports/review.hpp"
#include "exports/selection.hpp"
#include "patch/patch.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const ExportFormat& format : export_formats()) names.push_back(format.name);
  return names;
}

class ExportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "", problems_, "A stored problem's name or file. Default: all of them");
    options.choice("--as", format_, format_names(), "The format. Default: by the extension of -o");
    options.text("-o,--output", "FILE", output_, "Left untouched if it would not change. Default: standard output");
    declare_db(options, db_);
    options.list("--device", "D", devices_, "A stored name, an architecture or a device of this machine. Repeatable");
    options.list("--size", "K=V,...", sizes_, "The size to look up. Repeatable");
    options.list("--rename", "[PROBLEM.]P=NAME", renames_, "Give a parameter the name that your code uses. Repeatable");
    options.flag("--or-defaults", or_defaults_, "Export a problem's defaults where it has not been tuned yet");
    options.flag("--strict", strict_, "Fail, and write nothing, if the export would be stale or untuned");
    declare_allow_stale(options, allow_stale_);
    filter_.declare(options);
  }

  int run() override {
    const ExportFormat format = chosen_format();
    if (output_ == "-") output_.clear();
    if (format.content == ExportFormat::Content::snapshot && output_.empty() && isatty(STDOUT_FILENO) != 0) {
      throw InputError("--as " + format.name + " is not text, so name a file with -o");
    }
    refuse_to_overwrite_store(output_, db_);

    const TemporaryFolder scratch;
    const Store store = or_defaults_ && !fs::exists(db_) ? Store::open_for_writing(scratch / "empty.db", notice)
                                                         : Store::open_for_reading(db_);
    Export what{.store = store, .output = output_, .problems = select_for_export(store, choice()), .notice = notice};
    if (what.problems.empty()) throw JobError(db_ + " holds no problem to export; run `warpfit tune` first");
    assign_renames(what.problems, renames_);
    for (const ExportedProblem& problem : what.problems) refuse_undeliverable(problem, format);

    const std::string content =
        format.write != nullptr ? format.write(what) : write_patch(what, interruptible_environment());
    std::vector<std::string> weaknesses;
    for (const ExportedProblem& problem : what.problems) {
      std::ranges::for_each(caveats_of(problem, format.content), notice);
      std::ranges::move(weaknesses_of(problem, format.content), std::back_inserter(weaknesses));
    }
    if (strict_ && !weaknesses.empty()) {
      throw JobError(join(weaknesses, "\n") + "\n--strict refuses that, so nothing was written. Run `warpfit tune`.");
    }
    std::ranges::for_each(weaknesses, notice);
    write(content, store);
    return 0;
  }

 private:
  ExportFormat chosen_format() const {
    const std::string extension = lower_case(fs::path(output_).extension().string());
    for (ExportFormat& format : export_formats()) {
      if (format_.empty() ? std::ranges::count(format.extensions, extension) > 0 : format.name == format_)
        return format;
    }
    throw InputError("say which format, with --as " + join(format_names(), "|"));
  }

  ExportChoice choice() const {
    return {.problems = problems_,
            .devices = devices_,
            .sizes = sizes_.empty() ? std::vector<Size>() : parse_sizes(sizes_),
            .request = {.filter = filter_.filter(), .allow_stale = allow_stale_},
            .or_defaults = or_defaults_,
            .judging = {.notice = notice, .must_read = strict_}};
  }

  void write(const std::string& content, const Store& store) const {
    if (output_.empty()) return fmt::print("{}", content);
    // A new time stamp would rebuild whatever depends on the file.
    const bool same = fs::is_regular_file(output_) && fs::file_size(output_) == content.size() &&
                      read_file(output_, content.size()) == content;
    if (same) return;
    refuse_to_overwrite_problem(output_, store, problems_);
    write_file_atomically(output_, content);
  }

  std::vector<std::string> problems_;
  std::string format_;
  std::string output_;
  std::string db_;
  std::vector<std::string> devices_;
  std::vector<std::string> sizes_;
  std::vector<std::string> renames_;
  bool or_defaults_ = false;
  bool strict_ = false;
  bool allow_stale_ = false;
  FilterOptions filter_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace warpfit
