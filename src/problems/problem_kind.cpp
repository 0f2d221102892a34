#include "problems/problem_kind.hpp"

#include "problems/kinds.hpp"

namespace warpfit {

std::unique_ptr<ProblemKind> kind_of(const Problem& problem) {
  return std::visit([&problem](const auto& body) { return make_kind(problem, body); }, problem.body);
}

std::string fingerprint(const Problem& problem) { return kind_of(problem)->source_fingerprint(); }

std::string fingerprint(const Problem& problem, const Size& size) {
  const std::unique_ptr<ProblemKind> kind = kind_of(problem);
  const std::string data = kind->data_fingerprint(size);
  return kind->source_fingerprint() + (data.empty() ? "" : "+" + data);
}

Size stored_size(const Problem& problem, const Size& size) { return kind_of(problem)->stored_size(size); }

std::vector<std::string> metric_names(const Problem& problem) {
  std::vector<std::string> names = kind_of(problem)->counters();
  for (const NamedExpression& metric : problem.metrics) names.push_back(metric.name);
  return names;
}

std::unique_ptr<Workload> make_workload(const Instance& instance) {
  return kind_of(instance.problem)->make_workload(instance);
}

}  // namespace warpfit
