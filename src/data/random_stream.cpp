#include "data/random_stream.hpp"

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "data/parallel.hpp"

// ThreadSanitizer is not ready when the loader picks a clone.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define WARPFIT_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WARPFIT_WIDE_VECTORS
#endif

namespace warpfit {
namespace {

// The constants are those that the C++ standard gives the engine.
using Engine = std::mt19937_64;

// A batch stays in the first-level cache between drawing and use.
constexpr std::size_t draws_in_batch = 2048;
// Fewer draws than this take less time than starting a thread.
constexpr std::size_t least_draws_for_thread = std::size_t{1} << 18;

std::uint64_t twisted(std::uint64_t word, std::uint64_t following, std::uint64_t distant) {
  constexpr std::uint64_t low_mask = (std::uint64_t{1} << Engine::mask_bits) - 1;
  const std::uint64_t joined = (word & ~low_mask) | (following & low_mask);
  return distant ^ (joined >> 1U) ^ ((0 - (joined & 1U)) & Engine::xor_mask);
}

WARPFIT_WIDE_VECTORS void twist_state(std::uint64_t* state) {
  constexpr std::size_t n = Engine::state_size;
  constexpr std::size_t m = Engine::shift_size;
  for (std::size_t i = 0; i < n - m; ++i) state[i] = twisted(state[i], state[i + 1], state[i + m]);
  for (std::size_t i = n - m; i < n - 1; ++i) state[i] = twisted(state[i], state[i + 1], state[i + m - n]);
  state[n - 1] = twisted(state[n - 1], state[0], state[m - 1]);
}

WARPFIT_WIDE_VECTORS void temper_to_fractions(const std::uint64_t* words, double* fractions, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t x = words[i];
    x ^= (x >> Engine::tempering_u) & Engine::tempering_d;
    x ^= (x << Engine::tempering_s) & Engine::tempering_b;
    x ^= (x << Engine::tempering_t) & Engine::tempering_c;
    x ^= x >> Engine::tempering_l;
    // Most processors have no vector conversion from 64-bit integers. So the top 52 bits become the mantissa of a
    // number in [1, 2), and the 53rd is added. Both steps are exact.
    const double top = std::bit_cast<double>((x >> 12U) | std::bit_cast<std::uint64_t>(1.0)) - 1;
    fractions[i] = top + std::bit_cast<double>((0 - ((x >> 11U) & 1U)) & std::bit_cast<std::uint64_t>(0x1p-53));
  }
}

}  // namespace

RandomStream::RandomStream(std::uint64_t seed) {
  state_[0] = seed;
  for (std::size_t i = 1; i < state_words; ++i) {
    state_[i] = Engine::initialization_multiplier * (state_[i - 1] ^ (state_[i - 1] >> 62U)) + i;
  }
}

RandomStream::RandomStream(std::string_view seed) {
  std::array<std::uint32_t, 2 * state_words> halves{};
  std::seed_seq(seed.begin(), seed.end()).generate(halves.begin(), halves.end());
  for (std::size_t i = 0; i < state_words; ++i) state_[i] = halves[2 * i] | std::uint64_t{halves[2 * i + 1]} << 32U;
}

void RandomStream::fill(std::span<double> fractions) {
  while (!fractions.empty()) {
    if (next_ == state_words) {
      twist_state(state_.data());
      next_ = 0;
    }
    const std::size_t count = std::min(fractions.size(), state_words - next_);
    temper_to_fractions(state_.data() + next_, fractions.data(), count);
    next_ += count;
    fractions = fractions.subspan(count);
  }
}

void RandomStream::skip(std::size_t draws) {
  for (next_ += draws; next_ > state_words; next_ -= state_words) twist_state(state_.data());
}

void RandomStream::draw(std::size_t items, std::size_t per_item, const Consumer& consume) {
  if (items == 0 || per_item == 0) return;
  const RandomStream start = *this;
  const std::size_t items_in_batch = std::max<std::size_t>(1, draws_in_batch / per_item);
  for_ranges(items, least_draws_for_thread / per_item, [&](std::size_t first, std::size_t end) {
    RandomStream own = start;
    own.skip(first * per_item);
    std::vector<double> batch(items_in_batch * per_item);
    for (std::size_t item = first; item < end; item += items_in_batch) {
      const std::span fractions(batch.data(), std::min(items_in_batch, end - item) * per_item);
      own.fill(fractions);
      consume(item, fractions);
    }
    if (end == items) *this = own;
  });
}

}  // namespace warpfit

#undef WARPFIT_WIDE_VECTORS
