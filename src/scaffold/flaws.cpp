#include "scaffold/flaws.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "scaffold/sketch_problem.hpp"

namespace warpfit::scaffold {
namespace {

// Weights. A run that faults or does nothing shows no other flaw, so it must weigh more than all of those together.
constexpr double faulty = 1000;
constexpr double idle = 100;
constexpr double serious = 10;
constexpr double slight = 1;

// Shares of a buffer. A halo leaves holes in a small mesh, and a test on random data passes for half of the elements.
constexpr double dense_results = 0.75;
constexpr double sparsest_results = 0.3;
constexpr double dense_inputs = 0.5;
constexpr double negligible = 0.01;
constexpr double most_contested = 0.1;
constexpr double most_unwritten_shared = 0.2;
// Fewer results than this may be equal by chance.
constexpr std::int64_t fewest_varied_cells = 16;

double share(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

class FlawFinder {
 public:
  FlawFinder(const SizedSketch& sized, const TrialRun& run) : sized_(sized), sketch_(sized.sketch()), run_(run) {
    for (const auto& [name, touches] : run.buffers) {
      const RegionUse& use = sized.footprint().regions.at(name);
      if (run.buffers.size() > 1 && is_error_flag(use, touches, run.sees_reads)) continue;
      buffers_.push_back({name, &use, &touches});
    }
  }

  std::vector<Flaw> find() {
    const std::set<Choice> all = {Choice::block, Choice::strides, Choice::integers, Choice::data, Choice::settings};
    if (!run_.fault.empty()) return {{run_.fault, faulty, true, all}};
    if (std::ranges::all_of(run_.buffers, [](const auto& entry) { return entry.second.changed == 0; }))
      return {{"it changes no buffer", idle, true, all}};
    find_single_block();
    find_idle_blocks();
    find_untouched_buffers();
    find_contested_cells();
    find_unwritten_shared();
    find_holes();
    find_sparse_inputs();
    find_meaningless_results();
    std::ranges::stable_sort(flaws_, std::greater(), &Flaw::weight);
    return std::move(flaws_);
  }

 private:
  struct Buffer {
    std::string name;
    const RegionUse* use;
    const BufferTouches* touches;

    bool has_cell_for_each_thread() const {
      return touches->written > 0 && !use->is_atomic && use->appended_by.empty();
    }
  };

  void find_single_block() {
    const Dimensions& blocks = run_.reach > 0 ? run_.useful_blocks : run_.grid;
    if (blocks != Dimensions{1, 1, 1}) return;
    const LaunchSite& site = sized_.subject().site;
    const auto is_one = [&](std::size_t axis) { return site.grid(axis) && site.grid(axis)->number == 1; };
    if (is_one(0) && is_one(1) && is_one(2) && sketch_.axes[0].basis == SketchAxis::Basis::unused) return;
    flaws_.push_back({"only one block does any work", 2 * serious, true, {Choice::integers}});
  }

  void find_idle_blocks() {
    if (!run_.has_idle_half) return;
    flaws_.push_back(
        {"half of its blocks add nothing to its results", serious, true, {Choice::integers, Choice::strides}});
  }

  // They show that the kernel left its main path.
  void find_untouched_buffers() {
    std::vector<std::string> untouched;
    std::int64_t expected = 0;
    for (const auto& [name, use, touches] : buffers_) {
      const RegionUse& on_any_path = sized_.subject().uses.regions.at(name);
      if (!on_any_path.is_read && !on_any_path.is_written) continue;
      ++expected;
      // Where reads cannot be seen, the trace tells whether the sketch's numbers leave a path to them.
      const bool may_be_read = !run_.sees_reads && use->is_read;
      if (touches->read + touches->written == 0 && !may_be_read) untouched.push_back(name);
    }
    if (untouched.empty()) return;
    const double missed = share(std::ssize(untouched), expected);
    flaws_.push_back({fmt::format("it never touches {}", join(untouched, ", ")),
                      serious * missed,
                      missed > 0.5,
                      {Choice::integers, Choice::data}});
  }

  void find_contested_cells() {
    for (const Buffer& buffer : buffers_) {
      if (!buffer.has_cell_for_each_thread()) continue;
      const BufferTouches& touches = *buffer.touches;
      if (const double by_blocks = share(touches.contested_by_blocks, touches.written); by_blocks > negligible) {
        // Code that could not be followed may add to the buffer atomically.
        const bool may_be_atomic =
            buffer.use->is_unsure && (touches.reads_initial_values || touches.written < fewest_varied_cells);
        // Overlapping tiles may write equal values. Where only changes are seen, the values were different.
        const bool is_a_race = (by_blocks > most_contested || !run_.sees_reads) && !may_be_atomic;
        flaws_.push_back({fmt::format("several blocks write the same elements of {}", buffer.name),
                          (is_a_race ? 2 * serious : slight) + serious * by_blocks,
                          is_a_race,
                          {Choice::block, Choice::strides, Choice::integers}});
      }
      const double by_threads = share(touches.contested_by_threads, touches.written);
      // Threads that share memory also take turns with global memory, between their barriers.
      const bool may_take_turns = touches.reads_initial_values && run_.shared_reads > 0;
      if (by_threads > most_contested && !may_take_turns && !buffer.use->has_result_per_block()) {
        flaws_.push_back({fmt::format("several threads write the same elements of {}", buffer.name),
                          slight * by_threads,
                          false,
                          {Choice::block, Choice::strides}});
      }
    }
  }

  // Kernels do read shared memory that they have not written and then discard it, so a given block is trusted.
  void find_unwritten_shared() {
    const double unwritten = share(run_.unwritten_shared_reads, run_.shared_reads);
    if (unwritten == 0 || sketch_.is_block_given) return;
    flaws_.push_back({"it reads shared memory that no thread has written",
                      2 * slight + serious * unwritten,
                      unwritten > most_unwritten_shared,
                      {Choice::block, Choice::settings}});
  }

  void find_holes() {
    double densest = 0;
    double shortfall = 0;
    int results = 0;
    std::string name;
    for (const Buffer& buffer : buffers_) {
      const bool is_scattered_to = std::ranges::any_of(buffer.use->ends, depends_on_data);
      if (!buffer.has_cell_for_each_thread() || is_scattered_to) continue;
      const BufferTouches& touches = *buffer.touches;
      const double density = share(touches.written * touches.cell_bytes, touches.written_end);
      if (density > densest) name = buffer.name;
      densest = std::max(densest, density);
      shortfall += std::max(0.0, dense_results - density);
      ++results;
    }
    if (shortfall == 0) return;
    flaws_.push_back({fmt::format("it writes only {:.0f}% of {}", 100 * densest, name),
                      serious * shortfall / results,
                      densest < sparsest_results && !sketch_.is_block_given,
                      {Choice::block, Choice::strides}});
  }

  void find_sparse_inputs() {
    for (const auto& [name, use, touches] : buffers_) {
      const double density = share(touches->read * touches->cell_bytes, touches->end);
      if (touches->written > 0 || touches->read == 0 || density >= dense_inputs) continue;
      flaws_.push_back({fmt::format("it reads only {:.0f}% of {}", 100 * density, name),
                        slight * (dense_inputs - density),
                        false,
                        {Choice::strides}});
    }
  }

  void find_meaningless_results() {
    std::int64_t changed = 0;
    std::int64_t varied = 0;
    std::int64_t non_finite = 0;
    bool reads_data = false;
    for (const auto& [name, use, touches] : buffers_) {
      changed += touches->changed;
      varied += touches->varied;
      non_finite += touches->non_finite;
      const RegionUse& on_any_path = sized_.subject().uses.regions.at(name);
      reads_data |= on_any_path.is_read && !use->holds_indexes() && !use->holds_flags;
    }
    if (const double invalid = share(non_finite, changed); invalid > negligible) {
      flaws_.push_back({fmt::format("{:.0f}% of its results are not finite", 100 * invalid),
                        slight + serious * invalid,
                        invalid > 0.5,
                        {Choice::data, Choice::integers, Choice::block}});
    } else if (changed >= fewest_varied_cells && share(varied, changed) < negligible) {
      flaws_.push_back(
          {"its results are all alike", 3 * slight, reads_data && varied == 0, {Choice::data, Choice::integers}});
    }
  }

  const SizedSketch& sized_;
  const Sketch& sketch_;
  const TrialRun& run_;
  std::vector<Buffer> buffers_;  // Without the error flags.
  std::vector<Flaw> flaws_;
};

}  // namespace

std::vector<Flaw> flaws_of(const SizedSketch& sized, const TrialRun& run) { return FlawFinder(sized, run).find(); }

}  // namespace warpfit::scaffold
