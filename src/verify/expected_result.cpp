#include "verify/expected_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "verify/element_order.hpp"

namespace warpfit {
namespace {

struct SavedStates {
  const SavedContent& expected;
  const SavedContent* start = nullptr;
  std::span<const std::byte> spread;
};

std::span<const std::byte> part_of(std::span<const std::byte> content, std::size_t offset, std::size_t bytes) {
  return content.empty() ? content : content.subspan(offset, bytes);
}

ComparedBytes part_of(const ComparedBytes& all, const Segment& segment) {
  const auto part = [&segment](auto content) { return part_of(content, segment.offset, segment.bytes()); };
  return {part(all.got), part(all.expected), part(all.start), part(all.spread)};
}

// "y[12]", or "(y + 4096 bytes)[12]" in a part of the buffer that has a type of its own.
std::string element_name(const BufferPlace& buffer, std::size_t offset) {
  const std::vector<Segment>& segments = buffer.layout.segments;
  const Segment& segment = *std::prev(std::ranges::upper_bound(segments, offset, {}, &Segment::offset));
  const std::size_t size = segment.element.size;
  const bool continues_first = segment.element.name == segments.front().element.name && segment.offset % size == 0;
  if (continues_first) return fmt::format("{}[{}]", buffer.name, offset / size);
  return fmt::format("({} + {} bytes)[{}]", buffer.name, segment.offset, (offset - segment.offset) / size);
}

ResultFault fault_at(const BufferPlace& buffer, std::size_t offset, std::size_t element_bytes,
                     const Mismatch& mismatch) {
  return {element_name(buffer, offset + mismatch.element * element_bytes) + mismatch.description,
          mismatch.may_be_rounding};
}

// All of the region, unless the device can screen it.
std::vector<ElementRange> doubtful_ranges(Stream& stream, const BufferPlace& buffer, const ScaledRegion& region,
                                          const SavedStates& saved) {
  const std::optional<DevicePointer> expected = saved.expected.on_device();
  const std::optional<DevicePointer> start = saved.start != nullptr ? saved.start->on_device() : expected;
  DeviceVerifier* verifier = buffer.device.verifier();
  if (verifier == nullptr || !expected || !start) return {{0, region.segment.count}};
  return verifier->kernel().doubtful_tiles(stream, {buffer.pointer, *expected, *start, buffer.layout.shift},
                                           region.segment, region.tolerances);
}

std::optional<ResultFault> first_fault_in(Stream& stream, const BufferPlace& buffer, const ScaledRegion& region,
                                          const SavedStates& saved) {
  const ElementLayout& element = region.segment.element;
  Bytes fetched_expected;
  Bytes fetched_start;
  for (const ElementRange& range : doubtful_ranges(stream, buffer, region, saved)) {
    const Staging staging(buffer.device, range.count * element.size, element.size);
    const std::size_t first = region.segment.offset + range.first * element.size;
    for (std::size_t at = first, end = first + range.count * element.size; at < end;) {
      const std::span<std::byte> got = staging.first(end - at);
      stream.download(got.data(), buffer.pointer + at, got.size());
      ComparedBytes bytes{.got = got,
                          .expected = saved.expected.view(stream, at, got.size(), fetched_expected),
                          .spread = part_of(saved.spread, at, got.size())};
      if (saved.start != nullptr) bytes.start = saved.start->view(stream, at, got.size(), fetched_start);
      stream.synchronize();
      if (const std::optional<Mismatch> mismatch = first_mismatch(element, region.tolerances, bytes))
        return fault_at(buffer, at, element.size, *mismatch);
      at += got.size();
    }
  }
  return std::nullopt;
}

Bytes sorted_segments(const BufferLayout& layout, std::span<const std::byte> content) {
  Bytes sorted;
  sorted.reserve(content.size());
  for (const Segment& segment : layout.segments) {
    const Bytes part = sorted_elements(segment.element, content.subspan(segment.offset, segment.bytes()));
    sorted.insert(sorted.end(), part.begin(), part.end());
  }
  return sorted;
}

struct SpreadSample {
  double spread = 0;
  double scale = 0;
  bool is_changed = false;  // From its start.
};

std::vector<SpreadSample> spread_samples(const Segment& segment, const Field& field, const FieldTolerance& tolerance,
                                         const ComparedBytes& bytes) {
  std::vector<SpreadSample> samples;
  const std::size_t step = sample_step(segment) * segment.element.size;
  for (std::size_t at = field.offset; at < bytes.spread.size(); at += step) {
    const double expected = number_at(field.type, &bytes.expected[at]);
    const SpreadSample sample{
        .spread = number_at(field.type, &bytes.spread[at]),
        .scale = std::max(std::abs(expected), tolerance.typical),
        .is_changed = !bytes.start.empty() && expected != number_at(field.type, &bytes.start[at])};
    if (std::isfinite(sample.spread) && std::isfinite(expected) && sample.scale > 0) samples.push_back(sample);
  }
  return samples;
}

// Where terms cancel, a result is nothing but their rounding error, and may be zero by luck in every run of the
// reference. Its neighbours show that: most of those that move at all move by about their own size.
bool holds_rounding_errors(const std::vector<SpreadSample>& samples, const FieldTolerance& tolerance) {
  constexpr double least_share = 0.25;
  const auto moving = std::ranges::count_if(samples, [](const SpreadSample& sample) { return sample.spread > 0; });
  const auto erratic = std::ranges::count_if(samples, [&tolerance](const SpreadSample& sample) {
    return sample.spread > least_share * sample.scale && sample.spread <= tolerance.rtol * tolerance.widest_scale;
  });
  return 2 * erratic > moving;
}

// As a share of the value, among the numbers that the kernel touches.
double median_spread(const std::vector<SpreadSample>& samples) {
  std::vector<double> shares;
  for (const SpreadSample& sample : samples) {
    if (sample.spread > 0 || sample.is_changed) shares.push_back(sample.spread / sample.scale);
  }
  if (shares.empty()) return 0;
  const auto middle = shares.begin() + (std::ssize(shares) - 1) / 2;
  std::ranges::nth_element(shares, middle);
  return *middle;
}

// What the spread says of a whole region goes into its tolerances, so that the device can pass right variants there
// without asking the host. A kernel that overwrites the results of an earlier launch has a spread everywhere.
void learn_from_spread(ScaledRegion& region, const ComparedBytes& bytes) {
  const std::vector<Field>& fields = region.segment.element.fields;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!is_floating(fields[i].type)) continue;
    FieldTolerance& tolerance = region.tolerances[i];
    if (holds_rounding_errors(spread_samples(region.segment, fields[i], tolerance, bytes), tolerance))
      tolerance.typical = std::max(tolerance.typical, tolerance.widest_scale);
    if (tolerance.is_by_change())
      tolerance.noise =
          tolerance.spread_factor * median_spread(spread_samples(region.segment, fields[i], tolerance, bytes));
  }
}

}  // namespace

