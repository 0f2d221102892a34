#include "capture/records.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "capture/protocol.hpp"
#include "core/error.hpp"

namespace warpfit::capture {
namespace {

[[noreturn]] void refuse_damaged_record() { throw JobError("the record of the capture is damaged"); }

// Takes a number and the space after it from the front.
template <class T>
T take_number(std::string_view& text, int base = 10) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || text.starts_with('-')) refuse_damaged_record();
  text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
  return number;
}

Dimensions take_dimensions(std::string_view text) {
  Dimensions dimensions{};
  for (std::int64_t& extent : dimensions) extent = take_number<std::int64_t>(text);
  return dimensions;
}

RecordedArgument recorded_argument(std::string_view key, std::string_view text) {
  using enum RecordedArgument::Kind;
  if (key == "local") return {.kind = local, .local = take_number<std::int64_t>(text)};
  if (key == "buffer") {
    const auto address = take_number<std::uint64_t>(text);
    return {.kind = buffer, .bytes = std::string(reinterpret_cast<const char*>(&address), sizeof(address))};
  }
  RecordedArgument argument;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    std::string_view digits = text.substr(at, 2);
    argument.bytes += static_cast<char>(take_number<std::uint8_t>(digits, 16));
  }
  return argument;
}

std::vector<std::uint64_t> take_numbers(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  while (!text.empty()) numbers.push_back(take_number<std::uint64_t>(text));
  return numbers;
}

double mean_ms(const TallyRecord::Timings& timings, double otherwise) {
  return timings.count == 0 ? otherwise
                            : static_cast<double>(timings.nanoseconds) / static_cast<double>(timings.count) / 1e6;
}

double total_ms(const TallyRecord& record) {
  const std::uint64_t first = std::min(record.launches, launches_all_timed);
  const double first_ms = mean_ms(record.first, 0);
  const double later_ms = mean_ms(record.later, first_ms);
  return static_cast<double>(first) * first_ms + static_cast<double>(record.launches - first) * later_ms;
}

std::vector<ArgumentUse> split_arguments(std::string_view sizes, std::string_view bytes, std::string_view varied) {
  std::vector<ArgumentUse> arguments;
  for (const std::uint64_t size : take_numbers(sizes)) {
    if (size > bytes.size()) refuse_damaged_record();
    arguments.push_back({std::string(bytes.substr(0, size)), std::string(varied.substr(0, size))});
    bytes.remove_prefix(size);
    varied.remove_prefix(size);
  }
  return arguments;
}

std::vector<IntegerRange> split_ranges(std::string_view bytes) {
  if (bytes.size() % sizeof(IntegerRange) != 0) refuse_damaged_record();
  std::vector<IntegerRange> ranges(bytes.size() / sizeof(IntegerRange));
  if (!ranges.empty()) std::memcpy(static_cast<void*>(ranges.data()), bytes.data(), bytes.size());
  return ranges;
}

// `parts` is what follows the record in its file.
Tally tally_of(const TallyRecord& record, std::string_view parts) {
  Tally tally;
  tally.outcomes = record.outcomes;
  ShapeUse& use = tally.use;
  use.launches = use.most_in_one_process = record.launches;
  use.time_ms = total_ms(record);
  const std::string_view bytes = parts.substr(record.text_bytes, record.argument_bytes);
  const std::string_view varied = parts.substr(record.text_bytes + record.argument_bytes, record.argument_bytes);
  for (const auto& [key, value] : parse_records(parts.substr(0, record.text_bytes))) {
    std::string_view rest = value;
    if (key == "api") tally.api = value;
    if (key == "kernel") tally.kernel = value;
    if (key == "code") tally.code = value;
    if (key == "device") tally.device = value;
    if (key == "shape") use.shape = value;
    if (key == "threads") use.threads = take_dimensions(value);
    if (key == "block") use.block = take_dimensions(value);
    if (key == "buffer_bytes") use.buffer_bytes = take_number<std::uint64_t>(rest);
    if (key == "first") use.is_first = true;
    if (key == "argument_bytes") use.arguments = split_arguments(value, bytes, varied);
    if (key == "row") tally.row = take_number<std::size_t>(rest);
  }
  if (tally.row) tally.ranges = split_ranges(bytes);
  return tally;
}

}  // namespace

Records parse_records(std::string_view bytes) {
  Records records;
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\0');
    const std::size_t space = bytes.substr(0, end).find(' ');
    if (end == std::string_view::npos || space == std::string_view::npos) refuse_damaged_record();
    records.emplace_back(bytes.substr(0, space), bytes.substr(space + 1, end - space - 1));
    bytes.remove_prefix(end + 1);
  }
  return records;
}

std::string records_text(const Records& records) {
  std::string text;
  for (const auto& [key, value] : records) text.append(key).append(" ").append(value).push_back('\0');
  return text;
}

LaunchFacts parse_launch_facts(std::string_view bytes) {
  LaunchFacts facts;
  for (const auto& [key, value] : parse_records(bytes)) {
    std::string_view rest = value;
    if (key == "refused") facts.refused = value;
    if (key == "api") facts.api = value;
    if (key == "kernel") facts.kernel = value;
    if (key == "device") facts.device = value;
    if (key == "code") facts.code = value;
    if (key == "shape") facts.shape = value;
    if (key == "object") facts.object = value;
    if (key == "argument_bytes") facts.argument_bytes = take_numbers(value);
    if (key == "unregistered") facts.unregistered_variables.push_back(value);
    if (key == "unit") facts.units.push_back(value);
    if (key == "caller") {
      const auto address = take_number<std::uint64_t>(rest);
      facts.callers.push_back({std::string(rest), address});
    }
    if (key == "options") facts.options = value;
    if (key == "folder") facts.folder = value;
    if (key == "header") facts.headers.push_back(value);
    if (key == "threads") facts.threads = take_dimensions(value);
    if (key == "block") facts.block = take_dimensions(value);
    if (key == "offset") facts.offset = take_dimensions(value);
    if (key == "required_block") facts.required_block = take_dimensions(value);
    if (key == "dimensions") facts.dimensions = take_number<std::int64_t>(rest);
    if (key == "shared") facts.shared_bytes = take_number<std::int64_t>(rest);
    if (key == "cooperative") facts.is_cooperative = true;
    if (key == "value" || key == "local" || key == "buffer") facts.arguments.push_back(recorded_argument(key, value));
    if (key != "memory" && key != "variable" && key != "allocation") continue;
    const auto address = take_number<std::uint64_t>(rest);
    const auto size = take_number<std::uint64_t>(rest);
    if (key == "allocation") {
      facts.allocations[address] = size;
    } else {
      facts.saved.push_back({address, size, std::string(rest)});
    }
  }
  return facts;
}

std::vector<Tally> parse_tally(std::string_view bytes) {
  std::vector<Tally> tallies;
  while (bytes.size() >= sizeof(TallyRecord)) {
    TallyRecord record{};
    std::memcpy(&record, bytes.data(), sizeof(record));
    if (record.text_bytes == 0) break;
    if (record.text_bytes > bytes.size() || record.argument_bytes > bytes.size()) refuse_damaged_record();
    const std::size_t size = tally_record_bytes(record.text_bytes, record.argument_bytes);
    if (size > bytes.size()) refuse_damaged_record();
    if (record.launches > 0) tallies.push_back(tally_of(record, bytes.substr(sizeof(record))));
    bytes.remove_prefix(size);
  }
  return tallies;
}

}  // namespace warpfit::capture
