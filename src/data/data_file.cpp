#include "data/data_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/npy_header.hpp"
#include "system/utf8.hpp"

namespace warpfit {
namespace {

// NumPy has no bfloat16, so such data is saved as its bits.
char npy_kind(ElementType type) { return type == ElementType::bf16 ? 'u' : to_string(type).front(); }

std::string npy_descr(ElementType type) {
  return fmt::format("{}{}{}", size_of(type) == 1 ? '|' : '<', npy_kind(type), size_of(type));
}

bool npy_holds(const NpyField& held, ElementType type) {
  if (held.size != size_of(type)) return false;
  if (held.size == 1 && (held.kind == 'b' || held.kind == 'V' || type == ElementType::boolean)) return true;
  return held.kind == npy_kind(type) && !held.is_big_endian;
}

// Whether the file's bytes are nothing but numbers of this type.
bool npy_is_all(const NpyHeader& header, ElementType type) {
  std::size_t bytes = 0;
  for (const NpyField& field : header.fields) bytes += npy_holds(field, type) ? field.count * field.size : 0;
  return bytes == header.item_bytes;
}

InputError wrong_npy_type(const NpyHeader& header, const ElementLayout& element) {
  const NpyField& held = header.fields.front();
  if (header.is_structured) {
    return InputError(fmt::format(
        "holds a structured array, but the buffer is {}; give the buffer the struct's name as its type", element.name));
  }
  const ElementType type = element.fields.front().type;
  std::string advice = fmt::format("save it with astype('{}')", npy_descr(type));
  if (!element.is_uniform()) {
    advice = "save a structured array with the same fields";
  } else if (held.descr.find('c') != std::string::npos) {
    // astype() to a real type would drop the imaginary parts.
    advice = type == ElementType::f32 || type == ElementType::f64
                 ? fmt::format("save it with astype('<c{}')", 2 * size_of(type))
                 : "complex numbers are read as pairs of f32 or f64";
  }
  return InputError(fmt::format("holds '{}' elements, but the buffer is {}; {}", held.descr, element.name, advice));
}

// A row of three floats must not be read into float4s merely because the total happens to divide.
void check_npy_rows(const NpyHeader& header, const ElementLayout& element) {
  const std::size_t row =
      header.item_bytes * (header.is_structured || header.shape.size() < 2 ? 1 : header.shape.back());
  if (row == 0 || row % element.size == 0 || element.size % row == 0) return;
  throw InputError(fmt::format("has rows of {} bytes, but one {} has {}", row, element.name, element.size));
}

std::string_view outer_name(const Field& field) {
  return std::string_view(field.path).substr(0, field.path.find_first_of(".["));
}

bool has_extension(const std::string& name, std::initializer_list<std::string_view> extensions) {
  return std::ranges::any_of(extensions, [&name](std::string_view extension) { return name.ends_with(extension); });
}

// Binary data of a few bytes can be printable by chance, so text must also be whole lines or look like a table of
// numbers. A name that says the file is raw is believed unless there is nothing else in it.
bool is_table_of_text(std::string start, bool named_raw) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    start.erase(0, 2);
    std::erase(start, '\0');
  }
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);
  const auto has_any = [&start](const char* characters) {
    return start.find_first_of(characters) != std::string::npos;
  };
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\r' && c != '\n'; };
  const bool is_printable = std::ranges::none_of(start, is_control);
  if (!named_raw && is_printable && start.size() >= sizeof(float) && start.ends_with('\n') &&
      valid_utf8(start) == start)
    return true;
  if (!has_any("0123456789")) return false;
  const bool only_numbers = start.find_first_not_of("0123456789+-.eEdD,; \t\r\nnaifNAIF") == std::string::npos;
  const bool is_divided = has_any(" \t\r\n,;");
  constexpr std::size_t beyond_chance = 8;
  if (named_raw) return only_numbers && is_divided && start.size() >= beyond_chance;
  if (only_numbers) return is_divided || has_any(".");
  // Other characters, such as those of a heading in any encoding, are rare in a table.
  const auto foreign =
      static_cast<std::size_t>(std::ranges::count_if(start, [](unsigned char c) { return c >= 0x7F; }));
  return is_divided && start.size() >= beyond_chance && is_printable && foreign * 8 < start.size();
}

void refuse_other_formats(const std::string& start, const std::string& name, const ElementLayout& element) {
  const bool named_raw = has_extension(name, {".bin", ".raw"});
  const bool is_container = start.starts_with("\x89HDF\r\n") || start.starts_with("PK\x03\x04");
  if (has_extension(name, {".npy", ".npz", ".txt", ".csv"}) || (is_container && !named_raw)) {
    throw InputError("is neither a .npy array nor raw elements; write it with numpy.save or tofile");
  }
  // A kernel that takes bytes may well be meant to read text.
  if (element.size > 1 && is_table_of_text(start, named_raw)) {
    throw InputError(fmt::format("is text, not raw {} elements; write it with numpy.save or tofile", element.name));
  }
}