std::optional<std::string> first_difference(Stream& stream, const BufferPlace& buffer, const SavedContent& content) {
  for (const Segment& segment : buffer.layout.segments) {
    const ScaledRegion exact{segment, std::vector<FieldTolerance>(segment.element.fields.size())};
    if (const std::optional<ResultFault> fault = first_fault_in(stream, buffer, exact, {content}))
      return fault->message;
  }
  return std::nullopt;
}

ExpectedResult::ExpectedResult(Stream& stream, BufferPlace buffer, std::unique_ptr<SavedContent> content,
                               const SavedContent* start, const Tolerance& tolerance, const Judging& judging)
    : buffer_(std::move(buffer)),
      content_(std::move(content)),
      start_(judging.updates > 0 && !buffer_.layout.unordered ? start : nullptr) {
  for (const Segment& segment : buffer_.layout.segments) {
    const Bytes expected = content_->samples(stream, segment);
    const Bytes starts = start_ != nullptr ? start_->samples(stream, segment) : Bytes();
    census_.add(segment.element, expected);
    whole_segments_.push_back({segment, field_tolerances(segment.element, {.expected = expected}, tolerance, judging)});
    std::ranges::move(regions_of(segment, {expected, starts}, tolerance, judging), std::back_inserter(regions_));
  }
}

std::optional<ResultFault> ExpectedResult::check(Stream& stream) const {
  if (buffer_.layout.unordered) return check_in_any_order(stream);
  for (const ScaledRegion& region : regions_) {
    if (auto fault = first_fault_in(stream, buffer_, region, {*content_, start_, spread_})) return fault;
  }
  return std::nullopt;
}

const Bytes& ExpectedResult::sorted_content(Stream& stream) const {
  if (sorted_content_.empty()) {
    Bytes fetched;
    const std::span<const std::byte> content = content_->view(stream, 0, buffer_.layout.bytes(), fetched);
    stream.synchronize();
    sorted_content_ = sorted_segments(buffer_.layout, content);
  }
  return sorted_content_;
}

std::optional<ResultFault> ExpectedResult::check_in_any_order(Stream& stream) const {
  Bytes got(buffer_.layout.bytes());
  stream.download(got.data(), buffer_.pointer, got.size());
  stream.synchronize();
  got = sorted_segments(buffer_.layout, got);
  ComparedBytes all{.got = got, .expected = sorted_content(stream)};
  if (buffer_.layout.unordered) all.spread = spread_;
  for (const auto& [segment, tolerances] : whole_segments_) {
    const std::optional<Mismatch> mismatch = first_mismatch(segment.element, tolerances, part_of(all, segment));
    if (!mismatch) continue;
    ResultFault fault = fault_at(buffer_, segment.offset, segment.element.size, *mismatch);
    fault.message.insert(0, "once sorted, ");
    return fault;
  }
  return std::nullopt;
}

bool ExpectedResult::has_values(Stream& stream) const {
  if (census_.finite > 0) return true;
  for (const Segment& segment : buffer_.layout.segments) {
    const Staging staging(buffer_.device, segment.bytes(), segment.element.size);
    for (std::size_t done = 0; done < segment.bytes();) {
      const std::span<std::byte> piece = staging.first(segment.bytes() - done);
      content_->read(stream, segment.offset + done, piece);
      stream.synchronize();
      if (holds_values(segment.element, piece)) return true;
      done += piece.size();
    }
  }
  return false;
}

void ExpectedResult::add_jittered_result(Stream& stream, std::span<const std::byte> result,
                                         std::span<const std::byte> jittered_start) {
  spread_.resize(result.size());
  Bytes sorted_result;
  Bytes fetched_expected;
  Bytes fetched_start;
  ComparedBytes all{.got = result, .spread = spread_};
  if (buffer_.layout.unordered) {
    all.got = sorted_result = sorted_segments(buffer_.layout, result);
    all.expected = sorted_content(stream);
  } else {
    all.expected = content_->view(stream, 0, result.size(), fetched_expected);
    if (start_ != nullptr) all.start = start_->view(stream, 0, result.size(), fetched_start);
    stream.synchronize();
  }
  for (ScaledRegion& region : buffer_.layout.unordered ? whole_segments_ : regions_) {
    const Segment& segment = region.segment;
    widen_spread(segment.element, region.tolerances, part_of(all, segment),
                 part_of(jittered_start, segment.offset, segment.bytes()),
                 std::span(spread_).subspan(segment.offset, segment.bytes()));
    learn_from_spread(region, part_of(all, segment));
  }
}

}  // namespace warpfit
