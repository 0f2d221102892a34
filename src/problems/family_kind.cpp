// A built-in whose launches and checks are host code in variants/.
#include "problem_file/problem_check.hpp"
#include "problems/kinds.hpp"
#include "system/hash.hpp"
#include "variants/families.hpp"

namespace warpfit {
namespace {

class FamilyKind final : public ProblemKind {
 public:
  explicit FamilyKind(Family family) : family_(std::move(family)) {}

  std::string source_fingerprint() const override {
    Hasher hasher;
    hasher.add(family_.name).add(std::to_string(family_.revision));
    for (const std::string& source : family_.sources) {
      const Program program = builtin_program(source);
      hasher.add(program.source.text);
      for (const SourceFile& header : program.headers) hasher.add(header.text);
    }
    return hasher.hex();
  }

  Size stored_size(const Size& size) const override {
    return family_.stored_size != nullptr ? family_.stored_size(size) : size;
  }
  std::vector<std::string> counters() const override { return family_.counters; }
  bool has_host_code() const override { return true; }

  std::unique_ptr<Workload> make_workload(const Instance& instance) const override {
    check_metrics(instance.problem, family_.counters);
    return family_.make(instance);
  }

 private:
  Family family_;
};

}  // namespace

std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const FamilySpec& family) {
  std::vector<std::string> known;
  for (Family& candidate : all_families()) {
    if (candidate.name == family.family) return std::make_unique<FamilyKind>(std::move(candidate));
    known.push_back(candidate.name);
  }
  throw InputError({problem.location}, unknown_name("family", family.family, known));
}

}  // namespace warpfit
