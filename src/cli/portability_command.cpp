#include <fmt/core.h>

#include <algorithm>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "cli/portability_output.hpp"
#include "cli/study_options.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

// A bare 5 could mean 5% or 500%.
double parse_loss(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  const Value value = Value::parse(trim(text.substr(0, text.size() - (is_percentage ? 1 : 0))));
  if (!value.is_number() || !(value.as_double() >= 0) || (!is_percentage && value.as_double() >= 1)) {
    throw InputError(
        fmt::format("--max-loss: expected a percentage such as 5% or a fraction such as 0.05, not '{}'", text));
  }
  return value.as_double() / (is_percentage ? 100 : 1);
}

// The matrix grows with the square of the cases. A terminal holds this many columns,
constexpr std::size_t most_matrix_columns = 24;
// and with this many cases the JSON is already about 10 MB.
constexpr std::size_t most_matrix_cases = 256;
constexpr std::size_t most_gap_notices = 10;

class PortabilityCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "", problems_,
                 "One problem, or several that share parameters. Default: the store's only one");
    study_.declare(options);
    options.text("--max-loss", "5%", max_loss_, "How much slower than its best the smallest set may leave a case");
    options.flag("--advice", with_advice_, "Explain which values help on average, by rank tests");
    options.flag("--matrix", with_matrix_, "Show each winner in each case, however many cases there are");
    declare_format(options, format_);
  }

  int run() override {
    const double max_loss = parse_loss(max_loss_);
    const Store store = Store::open_for_reading(study_.db);
    const std::vector<std::string> problems = stored_problems(store, problems_);
    if (problems_.empty() && problems.size() > 1)
      throw InputError("name a PROBLEM; the store has " + join(problems, ", "));
    const Study study = load_study(store, comparable(study_.contexts(store, problems)), problems_, notice);
    const std::size_t most_cases = format_ == "table" ? most_matrix_columns : most_matrix_cases;
    const PortabilityResult result{study,
                                   portable_choice(study),
                                   max_loss,
                                   smallest_cover(study, max_loss),
                                   analyse_specialisation(study),
                                   count_untried_winners(study),
                                   with_matrix_ || study.cases.size() <= most_cases};
    if (format_ == "json") {
      print_portability_json(result);
    } else if (format_ == "csv") {
      print_portability_csv(result);
    } else {
      print_portability_text(result, with_advice_);
    }
    if (!result.with_matrix)
      notice(fmt::format("with over {} cases, each winner is shown only in its own; --matrix shows all", most_cases));
    say_what_is_missing(store, result);
    if (!result.portable) throw JobError("no configuration is portable: each one failed somewhere");
    return 0;
  }

 private:
  // A CPU's times say nothing of a GPU's.
  std::vector<Context> comparable(std::vector<Context> contexts) const {
    const auto is_cpu = [](const Context& context) { return context.device.is_cpu; };
    if (study_.devices.empty() && !std::ranges::all_of(contexts, is_cpu) && std::erase_if(contexts, is_cpu) > 0) {
      notice("leaving out the trials on CPUs; --device cpu shows those");
    }
    return contexts;
  }

  void say_what_is_missing(const Store& store, const PortabilityResult& result) const {
    const std::vector<std::string> labels = result.study.labels();
    const std::vector<ProblemRecord> records = store.problems();
    std::size_t gaps = 0;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      if (result.untried_counts[index] == 0 || ++gaps > most_gap_notices) continue;
      const Context& context = result.study.cases[index].context;
      const std::string& location = std::ranges::find(records, context.problem, &ProblemRecord::name)->location;
      const std::string command = fmt::format(
          "warpfit tune {} --fill-gaps --budget 1{}{} --db {}", location.empty() ? "PROBLEM" : shell_quote(location),
          context.device.backend.empty() ? "" : " --device " + context.device.backend,
          context.size.empty() ? "" : " --size " + shell_quote(context.size.text()), shell_quote(study_.db));
      notice(fmt::format("{} has not tried {} of the other winners. On that device, run: {}", labels[index],
                         result.untried_counts[index], command));
    }
    if (gaps > most_gap_notices) notice(fmt::format("{} more cases have such gaps", gaps - most_gap_notices));
  }

  std::vector<std::string> problems_;
  StudyOptions study_;
  std::string max_loss_ = "5%";
  bool with_advice_ = false;
  bool with_matrix_ = false;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_portability_command() { return std::make_unique<PortabilityCommand>(); }

}  // namespace warpfit
