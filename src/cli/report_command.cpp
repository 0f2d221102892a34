#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/report.hpp"
#include "answers/names.hpp"
#include "answers/overwriting.hpp"
#include "cli/output.hpp"
#include "cli/study_options.hpp"
#include "program/summary.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

class ReportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "", problems_, "Default: every problem in the store");
    options.text("-o,--output", "FILE", output_, "The page, or - for standard output. Default: report.html");
    study_.declare(options);
  }

  int run() override {
    if (output_ != "-") {
      refuse_to_overwrite_store(output_, study_.db);
      refuse_to_overwrite_with_page(output_);
    }
    const Store store = Store::open_for_reading(study_.db);
    const std::vector<Context> contexts = study_.contexts(store, stored_problems(store, problems_));
    Report report;
    std::vector<ProblemRecord> shown = store.problems();
    std::erase_if(shown, [&contexts](const ProblemRecord& problem) {
      return std::ranges::count(contexts, problem.name, &Context::problem) == 0;
    });
    for (const Json& summary : program::saved_summaries(shown)) report.add_program(summary);
    for (auto first = contexts.begin(); first != contexts.end();) {
      const auto last =
          std::find_if(first, contexts.end(), [&](const Context& next) { return next.problem != first->problem; });
      report.add(load_study(store, {first, last}, problems_, notice));
      first = last;
    }
    if (output_ == "-") {
      fmt::print("{}", report.html());
    } else {
      write_file_atomically(output_, report.html());
      notice("wrote " + output_);
    }
    return 0;
  }

 private:
  std::vector<std::string> problems_;
  std::string output_ = "report.html";
  StudyOptions study_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace warpfit
