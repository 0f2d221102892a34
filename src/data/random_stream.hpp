// The sequence of std::mt19937_64, made a block at a time with vector instructions, and on all cores.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace warpfit {

class RandomStream {
 public:
  static constexpr std::size_t state_words = 312;

  explicit RandomStream(std::uint64_t seed);
  // As seeded by a std::seed_seq of these characters.
  explicit RandomStream(std::string_view seed);

  // The next numbers, each the top 53 bits of a draw as a fraction in [0, 1).
  void fill(std::span<double> fractions);
  // Several times quicker than drawing them.
  void skip(std::size_t draws);

  using Consumer = std::function<void(std::size_t first_item, std::span<const double> fractions)>;
  // Draws `per_item` fractions for each of `items`, and hands them to `consume` in batches of whole items, from several
  // threads at once. The values are those that one thread would have drawn.
  void draw(std::size_t items, std::size_t per_item, const Consumer& consume);

 private:
  std::array<std::uint64_t, state_words> state_{};
  std::size_t next_ = state_words;
};

}  // namespace warpfit
