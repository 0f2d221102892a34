#include "workload/buffer_data.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "workload/data_file.hpp"
#include "workload/elements.hpp"

namespace warpfit {
namespace {

constexpr std::size_t most_buffer_gib = 32;

const FileFill* file_of(const std::optional<Fill>& fill) { return fill ? std::get_if<FileFill>(&*fill) : nullptr; }

std::size_t count_in(const FileFill& file, ElementType type, const Place& place) {
  try {
    return DataFile(file.path, type).count();
  } catch (const InputError& error) {
    throw InputError(place, error.what());
  }
}

void fill_randomly(const BufferSpec& buffer, const RandomFill& fill, ElementType type, const NamedValues& scope,
                   Bytes& content) {
  const double low = fill.low ? fill.low->evaluate(scope).as_double() : is_floating(type) ? -1 : 0;
  const double high = fill.high                      ? fill.high->evaluate(scope).as_double()
                      : is_floating(type)            ? 1
                      : type == ElementType::boolean ? 2
                                                     : 100;
  if (!is_floating(type) && !content.empty()) {
    encode(std::floor(low), type, content.data(), buffer.place);
    encode(std::ceil(high) - 1, type, content.data(), buffer.place);
  }
  // By name, so that buffers differ from each other and reordering them changes nothing.
  std::seed_seq name_seed(buffer.name.begin(), buffer.name.end());
  std::mt19937_64 random = fill.seed ? std::mt19937_64(*fill.seed) : std::mt19937_64(name_seed);
  with_element_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < content.size() / sizeof(T); ++i) {
      const double value = low + (high - low) * (static_cast<double>(random() >> 11U) * 0x1p-53);
      store_element(content.data(), i, static_cast<T>(std::is_integral_v<T> ? std::floor(value) : value));
    }
  });
}

void fill_by_index(const Expression& expression, ElementType type, const NamedValues& scope, Bytes& content) {
  const BoundExpression bound = expression.bind(scope, {"i"});
  const std::size_t size = size_of(type);
  for (std::size_t i = 0; i < content.size() / size; ++i) {
    const std::array<Value, 1> index = {i};
    encode(bound.evaluate(index), type, content.data() + i * size, expression.place());
  }
}

}  // namespace

ElementType resolve_type(const std::string& type, const NamedValues& scope, const Place& place) {
  if (const auto plain = parse_element_type(type)) return *plain;
  const std::string word = scope.at(type).text();
  if (const auto named = parse_element_type(word)) return *named;
  throw InputError(
      place, fmt::format("the size '{}' must be a type: {}", type, unknown_name("type", word, element_type_names())));
}

std::int64_t evaluate_whole(const Expression& expression, const NamedValues& scope) {
  const Value value = expression.evaluate(scope);
  try {
    return value.as_int();
  } catch (const InputError&) {
    throw InputError(expression.place(),
                     fmt::format("'{}' is {}, not a whole number; // and ceil_div() divide to whole numbers",
                                 expression.text(), value.text()));
  }
}

void encode(const Value& value, ElementType type, std::byte* to, const Place& place) {
  const auto misfit = [&] {
    return InputError(place, fmt::format("{} does not fit in {}", value.text(), to_string(type)));
  };
  if (!value.is_number()) throw misfit();
  with_element_type(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const double number = value.as_double();
      if (value.is_float() && (number != std::trunc(number) || std::abs(number) >= 0x1p63)) throw misfit();
      if (!std::in_range<T>(value.as_int())) throw misfit();
      store_element(to, 0, static_cast<T>(value.as_int()));
    } else {
      store_element(to, 0, static_cast<T>(value.as_double()));
    }
  });
}

std::size_t element_count(const BufferSpec& buffer, const NamedValues& scope) {
  const ElementType type = resolve_type(buffer.type, scope, buffer.place);
  const FileFill* source = file_of(buffer.fill);
  std::int64_t count = 0;
  if (buffer.count) {
    count = evaluate_whole(*buffer.count, scope);
  } else if (source != nullptr) {
    count = static_cast<std::int64_t>(count_in(*source, type, buffer.place));
  }
  if (count < (buffer.role == Role::scratch ? 0 : 1)) {
    throw InputError(buffer.place, fmt::format("the buffer '{}' would have {} elements", buffer.name, count));
  }
  if (std::cmp_greater(count, (most_buffer_gib << 30U) / size_of(type))) {
    throw InputError(buffer.place, fmt::format("the buffer '{}' would have {} elements, over the limit of {} GiB",
                                               buffer.name, count, most_buffer_gib));
  }
  for (const FileFill* file : {source, file_of(buffer.expected)}) {
    if (file == nullptr) continue;
    if (const std::size_t held = count_in(*file, type, buffer.place); std::cmp_not_equal(held, count)) {
      throw InputError(buffer.place, fmt::format("the buffer '{}' has {} elements, but {} holds {}", buffer.name, count,
                                                 file->path, held));
    }
  }
  return static_cast<std::size_t>(count);
}

Bytes make_content(const BufferSpec& buffer, const Fill& fill, const NamedValues& scope) {
  const ElementType type = resolve_type(buffer.type, scope, buffer.place);
  Bytes content(element_count(buffer, scope) * size_of(type));
  if (const auto* random = std::get_if<RandomFill>(&fill)) {
    fill_randomly(buffer, *random, type, scope, content);
  } else if (const auto* file = std::get_if<FileFill>(&fill)) {
    DataFile(file->path, type).read_into(content);
  } else {
    fill_by_index(std::get<Expression>(fill), type, scope, content);
  }
  return content;
}

}  // namespace warpfit
