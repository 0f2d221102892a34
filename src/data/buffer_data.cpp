#include "data/buffer_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/data_file.hpp"
#include "data/elements.hpp"
#include "data/known_types.hpp"
#include "data/parallel.hpp"
#include "data/random_stream.hpp"
#include "data/sized_files.hpp"

namespace warpfit {
namespace {

constexpr std::size_t most_buffer_gib = 32;
// Evaluating fewer elements than this takes less time than starting a thread.
constexpr std::size_t least_evaluations_for_thread = 4096;

const FileFill* file_of(const std::optional<Fill>& fill) { return fill ? std::get_if<FileFill>(&*fill) : nullptr; }

template <class Make>
auto made_at(const Place& place, const Make& make) {
  try {
    return make();
  } catch (const InputError& error) {
    throw InputError(place, error.what());
  }
}

ElementLayout layout_of_type(const std::string& type, const NamedValues& scope, const KnownTypes& types,
                             const Place& place) {
  const SourceType source = types.named(type, scope, place);
  return made_at(place, [&] { return element_layout(source, type_spelling(type, scope)); });
}

// "origin" names origin.x and origin[2] too.
bool is_within(const Field& field, const std::string& path) {
  return field.path.starts_with(path) &&
         (field.path.size() == path.size() || field.path[path.size()] == '.' || field.path[path.size()] == '[');
}

// Fills elements field by field, each with random numbers or with an expression in the element's index.
class ContentGenerator {
 public:
  ContentGenerator(const BufferSpec& buffer, const Fill& fill, const ElementLayout& element, const NamedValues& scope)
      : element_bytes_(element.size), random_(stream_for(buffer, fill)) {
    for (const Field& field : element.fields) {
      const Fill* own = nullptr;
      for (const FieldFill& entry : buffer.field_fills) own = is_within(field, entry.field) ? &entry.fill : own;
      // No address that the host could make up would be of use, so pointers are null.
      if (field.is_pointer) continue;
      if (const auto* expression = std::get_if<Expression>(own != nullptr ? own : &fill)) {
        computed_.push_back({field, expression->bind(scope, {"i"}), expression->place(),
                             std::ranges::count(expression->names(), "i") > 0});
        continue;
      }
      // A range for the whole struct is meant for its numbers, not for its flags.
      const bool is_flag =
          own == nullptr && !element.is_number() && (field.type == ElementType::boolean || !field.enumerators.empty());
      add_random(field, is_flag ? RandomFill{} : std::get<RandomFill>(own != nullptr ? *own : fill), scope,
                 buffer.place);
    }
    needs_clearing_ = !element.is_number() || element.fields.front().is_pointer;
  }

  void operator()(std::span<std::byte> piece) {
    const std::size_t elements = piece.size() / element_bytes_;
    if (needs_clearing_) std::ranges::fill(piece, std::byte{0});
    random_.draw(elements, draws_, [&](std::size_t first, std::span<const double> fractions) {
      for (const RandomField& field : drawn_) store_random(field, fractions, &piece[first * element_bytes_]);
    });
    for (const ComputedField& field : computed_) {
      for_ranges(elements, least_evaluations_for_thread,
                 [&](std::size_t first, std::size_t end) { store_computed(field, first, end, piece); });
    }
    done_ += elements;
  }

 private:
  struct RandomField {
    Field field;
    double low = 0;
    double width = 0;
    std::size_t first_draw = 0;  // Among those of an element.
  };
  struct ComputedField {
    Field field;
    BoundExpression value;
    Place place;
    bool uses_index = false;
  };

  // Seeded by name, so that buffers differ from each other and reordering them changes nothing.
  static RandomStream stream_for(const BufferSpec& buffer, const Fill& fill) {
    const auto* random = std::get_if<RandomFill>(&fill);
    return random != nullptr && random->seed ? RandomStream(*random->seed) : RandomStream(buffer.name);
  }

  void add_random(Field field, const RandomFill& fill, const NamedValues& scope, const Place& place) {
    if (fill.low) field.enumerators.clear();
    const double usual_high = is_floating(field.type) ? 1 : field.type == ElementType::boolean ? 2 : 100;
    const double low = fill.low ? fill.low->evaluate(scope).as_double() : is_floating(field.type) ? -1 : 0;
    const double high = fill.high ? fill.high->evaluate(scope).as_double() : usual_high;
    if (!(low < high))
      throw InputError(place, fmt::format("'range' is [{}, {}] at this size, but low must be under high", low, high));
    if (!is_floating(field.type)) {
      std::array<std::byte, sizeof(std::uint64_t)> unused{};
      for (const double bound : {std::floor(low), std::ceil(high) - 1}) encode(bound, field.type, unused.data(), place);
    }
    const std::size_t count = field.count;
    drawn_.push_back({std::move(field), low, high - low, draws_});
    draws_ += count;
  }

  void store_random(const RandomField& random, std::span<const double> fractions, std::byte* elements) const {
    const Field& field = random.field;
    with_element_type(field.type, [&]<class T>(T) {
      const auto store_run = [&field, low = random.low, width = random.width](std::span<const double> run,
                                                                              std::byte* to) {
        if (!field.enumerators.empty()) {
          for (std::size_t i = 0; i < run.size(); ++i) {
            const auto choice = static_cast<std::size_t>(run[i] * static_cast<double>(field.enumerators.size()));
            store_element(to, i, static_cast<T>(field.enumerators[choice]));
          }
          return;
        }
        const double* from = run.data();
        const double base = low;
        const double scale = width;
        for (std::size_t i = 0, count = run.size(); i < count; ++i) {
          const double value = base + scale * from[i];
          store_element(to, i, static_cast<T>(std::is_integral_v<T> ? std::floor(value) : value));
        }
      };
      if (field.count * sizeof(T) == element_bytes_) return store_run(fractions, elements);
      for (std::size_t element = 0; element < fractions.size() / draws_; ++element) {
        store_run(fractions.subspan(element * draws_ + random.first_draw, field.count),
                  elements + element * element_bytes_ + field.offset);
      }
    });
  }

