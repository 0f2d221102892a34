#include "capture/kernel_use.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "capture/kernel_name.hpp"
#include "capture/records.hpp"

namespace warpfit::capture {
namespace {

void merge_arguments(std::vector<ArgumentUse>& into, const std::vector<ArgumentUse>& more) {
  if (into.size() != more.size()) into.clear();
  for (std::size_t i = 0; i < into.size(); ++i) {
    ArgumentUse& argument = into[i];
    if (argument.bytes.size() != more[i].bytes.size()) argument = {};
    for (std::size_t at = 0; at < argument.bytes.size(); ++at) {
      if (more[i].varied[at] != 0 || more[i].bytes[at] != argument.bytes[at]) argument.varied[at] = 1;
    }
  }
}

void add_shape_use(KernelUse& kernel, const ShapeUse& more) {
  kernel.launches += more.launches;
  kernel.time_ms += more.time_ms;
  if (kernel.shapes.empty()) kernel.arguments = more.arguments;
  merge_arguments(kernel.arguments, more.arguments);

  const auto known = std::ranges::find(kernel.shapes, more.shape, &ShapeUse::shape);
  if (known == kernel.shapes.end()) return kernel.shapes.push_back(more);
  known->is_first |= more.is_first;
  known->launches += more.launches;
  known->most_in_one_process = std::max(known->most_in_one_process, more.most_in_one_process);
  known->time_ms += more.time_ms;
  merge_arguments(known->arguments, more.arguments);
}

void merge_ranges(std::vector<IntegerRange>& into, const std::vector<IntegerRange>& more) {
  into.resize(std::max(into.size(), more.size()));
  for (std::size_t i = 0; i < more.size(); ++i) into[i].include(more[i]);
}

using NameAndCode = std::pair<std::string, std::string>;

template <class T>
std::vector<T> values_of(std::map<NameAndCode, T>&& by_kernel) {
  std::vector<T> values;
  values.reserve(by_kernel.size());
  for (auto& entry : by_kernel) values.push_back(std::move(entry.second));
  return values;
}

}  // namespace

bool ArgumentUse::is_constant(std::size_t offset, std::size_t count) const {
  if (offset > varied.size() || count > varied.size() - offset) return false;
  return std::string_view(varied).substr(offset, count).find_first_not_of('\0') == std::string_view::npos;
}

std::vector<KernelUse> sum_uses(const std::vector<Tally>& tallies) {
  std::map<NameAndCode, KernelUse> by_kernel;
  for (const Tally& tally : tallies) {
    const KernelUse unused = {source_name(tally.kernel), tally.code, tally.api, tally.device};
    add_shape_use(by_kernel.try_emplace({unused.name, unused.code}, unused).first->second, tally.use);
  }
  std::vector<KernelUse> kernels = values_of(std::move(by_kernel));
  for (KernelUse& kernel : kernels) std::ranges::stable_sort(kernel.shapes, std::greater(), &ShapeUse::time_ms);
  std::ranges::stable_sort(kernels, std::greater(), &KernelUse::time_ms);
  return kernels;
}

std::vector<KernelSubstitutions> sum_substitutions(const std::vector<Tally>& tallies) {
  std::map<NameAndCode, KernelSubstitutions> by_kernel;
  for (const Tally& tally : tallies) {
    const KernelSubstitutions none = {source_name(tally.kernel), tally.code};
    KernelSubstitutions& kernel = by_kernel.try_emplace({none.name, none.code}, none).first->second;
    if (tally.row) merge_ranges(kernel.used_rows[*tally.row], tally.ranges);
    for (std::size_t outcome = 0; outcome < tally.outcomes.size(); ++outcome) {
      if (tally.outcomes[outcome] > 0) kernel.launches[static_cast<LaunchOutcome>(outcome)] += tally.outcomes[outcome];
    }
  }
  return values_of(std::move(by_kernel));
}

}  // namespace warpfit::capture
