#include "verify/perturbation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <set>

#include "data/elements.hpp"
#include "data/numbers.hpp"
#include "data/parallel.hpp"
#include "verify/tolerance.hpp"

namespace warpfit {
namespace {

// SplitMix64's finaliser. A number's change comes from its offset, so pieces and threads need no shared state.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

// Kernels keep integers in floats' bits, as a particle's type in the w of a float4. Small ones read as subnormals.
bool holds_integer_bits(ElementType type, const std::vector<double>& numbers) {
  if (size_of(type) < sizeof(float)) return false;
  const double least_normal =
      type == ElementType::f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const double median = median_magnitude(numbers);
  return median > 0 && median < least_normal;
}

template <class Visit>
void for_each_number(const BufferLayout& layout, const Visit& visit) {
  for (const Segment& segment : layout.segments) {
    for (std::size_t first = segment.offset; first < segment.offset + segment.bytes(); first += segment.element.size) {
      for (const Field& field : segment.element.fields) {
        for (std::size_t i = 0; i < field.count; ++i) visit(field, first + field.offset + i * size_of(field.type));
      }
    }
  }
}

}  // namespace

Bytes with_integers_moved(const BufferLayout& layout, Bytes content) {
  for_each_number(layout, [&content](const Field& field, std::size_t at) {
    with_element_type(field.type, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) {
        const T value = load_element<T>(&content[at], 0);
        if (!field.is_pointer) store_element(&content[at], 0, static_cast<T>(value > 0 ? value - 1 : value + 1));
      }
    });
  });
  return content;
}

bool is_only_overwritten(const BufferLayout& layout, const StartAndResult& first, const StartAndResult& second) {
  bool is_independent = true;
  for_each_number(layout, [&](const Field& field, std::size_t at) {
    const auto same = [&](const Bytes& a, const Bytes& b) {
      return std::memcmp(&a[at], &b[at], size_of(field.type)) == 0;
    };
    const bool is_left_alone = same(first.result, first.start) && same(second.result, second.start);
    is_independent &= is_left_alone || same(first.result, second.result);
  });
  return is_independent;
}

Perturbation::Meaning Perturbation::meaning_of(const std::vector<double>& numbers) {
  // Fewer values than this are the levels of a field that is at rest between its steps.
  constexpr std::size_t many_values = 16;
  // Every float above this is whole.
  constexpr double largest_index = 0x1p23;
  if (std::ranges::any_of(numbers, [](double number) { return std::isnan(number); })) return Meaning::quantity;
  const std::size_t distinct = std::set(numbers.begin(), numbers.end()).size();
  if (distinct < many_values) return Meaning::quantity;
  const auto is_index = [](double number) { return number == std::trunc(number) && std::abs(number) < largest_index; };
  if (std::ranges::all_of(numbers, is_index)) return Meaning::index;
  const bool is_sorted = std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater());
  return is_sorted && 2 * distinct > numbers.size() ? Meaning::sorted : Meaning::quantity;
}

Perturbation::Perturbation(std::string_view name, const BufferLayout& layout, std::span<const Bytes> samples,
                           bool is_input) {
  for (const char letter : name) seed_ = scrambled(seed_ + static_cast<unsigned char>(letter));
  for (std::size_t i = 0; i < layout.segments.size(); ++i) {
    const Segment& segment = layout.segments[i];
    for (const Field& field : segment.element.fields) {
      if (!is_floating(field.type)) continue;
      const std::vector<double> numbers = numbers_of(field, segment.element.size, samples[i]);
      if (holds_integer_bits(field.type, numbers)) continue;
      const double median = median_magnitude(numbers);
      // A buffer that is written may start with the results of an earlier launch, and then all of it must move.
      fields_.push_back({.first = segment.offset + field.offset,
                         .stride = segment.element.size,
                         .elements = segment.count,
                         .count = field.count,
                         .type = field.type,
                         .meaning = is_input ? meaning_of(numbers) : Meaning::quantity,
                         .typical = median > 0 ? median : 1});
    }
  }
}

bool Perturbation::changes_anything() const {
  return std::ranges::any_of(fields_, [](const FloatField& field) { return field.meaning != Meaning::sorted; });
}

// Calls change(value, fraction) for each finite number that lies wholly in the piece. The fraction is in (0, 1].
template <class Change>
void Perturbation::change_each(const FloatField& field, std::size_t offset, std::span<std::byte> piece,
                               std::uint64_t round, const Change& change) const {
  constexpr std::size_t least_elements_for_thread = 1 << 16;
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const std::size_t end = offset + piece.size();
  if (end <= field.first) return;
  const std::size_t first_element = offset > field.first ? (offset - field.first) / field.stride : 0;
  const std::size_t end_element = std::min(field.elements, (end - field.first - 1) / field.stride + 1);
  if (first_element >= end_element) return;
  const std::uint64_t seed = scrambled(seed_ + round);
  with_element_type(field.type, [&]<class T>(T) {
    for_ranges(end_element - first_element, least_elements_for_thread, [&](std::size_t from, std::size_t to) {
      for (std::size_t element = first_element + from; element < first_element + to; ++element) {
        const std::size_t first = field.first + element * field.stride;
        for (std::size_t at = first; at < first + field.count * sizeof(T); at += sizeof(T)) {
          if (at < offset || at + sizeof(T) > end) continue;
          std::byte* number = piece.data() + (at - offset);
          const auto value = static_cast<double>(load_element<T>(number, 0));
          const double fraction = static_cast<double>((scrambled(seed + at * golden_ratio) >> 11U) + 1) * 0x1p-53;
          if (std::isfinite(value)) store_element(number, 0, static_cast<T>(change(value, fraction)));
        }
      }
    });
  });
}

// No magnitude grows, so that a position stays in its box, and a cosine or a probability under 1.
void Perturbation::perturb(std::size_t offset, std::span<std::byte> piece) const {
  constexpr double most_lost = 0.1;
  // Of the typical magnitude. A zero gains up to twice this, and never so little that its work would not show.
  constexpr double least_gained_by_zero = 0.025;
  // Under a half, so that rounding gives the same index as truncating does.
  constexpr double most_added_to_index = 0.25;
  for (const FloatField& field : fields_) {
    if (field.meaning == Meaning::index) {
      change_each(field, offset, piece, 0, [](double value, double fraction) {
        return value < 0 ? value : value + most_added_to_index * fraction;
      });
    } else if (field.meaning == Meaning::quantity) {
      change_each(field, offset, piece, 0, [typical = field.typical](double value, double fraction) {
        return value == 0 ? least_gained_by_zero * typical * (1 + fraction) : value * (1 - most_lost * fraction);
      });
    }
  }
}

void Perturbation::jitter(std::size_t offset, std::span<std::byte> piece, unsigned draw) const {
  for (const FloatField& field : fields_) {
    const double reach = (draw % 2 == 0 ? 1 : -1) * jitter_of(field.type);
    const bool is_index = field.meaning == Meaning::index;
    change_each(field, offset, piece, 1 + draw / 2, [reach, is_index](double value, double fraction) {
      const double moved = value * (1 + reach * (2 * fraction - 1));
      return is_index && std::trunc(moved) != std::trunc(value) ? value : moved;
    });
  }
}

}  // namespace warpfit
