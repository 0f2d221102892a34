#include "core/decision_diagram.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace warpfit::spaces {

class DecisionDiagram::Builder {
 public:
  explicit Builder(std::vector<std::size_t> parameters)
      : open_edges_(parameters.size()), solved_(parameters.size()), sieved_(parameters.size()) {
    diagram_.parameters_ = std::move(parameters);
  }

  DecisionDiagram finish(NodeId root) {
    diagram_.root_ = root;
    return std::move(diagram_);
  }

  NodeId from_sorted(std::span<const Point> points, std::size_t layer) {
    if (points.empty()) return dead_end;
    if (layer == open_edges_.size()) return accepted;
    while (!points.empty()) {
      const std::uint32_t choice = points.front()[layer];
      const auto end = std::ranges::find_if(points, [&](const Point& point) { return point[layer] != choice; });
      add_edge(layer, choice, from_sorted({points.begin(), end}, layer + 1));
      points = {end, points.end()};
    }
    return close_node(layer);
  }

  struct Search {
    const Levels& levels;
    const std::vector<Parameter>& parameters;
    Cursor& cursor;
    OnError on_error;
  };

  NodeId by_backtracking(const Search& search, std::size_t layer) {
    if (layer == search.levels.size()) return accepted;
    const std::optional<std::uint64_t> key = state_key(search, layer);
    if (key) {
      if (const auto found = solved_[layer].find(*key); found != solved_[layer].end()) return found->second;
    }
    const Level& level = search.levels[layer];
    for (const std::uint32_t choice : choices_to_try(search, layer)) {
      const auto verdict = search.cursor.choose(level, choice);
      if (verdict == Cursor::Verdict::errs && search.on_error == OnError::raise) {
        search.cursor.walk(search.levels, layer + 1, {}, true);  // Throws, unless later constraints refuse it all.
      } else if (verdict != Cursor::Verdict::fails) {
        add_edge(layer, choice, by_backtracking(search, layer + 1));
      }
    }
    const NodeId node = close_node(layer);
    if (diagram_.edges_.size() > max_edges || nodes_by_hash_.size() > max_nodes) throw OutOfSteps{};
    if (key && remembered_++ < max_nodes) solved_[layer].emplace(*key, node);
    return node;
  }

 private:
  static constexpr std::size_t max_edges = 2'000'000;
  static constexpr std::size_t max_nodes = 500'000;

  // The values that decide everything below `layer`, packed. Nothing where that state cannot come up twice.
  static std::optional<std::uint64_t> state_key(const Search& search, std::size_t layer) {
    const std::vector<std::size_t>& inputs = search.levels[layer].depends_on;
    if (inputs.size() == layer) return std::nullopt;
    std::uint64_t key = 0;
    for (const std::size_t p : inputs) {
      if (__builtin_mul_overflow(key, search.parameters[p].values.size(), &key) ||
          __builtin_add_overflow(key, search.cursor.point()[p], &key)) {
        return std::nullopt;
      }
    }
    return key;
  }

  const std::vector<std::uint32_t>& choices_to_try(const Search& search, std::size_t layer) {
    const Level& level = search.levels[layer];
    if (!level.sieve || sieved_count_ > max_edges) return level.choices;
    const auto [entry, is_new] = sieved_[layer].try_emplace(search.cursor.point()[level.sieve->other]);
    if (is_new) {
      const Level alone{.parameter = level.parameter, .checks = {level.sieve->check}};
      std::ranges::copy_if(level.choices, std::back_inserter(entry->second), [&](std::uint32_t choice) {
        return search.cursor.choose(alone, choice) != Cursor::Verdict::fails;
      });
      constexpr std::size_t cost_of_an_entry = 16;
      sieved_count_ += cost_of_an_entry + entry->second.size();
    }
    return entry->second;
  }

  void add_edge(std::size_t layer, std::uint32_t choice, NodeId child) {
    if (child == dead_end) return;
    std::vector<Edge>& edges = open_edges_[layer];
    edges.push_back({choice, child, diagram_.paths(child) + (edges.empty() ? 0 : edges.back().paths_so_far)});
  }

