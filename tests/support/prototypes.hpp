// Holds a function type that warpfit declares for itself to the one in a vendor's header.
#pragma once

#include <type_traits>

namespace warpfit::testing {

// A type as a caller without the header must pass it.
template <class T>
auto erase() {
  if constexpr (std::is_enum_v<T> && sizeof(T) == sizeof(int)) {
    return int{};
  } else if constexpr (std::is_class_v<std::remove_pointer_t<T>>) {
    return static_cast<void*>(nullptr);
  } else if constexpr (std::is_class_v<std::remove_pointer_t<std::remove_pointer_t<T>>>) {
    return static_cast<void**>(nullptr);
  } else {
    return T{};
  }
}

template <class Theirs>
struct Erased;
template <class Result, class... Arguments>
struct Erased<Result(Arguments...)> {
  using Type = std::conditional_t<std::is_enum_v<Result>, int, Result>(decltype(erase<Arguments>())...);
};

}  // namespace warpfit::testing

#define EXPECT_DECLARED_AS(function, Ours) \
  EXPECT_TRUE((std::is_same_v<::warpfit::testing::Erased<decltype(function)>::Type, Ours>))