std::string read_file_start(const std::string& path, std::size_t bytes) {
  std::string start(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(bytes))) {
    throw InputError("cannot be read");
  }
  return start;
}

}  // namespace

DataFile::DataFile(std::string path, const ElementLayout& element)
    : path_(std::move(path)), element_bytes_(element.size), item_bytes_(element.size) {
  std::error_code error;
  const std::size_t bytes = std::filesystem::file_size(path_, error);
  if (error) throw InputError({path_}, "cannot be read: " + error.message());
  constexpr std::size_t telling_bytes = 65536;
  try {
    const std::string start = read_file_start(path_, std::min(bytes, telling_bytes));
    if (start.starts_with(npy_magic)) {
      accept_npy(parse_npy_header(read_file_start(path_, std::min(bytes, most_npy_header_bytes))), element, bytes);
    } else {
      refuse_other_formats(start, lower_case(path_), element);
    }
    if ((bytes - offset_) % item_bytes_ != 0) {
      throw InputError(fmt::format("{} bytes are not whole {} elements", bytes - offset_, element.name));
    }
  } catch (const InputError& refusal) {
    throw InputError({path_}, refusal.what());
  }
  count_ = (bytes - offset_) / item_bytes_;
}

void DataFile::accept_npy(const NpyHeader& header, const ElementLayout& element, std::size_t file_bytes) {
  offset_ = header.data_offset;
  const NpyField& first = header.fields.front();
  const bool is_raw = !header.is_structured && first.size == 1 && (first.kind == 'V' || !element.is_uniform());
  if (header.is_structured && !element.is_number()) {
    match_fields(header, element);
  } else if (element.is_uniform() && npy_is_all(header, element.fields.front().type)) {
    check_npy_rows(header, element);
  } else if (!is_raw || (first.kind == 'V' && header.item_bytes != element.size)) {
    throw wrong_npy_type(header, element);
  }
  double promised = 1;
  for (const std::size_t extent : header.shape) promised *= static_cast<double>(extent);
  if (header.fortran_order && std::ranges::count_if(header.shape, [](std::size_t extent) { return extent > 1; }) > 1) {
    throw InputError("is in Fortran order; save the array's ravel('C') or ravel('F'), as the kernel expects");
  }
  const std::size_t held = (file_bytes - offset_) / header.item_bytes;
  if (promised != static_cast<double>(held)) {
    throw InputError(fmt::format("its header promises {} elements, but it holds {}", promised, held));
  }
}

// Fields are paired by name where the file has the struct's names, and otherwise in order.
void DataFile::match_fields(const NpyHeader& header, const ElementLayout& element) {
  std::map<std::string_view, std::size_t> rank;
  for (const Field& field : element.fields) rank.try_emplace(outer_name(field), rank.size());
  std::vector<NpyField> held = header.fields;
  if (std::ranges::all_of(held, [&rank](const NpyField& field) { return rank.contains(field.name); })) {
    std::ranges::stable_sort(held, {}, [&rank](const NpyField& field) { return rank.at(field.name); });
  }
  auto source = held.begin();
  for (const Field& field : element.fields) {
    for (std::size_t done = 0; done < field.count;) {
      if (source == held.end())
        throw InputError(fmt::format("has nothing for the field '{}' of {}", field.path, element.name));
      if (!npy_holds(*source, field.type)) {
        throw InputError(fmt::format("its field '{}' is '{}', but the field '{}' of {} is '{}'", source->name,
                                     source->descr, field.path, element.name, npy_descr(field.type)));
      }
      const std::size_t count = std::min(field.count - done, source->count);
      moves_.push_back({source->offset, field.offset + done * source->size, count * source->size});
      done += count;
      source->offset += count * source->size;
      source->count -= count;
      if (source->count == 0) ++source;
    }
  }
  // Padding that the file's writer spelt out as a last field is harmless where the sizes agree.
  const bool in_place = header.item_bytes == element.size &&
                        std::ranges::all_of(moves_, [](const Move& move) { return move.from == move.to; });
  if (source != held.end() && !in_place) {
    throw InputError(fmt::format("has the field '{}', for which {} has no room", source->name, element.name));
  }
  item_bytes_ = header.item_bytes;
  if (in_place) moves_.clear();
}

void DataFile::read_into(std::span<std::byte> content, std::size_t first) const {
  std::ifstream file(path_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset_ + first * item_bytes_));
  const auto read = [&](std::span<std::byte> to) {
    if (!file.read(reinterpret_cast<char*>(to.data()), static_cast<std::streamsize>(to.size()))) {
      throw InputError({path_}, "cannot be read to its end");
    }
  };
  if (moves_.empty()) return read(content);
  std::ranges::fill(content, std::byte{0});
  Bytes item(item_bytes_);
  for (std::size_t at = 0; at < content.size(); at += element_bytes_) {
    read(item);
    for (const Move& move : moves_) std::memcpy(&content[at + move.to], &item[move.from], move.bytes);
  }
}

}  // namespace warpfit
