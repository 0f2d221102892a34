// Changes a buffer's floats at random, in two strengths. Integers that a kernel reads stay, since any of them may be an
// index or a count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "data/buffer_layout.hpp"

namespace warpfit {

// The same buffer is always changed in the same way, whichever pieces it is given in.
class Perturbation {
 public:
  // `samples` has some elements of each segment, in their order. The name seeds the random numbers.
  Perturbation(std::string_view name, const BufferLayout& layout, std::span<const Bytes> samples, bool is_input);

  bool changes_anything() const;
  // Sets everything in motion: each float loses up to a tenth, and each zero gains a little. `piece` lies `offset`
  // bytes into the buffer.
  void perturb(std::size_t offset, std::span<std::byte> piece) const;
  // Moves each float about as far as rounding would. Draws 2n and 2n + 1 move it in opposite directions.
  void jitter(std::size_t offset, std::span<std::byte> piece, unsigned draw) const;

 private:
  enum class Meaning : std::uint8_t {
    quantity,
    index,   // Many whole numbers. Each keeps its whole part, which a kernel may use as an index.
    sorted,  // A kernel may search it, and it is not at rest as it is, so it is only jittered.
  };
  struct FloatField {
    std::size_t first = 0;  // Its offset in the buffer, in the segment's first element.
    std::size_t stride = 0;
    std::size_t elements = 0;
    std::size_t count = 0;
    ElementType type = ElementType::f32;
    Meaning meaning = Meaning::quantity;
    double typical = 0;
  };

  static Meaning meaning_of(const std::vector<double>& numbers);
  template <class Change>
  void change_each(const FloatField& field, std::size_t offset, std::span<std::byte> piece, std::uint64_t round,
                   const Change& change) const;

  std::uint64_t seed_ = 0;
  std::vector<FloatField> fields_;
};

// For a buffer of integers that a kernel only overwrites, whose start may already be its result. Each number moves one
// step toward zero, and zero becomes one, so that a kernel which does read them seldom leaves its arrays.
Bytes with_integers_moved(const BufferLayout& layout, Bytes content);

// A run of the reference, as one buffer saw it.
struct StartAndResult {
  Bytes start;
  Bytes result;
};
// Whether, between two runs from different starts, each number either came out the same or was left alone in both.
bool is_only_overwritten(const BufferLayout& layout, const StartAndResult& first, const StartAndResult& second);

}  // namespace warpfit
