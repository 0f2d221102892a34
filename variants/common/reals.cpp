#include "variants/common/reals.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "workload/parallel.hpp"

namespace warpfit {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

}  // namespace

// Touching fresh memory in small pages takes longer than filling it with random numbers.
Reals::Reals(ElementType type, std::int64_t count, Unset /*tag*/)
    : type_(type), count_(static_cast<std::size_t>(count)) {
  const std::size_t bytes = std::max<std::size_t>(1, count_ * size_of(type));
  const std::size_t alignment = bytes >= huge_page_bytes ? huge_page_bytes : sizeof(double);
  const std::size_t whole = (bytes + alignment - 1) / alignment * alignment;
  data_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, whole)));
  if (!data_) throw std::bad_alloc();
  if (alignment == huge_page_bytes) madvise(data_.get(), whole, MADV_HUGEPAGE);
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
