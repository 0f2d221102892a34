// A file that declares a space and nothing to run. It can be counted, replayed, and tuned from inside a program.
#include "problems/kinds.hpp"

namespace warpfit {
namespace {

class SpaceKind final : public ProblemKind {
 public:
  explicit SpaceKind(const Problem& problem) : problem_(problem) {}

  void require_runnable() const override { throw InputError(problem_.unrunnable); }
  std::string source_fingerprint() const override { throw InputError(problem_.unrunnable); }
  std::unique_ptr<Workload> make_workload(const Instance& /*instance*/) const override {
    throw InputError(problem_.unrunnable);
  }

 private:
  const Problem& problem_;
};

}  // namespace

std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const std::monostate& /*space_alone*/) {
  return std::make_unique<SpaceKind>(problem);
}

}  // namespace warpfit
