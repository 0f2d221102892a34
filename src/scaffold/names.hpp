// What the names in a source suggest, where its code does not settle the matter, and the names that a draft may use.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace warpfit::scaffold {

// BLOCK, tile_size_x, ItemsPerThread or UNROLL, but not NUM_BINS or MAX_BLOCKS.
bool suggests_tuning(const std::string& name);
// The axis whose threads a name such as BLOCK, block_size_y or THREADS_X counts.
std::optional<std::size_t> suggested_block_axis(const std::string& name);
// n, count, width or batch.
bool suggests_extent(const std::string& name);
// A radius, a halo or an increment, which stays small however large the data.
std::optional<int> suggested_small_value(const std::string& name);
// A lower or an upper end, which must differ and lie around the random data.
std::optional<double> suggested_end_of_range(const std::string& name);
// "int" for an index type, "float2" for a complex one, and otherwise "float".
std::string suggested_type(const std::string& name);
// The name without an ending such as _plain or _reference, if it has one.
std::optional<std::string> without_reference_ending(const std::string& name);

// Hands out each name once, and none that an expression or `args` gives another meaning.
class NamePool {
 public:
  void reserve(const std::string& name) { taken_.insert(name); }
  std::string take(std::string wanted);
  // The same name again, to whoever wants it for the same thing.
  std::string take_for(const std::string& wanted, const std::string& thing);

 private:
  std::set<std::string> taken_;
  std::map<std::pair<std::string, std::string>, std::string> shared_;
};

}  // namespace warpfit::scaffold
