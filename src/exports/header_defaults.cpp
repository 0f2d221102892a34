#include "exports/header_defaults.hpp"

#include <algorithm>

#include "core/constraints.hpp"
#include "core/space.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

// The default at the sizes that have one combination of words.
class DefaultsAtWords {
 public:
  DefaultsAtWords(const Definition& problem, const NamedValues& numbers, Size size, NamedValues facts)
      : problem_(problem), numbers_(numbers), size_(std::move(size)), facts_(std::move(facts)) {}

  std::vector<DefaultRow> rows() && {
    try {
      for (const StartSpec& rule : problem_.default_rules()) add_rule(rule);
      offer(problem_.record().defaults, {});
      add_nearest_configurations();
    } catch (const InputError&) {
      rows_.clear();  // As in Definition::default_at().
    }
    if (!is_settled()) rows_.push_back({.config = problem_.record().defaults});
    return std::move(rows_);
  }

 private:
  bool is_settled() const { return !rows_.empty() && rows_.back().condition.tests.empty(); }

  bool reads_number(const Expression& expression) const {
    return std::ranges::any_of(expression.names(),
                               [&](const std::string& name) { return numbers_.find(name) != nullptr; });
  }

  // Adds a row, unless the constraints or `conditions` rule it out at every size. What C++ cannot spell is taken to be
  // as it is at the problem's own size.
  void offer(const Configuration& config, std::vector<Expression> conditions) {
    if (is_settled() || !problem_.unlisted_values(config).empty()) return;
    conditions.insert(conditions.end(), problem_.constraints().begin(), problem_.constraints().end());
    const NamedValues scope = size_.with(facts_).with(config);
    DefaultRow row{.config = config};
    for (const Expression& condition : conditions) {
      if (!can_judge(condition, scope)) continue;
      if (reads_number(condition) && row.condition.add(condition, scope, numbers_)) continue;
      if (broken_constraint({condition}, scope) != nullptr) return;
    }
    rows_.push_back(std::move(row));
  }

  // A value that is worked out from the size gives a row for each value that the parameter has.
  void add_rule(const StartSpec& rule) {
    const NamedValues constants = size_.with(facts_);
    if (rule.when && !reads_number(*rule.when) && !rule.when->evaluate(constants).truthy()) return;
    std::vector<Expression> conditions;
    if (rule.when) conditions.push_back(*rule.when);
    std::vector<Configuration> configs{problem_.record().defaults};
    for (const auto& [name, expression] : rule.values) {
      const bool varies = reads_number(expression);
      if (varies) conditions.emplace_back("(" + expression.text() + ") == " + name);
      std::vector<Configuration> extended;
      for (const Value& value :
           varies ? problem_.record().values.at(name) : std::vector{expression.evaluate(constants)}) {
        for (const Configuration& config : configs) extended.push_back(config.with({{name, value}}));
      }
      configs = std::move(extended);
    }
    for (const Configuration& config : configs) offer(config, conditions);
  }

  void add_nearest_configurations() {
    constexpr double most_listed = 4096;
    constexpr std::size_t most_rows = 16;
    if (is_settled()) return;
    SpaceSpec at_any_size = problem_.space();
    std::erase_if(at_any_size.constraints, [&](const Expression& constraint) { return reads_number(constraint); });
    double combinations = 1;
    for (const Parameter& parameter : at_any_size.parameters)
      combinations *= static_cast<double>(parameter.values.size());
    // Of a large space, only the default at the problem's own size is known.
    if (combinations > most_listed) return offer(problem_.default_at(size_, facts_), {});

    const Space space(at_any_size, size_.with(facts_));
    std::vector<std::pair<double, Configuration>> others;
    space.for_each([&](const Point& point) {
      const Configuration config = space.configuration(point);
      double distance = 0;
      for (const auto& [name, value] : config) distance += dissimilarity(value, problem_.record().defaults.at(name));
      if (distance > 0) others.emplace_back(distance, config);
      return true;
    });
    std::ranges::stable_sort(others, {}, [](const auto& other) { return other.first; });
    for (std::size_t i = 0; i < std::min(most_rows, others.size()); ++i) offer(others[i].second, {});
  }