  void store_computed(const ComputedField& computed, std::size_t first, std::size_t end,
                      std::span<std::byte> piece) const {
    const Field& field = computed.field;
    const std::size_t size = size_of(field.type);
    std::array<std::byte, sizeof(std::uint64_t)> number{};
    for (std::size_t element = first; element < end; ++element) {
      if (computed.uses_index || element == first) {
        const std::array<Value, 1> index = {done_ + element};
        encode(computed.value.evaluate(index), field.type, number.data(), computed.place);
      }
      for (std::size_t i = 0; i < field.count; ++i) {
        std::memcpy(&piece[element * element_bytes_ + field.offset + i * size], number.data(), size);
      }
    }
  }

  std::size_t element_bytes_;
  RandomStream random_;
  std::vector<RandomField> drawn_;
  std::vector<ComputedField> computed_;
  std::size_t draws_ = 0;
  std::size_t done_ = 0;
  bool needs_clearing_ = false;
};

void check_field_names(const BufferSpec& buffer, const ElementLayout& element) {
  for (const FieldFill& entry : buffer.field_fills) {
    if (std::ranges::any_of(element.fields, [&entry](const Field& field) { return is_within(field, entry.field); }))
      continue;
    if (element.is_number()) {
      throw InputError(buffer.place,
                       fmt::format("'{}' is filled by fields, but its type {} has none", buffer.name, element.name));
    }
    std::vector<std::string> paths(element.fields.size());
    std::ranges::transform(element.fields, paths.begin(), &Field::path);
    throw InputError(buffer.place, unknown_name("field", entry.field, paths));
  }
}

}  // namespace

std::int64_t evaluate_whole(const Expression& expression, const NamedValues& scope) {
  const Value value = expression.evaluate(scope);
  if (value.is_string()) {
    throw InputError(expression.place(),
                     fmt::format("'{}' is the text \"{}\", not a number; write a number in [size] without quotes",
                                 expression.text(), value.text()));
  }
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
      if (!std::in_range<T>(value.as_int()) || (type == ElementType::boolean && number > 1)) throw misfit();
      store_element(to, 0, static_cast<T>(value.as_int()));
    } else {
      store_element(to, 0, static_cast<T>(value.as_double()));
    }
  });
}

BufferLayout buffer_layout(const BufferSpec& buffer, const NamedValues& scope, const KnownTypes& types) {
  const ElementLayout element = layout_of_type(buffer.type, scope, types, buffer.place);
  check_field_names(buffer, element);
  const auto count_in = [&](const FileFill& file) {
    return made_at(buffer.place, [&] { return DataFile(path_at(file, scope), element).count(); });
  };
  const FileFill* source = file_of(buffer.fill) != nullptr ? file_of(buffer.fill) : file_of(buffer.expected);
  std::int64_t count = 0;
  if (buffer.count) {
    count = evaluate_whole(*buffer.count, scope);
  } else if (source != nullptr) {
    count = static_cast<std::int64_t>(count_in(*source));
  }
  if (count < (buffer.role == Role::scratch ? 0 : 1)) {
    throw InputError(buffer.place, fmt::format("the buffer '{}' would have {} elements", buffer.name, count));
  }
  if (std::cmp_greater(count, (most_buffer_gib << 30U) / element.size)) {
    throw InputError(buffer.place, fmt::format("the buffer '{}' would have {} elements, over the limit of {} GiB",
                                               buffer.name, count, most_buffer_gib));
  }
  for (const FileFill* file : {file_of(buffer.fill), file_of(buffer.expected)}) {
    if (file == nullptr) continue;
    const bool may_have_any_count = buffer.combine != Combine::none && file == file_of(buffer.expected);
    if (const std::size_t held = count_in(*file); std::cmp_not_equal(held, count) && !may_have_any_count) {
      throw InputError(buffer.place, fmt::format("the buffer '{}' has {} elements, but {} holds {}", buffer.name, count,
                                                 path_at(*file, scope), held));
    }
  }

  BufferLayout layout(element, static_cast<std::size_t>(count));
  layout.unordered = buffer.unordered;
  std::int64_t previous = 0;
  for (const PartSpec& part : buffer.parts) {
    const std::int64_t at = evaluate_whole(part.at, scope);
    if (at < previous || std::cmp_greater(at, layout.bytes())) {
      throw InputError(part.at.place(),
                       fmt::format("a part of '{}' starts at byte {}; parts must be in order, within its {} bytes",
                                   buffer.name, at, layout.bytes()));
    }
    layout.check_as(layout_of_type(part.type, scope, types, part.at.place()), static_cast<std::size_t>(at));
    previous = at;
  }
  return layout;
}

ContentSource content_source(const BufferSpec& buffer, const Fill& fill, const ElementLayout& element,
                             const NamedValues& scope) {
  const auto* file = std::get_if<FileFill>(&fill);
  if (file == nullptr) return ContentGenerator(buffer, fill, element, scope);
  return [data = DataFile(path_at(*file, scope), element), size = element.size,
          done = std::size_t{0}](std::span<std::byte> piece) mutable {
    data.read_into(piece, done);
    done += piece.size() / size;
  };
}

Bytes expected_partials(const BufferSpec& buffer, const ElementLayout& element, const NamedValues& scope) {
  DataFile file(path_at(std::get<FileFill>(buffer.expected.value()), scope), element);
  Bytes partials(file.count() * element.size);
  file.read_into(partials, 0);
  return partials;
}

}  // namespace warpfit
