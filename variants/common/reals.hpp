// Host arrays in a precision that is known only at run time: f32 or f64.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <span>

#include "data/random_stream.hpp"
#include "verify/checked_buffer.hpp"

namespace warpfit {

inline const char* real_name(ElementType type) { return type == ElementType::f32 ? "float" : "double"; }

inline double epsilon_of(ElementType type) {
  return type == ElementType::f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

// Calls `function` with a zero of that type, whose type it can then name.
template <class Function>
auto with_real(ElementType type, const Function& function) {
  return type == ElementType::f32 ? function(0.0F) : function(0.0);
}

class Reals {
 public:
  struct Unset {};

  // All NaN, so that whatever is never set spoils any result that uses it.
  Reals(ElementType type, std::int64_t count);
  // For a caller that sets every element.
  Reals(ElementType type, std::int64_t count, Unset tag);
  Reals(const Reals& other);
  Reals(Reals&&) noexcept = default;
  Reals& operator=(Reals&&) noexcept = default;

  // `Real` is the C++ type of type().
  template <class Real>
  const Real* as() const {
    return reinterpret_cast<const Real*>(data_.get());
  }
  template <class Real>
  Real* as() {
    return reinterpret_cast<Real*>(data_.get());
  }

  double operator[](std::int64_t index) const {
    return with_real(type_, [&]<class Real>(Real) -> double { return as<Real>()[index]; });
  }

  void set(std::int64_t index, double value) {
    with_real(type_, [&]<class Real>(Real) { as<Real>()[index] = static_cast<Real>(value); });
  }

  ElementType type() const { return type_; }
  std::size_t count() const { return count_; }
  std::span<const std::byte> bytes() const { return {data_.get(), count_ * size_of(type_)}; }
  std::span<std::byte> bytes() { return {data_.get(), count_ * size_of(type_)}; }

 private:
  struct Free {
    void operator()(std::byte* data) const;
  };

  ElementType type_;
  std::size_t count_;
  std::unique_ptr<std::byte, Free> data_;
};

// From [0, 1) to [-1, 1), exactly.
inline double signed_fraction(double fraction) { return 2 * fraction - 1; }

// Uniform in [-1, 1), and the same with every standard library.
class UniformReals {
 public:
  explicit UniformReals(std::uint64_t seed, std::size_t skipped = 0) : random_(seed) { random_.skip(skipped); }

  double operator()() {
    if (next_ == batch_.size()) {
      random_.fill(batch_);
      next_ = 0;
    }
    return signed_fraction(batch_[next_++]);
  }

 private:
  RandomStream random_;
  std::array<double, RandomStream::state_words> batch_{};
  std::size_t next_ = batch_.size();
};

// Sets the first `rows` of each column to what UniformReals gives for this seed, on all cores.
void fill_columns(Reals& reals, std::int64_t rows, std::int64_t columns, std::int64_t ld, std::uint64_t seed);

}  // namespace warpfit
