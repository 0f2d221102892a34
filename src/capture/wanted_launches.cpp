#include "capture/wanted_launches.hpp"

#include <algorithm>

#include "capture/protocol.hpp"

namespace warpfit::capture {
namespace {

// A shape with less of its kernel's time than this is not worth a size of its own.
constexpr double least_common_share = 0.05;
// Every finalist is verified at every shape, so they cost time as well as disk.
constexpr std::size_t most_common_shapes = 6;

// From the most telling launch to the least.
enum class LaunchPurpose : std::uint8_t { heaviest_shape, late, very_first, common_shape };

struct LaunchCandidate {
  std::size_t kernel;
  LaunchPurpose purpose;
  const ShapeUse* shape;
  std::uint64_t skip = 0;
  bool fits = false;
};

// Not the very last, since a program that stops by the clock or at convergence may not get as far again.
std::uint64_t launches_before_late_one(const ShapeUse& shape) { return shape.most_in_one_process * 3 / 4; }

void add_launch_candidates(std::size_t index, const KernelUse& kernel, std::vector<LaunchCandidate>& candidates) {
  std::vector<const ShapeUse*> shapes;
  for (const ShapeUse& shape : kernel.shapes) {
    if (!shape.shape.empty()) shapes.push_back(&shape);
  }
  if (shapes.empty()) return;

  const ShapeUse* heaviest = shapes.front();
  candidates.push_back({index, LaunchPurpose::heaviest_shape, heaviest});
  if (const std::uint64_t skip = launches_before_late_one(*heaviest); skip > 0) {
    candidates.push_back({index, LaunchPurpose::late, heaviest, skip});
  }
  const ShapeUse* first = heaviest;
  if (const auto found = std::ranges::find_if(shapes, &ShapeUse::is_first); found != shapes.end()) first = *found;
  if (first != heaviest) candidates.push_back({index, LaunchPurpose::very_first, first});

  shapes.resize(std::min(shapes.size(), most_common_shapes));
  for (const ShapeUse* shape : shapes) {
    const bool is_common = shape->time_ms >= least_common_share * kernel.time_ms;
    const bool is_chosen = shape == heaviest || shape == first;
    if (is_common && !is_chosen) candidates.push_back({index, LaunchPurpose::common_shape, shape});
  }
}

}  // namespace

RecordingRequest choose_launches(const std::vector<KernelUse>& kernels, std::uint64_t most_bytes) {
  std::vector<LaunchCandidate> candidates;
  for (std::size_t i = 0; i < kernels.size(); ++i) add_launch_candidates(i, kernels[i], candidates);

  std::ranges::stable_sort(candidates, {}, &LaunchCandidate::purpose);
  std::vector<bool> has_heaviest(kernels.size());
  std::uint64_t room = most_bytes;
  for (LaunchCandidate& candidate : candidates) {
    const bool is_heaviest = candidate.purpose == LaunchPurpose::heaviest_shape;
    const std::uint64_t bytes = most_saved_bytes(candidate.shape->buffer_bytes);
    candidate.fits = bytes <= room && (is_heaviest || has_heaviest[candidate.kernel]);
    if (!candidate.fits) continue;
    room -= bytes;
    has_heaviest[candidate.kernel] = true;
  }

  std::ranges::stable_sort(candidates, {}, &LaunchCandidate::kernel);
  RecordingRequest request = {.most_bytes = most_bytes};
  for (const LaunchCandidate& candidate : candidates) {
    const KernelUse& kernel = kernels[candidate.kernel];
    if (candidate.fits) request.launches.push_back({kernel.name, kernel.code, candidate.shape->shape, candidate.skip});
  }
  return request;
}

}  // namespace warpfit::capture