  // The node with the edges added at this layer: an equal one if there is one.
  NodeId close_node(std::size_t layer) {
    std::vector<Edge>& edges = open_edges_[layer];
    if (edges.empty()) return dead_end;
    const auto identity = [](const Edge& edge) { return (std::uint64_t{edge.choice} << 32U) | edge.child; };
    std::uint64_t hash = 0;
    for (const Edge& edge : edges) hash = (std::rotl(hash, 23) + identity(edge) + 1) * 0x9E3779B97F4A7C15U;
    const auto fresh = static_cast<NodeId>(diagram_.starts_.size() - 1);
    NodeId node = nodes_by_hash_.try_emplace(hash, fresh).first->second;
    if (node == fresh || !std::ranges::equal(edges, diagram_.edges(node), {}, identity, identity)) {
      node = fresh;
      diagram_.edges_.insert(diagram_.edges_.end(), edges.begin(), edges.end());
      diagram_.starts_.push_back(static_cast<std::uint32_t>(diagram_.edges_.size()));
    }
    edges.clear();
    return node;
  }

  DecisionDiagram diagram_;
  std::vector<std::vector<Edge>> open_edges_;
  std::vector<std::unordered_map<std::uint64_t, NodeId>> solved_;
  std::size_t remembered_ = 0;
  std::vector<std::unordered_map<std::uint32_t, std::vector<std::uint32_t>>> sieved_;
  std::size_t sieved_count_ = 0;
  std::unordered_map<std::uint64_t, NodeId> nodes_by_hash_;
};

std::optional<DecisionDiagram> DecisionDiagram::build(const Levels& levels, const std::vector<Parameter>& parameters,
                                                      Cursor& cursor, OnError on_error) {
  std::vector<std::size_t> order;
  for (const Level& level : levels) order.push_back(level.parameter);
  Builder builder(std::move(order));
  try {
    return builder.finish(builder.by_backtracking({levels, parameters, cursor, on_error}, 0));
  } catch (const OutOfSteps&) {
    return std::nullopt;
  }
}

DecisionDiagram DecisionDiagram::of_points(std::vector<Point> points, std::size_t parameter_count) {
  std::vector<std::size_t> order(parameter_count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(points);
  Builder builder(std::move(order));
  return builder.finish(builder.from_sorted(points, 0));
}

bool DecisionDiagram::contains(const Point& point) const {
  NodeId node = root_;
  if (node == dead_end) return false;
  for (const std::size_t p : parameters_) {
    const auto choices = edges(node);
    const auto edge = std::ranges::lower_bound(choices, point[p], {}, &Edge::choice);
    if (edge == choices.end() || edge->choice != point[p]) return false;
    node = edge->child;
  }
  return true;
}

bool DecisionDiagram::for_each(Point& point, const std::function<bool()>& visit) const {
  return root_ == dead_end || visit_below(root_, 0, point, visit);
}

bool DecisionDiagram::visit_below(NodeId node, std::size_t layer, Point& point,
                                  const std::function<bool()>& visit) const {
  if (node == accepted) return visit();
  return std::ranges::all_of(edges(node), [&](const Edge& edge) {
    point[parameters_[layer]] = edge.choice;
    return visit_below(edge.child, layer + 1, point, visit);
  });
}

void DecisionDiagram::sample(Point& point, Random& random) const {
  NodeId node = root_;
  for (const std::size_t p : parameters_) {
    const auto choices = edges(node);
    const double target = std::uniform_real_distribution(0.0, paths(node))(random);
    const auto edge = std::ranges::upper_bound(choices.first(choices.size() - 1), target, {}, &Edge::paths_so_far);
    point[p] = edge->choice;
    node = edge->child;
  }
}

void DecisionDiagram::nearest(Point& point, const std::vector<std::vector<double>>& distances) const {
  // Children are made before their parents, so one pass finds each node's best edge.
  struct Best {
    double distance = 0;
    std::size_t height = 0;
    const Edge* edge = nullptr;
  };
  std::vector<Best> best(starts_.size() - 1);
  for (NodeId node = 1; node < best.size(); ++node) {
    for (const Edge& edge : edges(node)) {
      const std::size_t height = best[edge.child].height + 1;
      const std::size_t p = parameters_[parameters_.size() - height];
      const double distance = distances[p][edge.choice] + best[edge.child].distance;
      if (best[node].edge == nullptr || distance < best[node].distance) best[node] = {distance, height, &edge};
    }
  }
  NodeId node = root_;
  for (const std::size_t p : parameters_) {
    point[p] = best[node].edge->choice;
    node = best[node].edge->child;
  }
}

}  // namespace warpfit::spaces
