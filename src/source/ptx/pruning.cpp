#include "source/ptx/pruning.hpp"

#include "source/ptx/items.hpp"

namespace warpfit::ptx_text {
namespace {

bool is_provided_by_the_driver(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__") || name.starts_with("cuda");
}

}  // namespace

PrunedPtx pruned_to(std::string_view ptx, const std::vector<std::string>& names) {
  const std::vector<Item> items = items_of(ptx);
  std::vector<std::string_view> wanted(names.begin(), names.end());
  for (const Item& item : items) {
    if (item.name.starts_with("warpfit_")) wanted.push_back(item.name);
  }
  const std::vector<bool> reached = reached_from(items, wanted);
  const bool has_debug_information = ptx.find(".debug_info") != std::string_view::npos;
  PrunedPtx pruned;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    if (reached[index] || item.name.empty() || has_debug_information) pruned.text += item.text;
    const bool is_called_elsewhere = reached[index] && item.kind == Item::Kind::function && item.is_extern;
    if (is_called_elsewhere && !is_provided_by_the_driver(item.name)) pruned.undefined.emplace_back(item.name);
  }
  return pruned;
}

}  // namespace warpfit::ptx_text
