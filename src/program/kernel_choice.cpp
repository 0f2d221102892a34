#include "program/kernel_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "capture/kernel_name.hpp"
#include "core/error.hpp"

namespace warpfit::program {
namespace {

// The rest could save at most a tenth, and each kernel costs a capture and a confirmation.
constexpr double usual_share = 0.9;
constexpr std::size_t usual_most_kernels = 10;

std::vector<std::size_t> kernels_named(const std::vector<capture::KernelUse>& kernels,
                                       const std::vector<std::string>& names) {
  std::vector<std::string> launched;
  launched.reserve(kernels.size());
  for (const capture::KernelUse& kernel : kernels) launched.push_back(kernel.name);
  for (const std::string& name : names) {
    const auto has_name = [&name](const std::string& kernel) { return capture::kernel_matches(kernel, name); };
    if (std::ranges::none_of(launched, has_name))
      throw InputError("--kernel: " + unknown_name("kernel", name, launched));
  }
  std::vector<std::size_t> named;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const auto names_it = [&](const std::string& name) { return capture::kernel_matches(launched[index], name); };
    if (names.empty() || std::ranges::any_of(names, names_it)) named.push_back(index);
  }
  return named;
}

std::size_t usual_count(const std::vector<capture::KernelUse>& kernels) {
  const double wanted_ms = usual_share * total_time_ms(kernels);
  double covered_ms = 0;
  std::size_t count = 0;
  while (count < std::min(kernels.size(), usual_most_kernels)) {
    covered_ms += kernels[count++].time_ms;
    if (covered_ms >= wanted_ms) break;
  }
  return count;
}

}  // namespace

std::vector<std::size_t> choose_kernels(const std::vector<capture::KernelUse>& kernels, const KernelChoice& choice) {
  std::vector<std::size_t> chosen = kernels_named(kernels, choice.names);
  if (choice.top) {
    chosen.resize(std::min(chosen.size(), static_cast<std::size_t>(*choice.top)));
  } else if (choice.names.empty()) {
    chosen.resize(usual_count(kernels));
  }
  return chosen;
}

std::string why_not_chosen(const KernelChoice& choice) {
  if (choice.top) return fmt::format("it is not among the {} that --top asks for", *choice.top);
  if (!choice.names.empty()) return "--kernel does not name it";
  return "it is not among the heaviest kernels; --top or --kernel would add it";
}

double total_time_ms(const std::vector<capture::KernelUse>& kernels) {
  return std::accumulate(kernels.begin(), kernels.end(), 0.0,
                         [](double sum, const capture::KernelUse& kernel) { return sum + kernel.time_ms; });
}

}  // namespace warpfit::program
