// Walks a text file line by line and field by field, and names the line in every error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "variants/graph/graph.hpp"

namespace warpfit::graph {

class LineReader {
 public:
  static constexpr std::size_t usual_line_bytes = std::size_t{1} << 20;

  LineReader(std::string_view text, std::string file, std::size_t max_line_bytes = usual_line_bytes)
      : rest_(text), file_(std::move(file)), max_line_bytes_(max_line_bytes) {}

  // Moves to the next line that has a field and does not start with one of `comment_marks`. False at the end.
  bool next(std::string_view comment_marks);
  // Moves to the next line, whatever it holds. False at the end.
  bool next_line();
  bool starts_with_one_of(std::string_view marks) const;
  // From this line on, fields end at `separator`, or at blanks if that is a space.
  void separate_by(char separator);

  std::string_view line() const { return line_; }
  int number() const { return number_; }
  std::size_t bytes_left() const { return rest_.size(); }
  const std::vector<std::string_view>& fields() const { return fields_; }

  bool is_number(std::size_t field) const;

  // These throw InputError. `what` names the field in the message.
  void expect_fields(std::size_t count, std::string_view form) const;
  std::uint64_t whole(std::size_t field, std::string_view what, std::uint64_t low, std::uint64_t high) const;
  double real(std::size_t field, std::string_view what) const;
  [[noreturn]] void fail(const std::string& message) const { fail_at(number_, message); }
  [[noreturn]] void fail_at(int line, const std::string& message) const;

 private:
  void split();

  std::string_view rest_;
  std::string file_;
  std::size_t max_line_bytes_;
  std::string_view line_;
  int number_ = 0;
  char separator_ = ' ';
  std::vector<std::string_view> fields_;
};

// The field as an edge's length, or 1 if the algorithm needs none.
float read_weight(const LineReader& reader, std::size_t field, const Needs& needs);

// A piece of the file, quoted, short, and safe to print.
std::string excerpt(std::string_view text);

}  // namespace warpfit::graph
