// A bundle is its format's name, the rows, and a checksum. A number is 8 bytes, and a text or a list begins with its
// length.
#include "capture/bundle.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace warpfit::capture {
namespace {

constexpr std::string_view bundle_format = "warpfit bundle 2";

// FNV-1a.
std::uint64_t bundle_checksum(std::string_view bytes) {
  std::uint64_t sum = 0xCBF29CE484222325U;
  for (const char byte : bytes) sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return sum;
}

// The order of a row's fields, for writing and for reading.
template <class Stream, class Row>
void visit_row(Stream& stream, Row& row) {
  stream.text(row.kernel);
  stream.text(row.code);
  stream.text(row.shape);
  stream.list(row.guards, [&stream](auto& guard) {
    stream.number(guard.argument);
    stream.number(guard.offset);
    stream.text(guard.bytes);
  });
  stream.list(row.range_guards, [&stream](auto& guard) {
    stream.number(guard.argument);
    stream.number(guard.offset);
    stream.number(guard.bytes);
    stream.number(guard.range.lowest);
    stream.number(guard.range.highest);
    stream.number(guard.range.stride);
  });
  stream.text(row.image);
  stream.text(row.entry);
  stream.list(row.variables, [&stream](auto& variable) {
    stream.text(variable.name);
    stream.text(variable.lowered);
  });
  for (auto& extent : row.grid) stream.number(extent);
  for (auto& extent : row.block) stream.number(extent);
  stream.number(row.shared_bytes);
  stream.list(row.local_sizes, [&stream](auto& size) {
    stream.number(size.argument);
    stream.number(size.bytes);
  });
}

class BundleWriter {
 public:
  explicit BundleWriter(std::string start) : bytes_(std::move(start)) {}

  template <class Integer>
  void number(Integer value) {
    static_assert(sizeof(value) == sizeof(std::uint64_t));
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void text(const std::string& value) {
    number(value.size());
    bytes_ += value;
  }

  template <class Item, class Visit>
  void list(const std::vector<Item>& items, const Visit& visit) {
    number(items.size());
    for (const Item& item : items) visit(item);
  }

  std::string finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Once it has run out of bytes, it reads zeros and empty texts.
class BundleReader {
 public:
  explicit BundleReader(std::string_view bytes) : rest_(bytes) {}

  template <class Integer>
  void number(Integer& value) {
    value = 0;
    if (const std::string_view bytes = take(sizeof(value)); !ran_out_) std::memcpy(&value, bytes.data(), bytes.size());
  }

  void text(std::string& value) {
    std::uint64_t length = 0;
    number(length);
    value = take(length);
  }

  template <class Item, class Visit>
  void list(std::vector<Item>& items, const Visit& visit) {
    std::uint64_t count = 0;
    number(count);
    while (items.size() < count && !ran_out_) visit(items.emplace_back());
  }

  bool has_read_exactly_all() const { return rest_.empty() && !ran_out_; }

 private:
  std::string_view take(std::uint64_t count) {
    ran_out_ |= count > rest_.size();
    if (ran_out_) return {};
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
  bool ran_out_ = false;
};

bool is_possible_launch(const BundleRow& row) {
  // CUDA and HIP take each extent, and the shared memory, in 32 bits.
  const auto is_extent = [](std::int64_t extent) { return extent > 0 && extent <= UINT32_MAX; };
  if (!std::ranges::all_of(row.grid, is_extent) || !std::ranges::all_of(row.block, is_extent)) return false;
  if (row.shared_bytes > UINT32_MAX) return false;
  const auto is_integer = [](const RangeGuard& guard) { return is_integer_size(guard.bytes); };
  if (!std::ranges::all_of(row.range_guards, is_integer)) return false;
  return row.image.empty() || !row.entry.empty();
}

}  // namespace

std::string with_bundle_checksum(std::string bytes) {
  const std::uint64_t sum = bundle_checksum(bytes);
  BundleWriter writer(std::move(bytes));
  writer.number(sum);
  return writer.finish();
}

std::string encode_bundle(const std::vector<BundleRow>& rows) {
  BundleWriter writer{std::string(bundle_format)};
  writer.list(rows, [&writer](const BundleRow& row) { visit_row(writer, row); });
  return with_bundle_checksum(writer.finish());
}

std::optional<std::vector<BundleRow>> decode_bundle(std::string_view bytes) {
  std::uint64_t sum = 0;
  if (!bytes.starts_with(bundle_format) || bytes.size() < bundle_format.size() + sizeof(sum)) return std::nullopt;
  const std::string_view summed = bytes.substr(0, bytes.size() - sizeof(sum));
  BundleReader(bytes.substr(summed.size())).number(sum);
  if (sum != bundle_checksum(summed)) return std::nullopt;

  BundleReader reader(summed.substr(bundle_format.size()));
  std::vector<BundleRow> rows;
  reader.list(rows, [&reader](BundleRow& row) { visit_row(reader, row); });
  if (!reader.has_read_exactly_all() || !std::ranges::all_of(rows, is_possible_launch)) return std::nullopt;
  return rows;
}

}  // namespace warpfit::capture
