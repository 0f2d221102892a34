#include "scaffold/sketch.hpp"

#include <algorithm>

namespace warpfit::scaffold {

Quantity* Sketch::find(const std::string& name) {
  const auto found = std::ranges::find(quantities, name, &Quantity::name);
  return found == quantities.end() ? nullptr : &*found;
}

const Quantity* Sketch::find(const std::string& name) const {
  const auto found = std::ranges::find(quantities, name, &Quantity::name);
  return found == quantities.end() ? nullptr : &*found;
}

std::set<std::string> Sketch::sources_of(const Polynomial& value) const {
  std::set<std::string> sources;
  for (const std::string& name : value.names()) {
    const Quantity* quantity = find(name);
    if (quantity == nullptr || quantity->kind != Quantity::Kind::formula) {
      sources.insert(name);
      continue;
    }
    for (const std::string& inner : quantity->formula.names()) sources.merge(sources_of(Polynomial::named(inner)));
  }
  return sources;
}

void Sketch::invent_extent(std::size_t axis, NamePool names, std::optional<double> known) {
  for (const Quantity& quantity : quantities) names.reserve(quantity.name);
  const std::string stem = axes[axis].step == Polynomial(1) ? "blocks" : "n";
  const std::string name = names.take(axis == 0 ? stem : stem + "_" + "xyz"[axis]);
  quantities.push_back({.name = name, .known = known, .is_invented = true});
  axes[axis].extent = Polynomial::named(name);
  axes[axis].basis = known ? SketchAxis::Basis::host : SketchAxis::Basis::assumed;
}

void Sketch::drop_unused_sizes() {
  std::erase_if(quantities, [this](const Quantity& quantity) {
    const auto uses_it = [&](const SketchAxis& axis) { return axis.extent.has(quantity.name); };
    return quantity.is_invented && std::ranges::none_of(axes, uses_it);
  });
}

}  // namespace warpfit::scaffold