  const Definition& problem_;
  const NamedValues& numbers_;
  Size size_;
  NamedValues facts_;
  std::vector<DefaultRow> rows_;
};

// The words that are worth telling apart: whole combinations that were tuned or asked for, and then each word that is
// quoted beside the name of a size and is no parameter's value. Only the sizes that the default depends on are named.
std::vector<Size> telling_words(const ExportedProblem& problem) {
  const Lookup& lookup = *problem.lookup;
  const std::vector<Expression> expressions = expressions_of_default(lookup.definition());
  const auto reads = [](const Expression& one, const std::string& name) {
    return std::ranges::count(one.names(), name) > 0;
  };
  std::vector<Size> found;
  const auto add = [&](const Size& size) {
    Size words;
    for (const auto& [name, value] : words_of(size)) {
      const std::string& size_name = name;
      const auto reads_it = [&](const Expression& one) { return reads(one, size_name); };
      if (std::ranges::any_of(expressions, reads_it)) words.set(name, value);
    }
    if (!words.empty() && std::ranges::count(found, words) == 0) found.push_back(words);
  };
  const auto is_listed_value = [&](const Value& word) {
    const auto lists_it = [&](const auto& parameter) { return std::ranges::count(parameter.second, word) > 0; };
    return std::ranges::any_of(lookup.record().values, lists_it);
  };
  for (const Selection& selection : problem.selections) add(selection.answer.size);
  for (const Profile& profile : lookup.profiles()) add(profile.context.size);
  for (const auto& [name, usual] : words_of(lookup.record().default_size)) {
    if (usual.is_bool()) add({{name, !usual.truthy()}});
    for (const Expression& expression : expressions) {
      if (!usual.is_string() || !reads(expression, name)) continue;
      for (const std::string& word : quoted_words(expression)) {
        if (!is_listed_value(word)) add({{name, word}});
      }
    }
  }
  return found;
}

bool are_same_rows(const std::vector<DefaultRow>& a, const std::vector<DefaultRow>& b) {
  return std::ranges::equal(a, b, [](const DefaultRow& x, const DefaultRow& y) {
    return x.config == y.config && x.condition.tests == y.condition.tests &&
           x.condition.constants == y.condition.constants;
  });
}

}  // namespace

std::vector<Expression> expressions_of_default(const Definition& problem) {
  std::vector<Expression> expressions = problem.constraints();
  for (const StartSpec& rule : problem.default_rules()) {
    if (rule.when) expressions.push_back(*rule.when);
    for (const NamedExpression& value : rule.values) expressions.push_back(value.expression);
  }
  return expressions;
}

std::vector<std::string> quoted_words(const Expression& expression) {
  std::string text = expression.text();
  std::ranges::replace(text, '"', '\'');
  const std::vector<std::string> parts = split(text, '\'');
  std::vector<std::string> words;
  for (std::size_t i = 1; i < parts.size(); i += 2) words.push_back(parts[i]);
  return words;
}

std::vector<DefaultRow> default_rows(const ExportedProblem& problem, const DeviceIdentity& target,
                                     const NamedValues& numbers) {
  const Definition& definition = problem.lookup->definition();
  const Size usual_size = definition.full_size({}, target.is_cpu);
  const NamedValues facts = definition.facts_of(target);
  const auto rows_at = [&](const Size& words) {
    return DefaultsAtWords(definition, numbers, usual_size.with(words), facts).rows();
  };
  const std::vector<DefaultRow> usual = rows_at({});

  std::vector<DefaultRow> rows;
  for (const Size& words : telling_words(problem)) {
    std::vector<DefaultRow> own = rows_at(words);
    if (are_same_rows(own, usual)) continue;
    for (DefaultRow& row : own) rows.push_back({words, std::move(row.config), std::move(row.condition)});
  }
  rows.insert(rows.end(), usual.begin(), usual.end());
  return rows;
}

}  // namespace warpfit
