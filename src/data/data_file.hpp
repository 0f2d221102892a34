// A buffer's content on disk: a NumPy .npy file, or raw little-endian elements.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "data/buffer_layout.hpp"

namespace warpfit {

struct NpyHeader;

class DataFile {
 public:
  // Reads only the file's start. Throws InputError if it does not hold whole elements of this layout.
  DataFile(std::string path, const ElementLayout& element);

  std::size_t count() const { return count_; }
  // Fills `content` with the elements from `first` on.
  void read_into(std::span<std::byte> content, std::size_t first = 0) const;

 private:
  // Bytes that lie elsewhere in the file's item than in the element, since NumPy does not pad fields unless told to.
  struct Move {
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t bytes = 0;
  };

  void accept_npy(const NpyHeader& header, const ElementLayout& element, std::size_t file_bytes);
  void match_fields(const NpyHeader& header, const ElementLayout& element);

  std::string path_;
  std::size_t offset_ = 0;
  std::size_t count_ = 0;
  std::size_t element_bytes_;
  std::size_t item_bytes_;   // Of an element in the file.
  std::vector<Move> moves_;  // Empty where the file's bytes are the buffer's.
};

}  // namespace warpfit
