// A whole program, tuned through its command line.
#include "command/command_program.hpp"
#include "problems/kinds.hpp"

namespace warpfit {
namespace {

class CommandKind final : public ProblemKind {
 public:
  explicit CommandKind(const CommandSpec& command) : command_(command) {}

  std::string source_fingerprint() const override { return command_fingerprint(command_); }
  std::optional<Language> language() const override { return std::nullopt; }
  const CommandSpec* command() const override { return &command_; }

  std::vector<std::string> counters() const override {
    std::vector<std::string> names;
    names.reserve(command_.metrics.size());
    for (const OutputPattern& metric : command_.metrics) names.push_back(metric.name);
    return names;
  }

  std::unique_ptr<Workload> make_workload(const Instance& instance) const override {
    throw InputError(instance.problem.name + " is a whole program, with no kernel of its own");
  }

 private:
  const CommandSpec& command_;
};

}  // namespace

std::unique_ptr<ProblemKind> make_kind(const Problem& /*problem*/, const CommandSpec& command) {
  return std::make_unique<CommandKind>(command);
}

}  // namespace warpfit
