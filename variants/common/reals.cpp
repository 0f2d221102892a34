#include "variants/common/reals.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "data/parallel.hpp"
#include "variants/common/huge_pages.hpp"

namespace warpfit {

Reals::Reals(ElementType type, std::int64_t count, Unset /*tag*/)
    : type_(type), count_(static_cast<std::size_t>(count)) {
  const std::size_t bytes = std::max<std::size_t>(1, count_ * size_of(type));
  data_.reset(static_cast<std::byte*>(std::malloc(bytes)));
  if (!data_) throw std::bad_alloc();
  ask_for_huge_pages(data_.get(), bytes);
}

Reals::Reals(ElementType type, std::int64_t count) : Reals(type, count, Unset{}) {
  for_ranges(bytes().size(), huge_page_bytes,
             [this](std::size_t first, std::size_t end) { std::memset(data_.get() + first, 0xFF, end - first); });
}

Reals::Reals(const Reals& other) : Reals(other.type_, static_cast<std::int64_t>(other.count_), Unset{}) {
  std::ranges::copy(other.bytes(), data_.get());
}

void Reals::Free::operator()(std::byte* data) const { std::free(data); }

void fill_columns(Reals& reals, std::int64_t rows, std::int64_t columns, std::int64_t ld, std::uint64_t seed) {
  RandomStream(seed).draw(
      static_cast<std::size_t>(rows * columns), 1, [&](std::size_t first, std::span<const double> fractions) {
        with_real(reals.type(), [&]<class Real>(Real) {
          for (auto item = static_cast<std::int64_t>(first); !fractions.empty();) {
            const std::size_t run = std::min(fractions.size(), static_cast<std::size_t>(rows - item % rows));
            Real* to = reals.as<Real>() + item / rows * ld + item % rows;
            for (std::size_t i = 0; i < run; ++i) to[i] = static_cast<Real>(signed_fraction(fractions[i]));
            fractions = fractions.subspan(run);
            item += static_cast<std::int64_t>(run);
          }
        });
      });
}

}  // namespace warpfit
