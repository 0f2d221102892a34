// A problem that declares its source, buffers and launches.
#include "data/size_choices.hpp"
#include "data/sized_files.hpp"
#include "problems/kinds.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit {
namespace {

class KernelKind final : public ProblemKind {
 public:
  KernelKind(const Problem& problem, const KernelSpec& kernel) : problem_(problem), kernel_(kernel) {}

  std::string source_fingerprint() const override {
    return kernel_fingerprint(with_choices_made(kernel_, problem_.size), problem_.space);
  }
  std::string data_fingerprint(const Size& size) const override {
    return warpfit::data_fingerprint(kernel_, size) + choices_fingerprint(kernel_, problem_.size, size);
  }
  std::optional<Language> language() const override { return kernel_.language; }
  std::unique_ptr<Workload> make_workload(const Instance& instance) const override {
    return std::make_unique<KernelWorkload>(instance);
  }

 private:
  const Problem& problem_;
  const KernelSpec& kernel_;
};

}  // namespace

std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const KernelSpec& kernel) {
  return std::make_unique<KernelKind>(problem, kernel);
}

}  // namespace warpfit
