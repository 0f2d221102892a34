// Inside a Space: the valid configurations of one group, as a decision diagram with one layer for each level.
// Equal sub-trees are shared, so it counts and samples far more configurations than would fit in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "core/space_group.hpp"

namespace warpfit::spaces {

// What a constraint that cannot be evaluated means: an InputError, or that a constraint yet to be added decides.
enum class OnError : std::uint8_t { raise, accept };

// The methods read and write only the group's own places in a Point.
class DecisionDiagram {
 public:
  // Nothing if it would take more than the cursor's steps, or too much memory.
  static std::optional<DecisionDiagram> build(const Levels& levels, const std::vector<Parameter>& parameters,
                                              Cursor& cursor, OnError on_error);
  // Exactly these points, as one group of all parameters in order.
  static DecisionDiagram of_points(std::vector<Point> points, std::size_t parameter_count);

  double count() const { return root_ == dead_end ? 0 : paths(root_); }
  bool contains(const Point& point) const;
  // False if `visit` stopped it by returning false.
  bool for_each(Point& point, const std::function<bool()>& visit) const;

  // These two need a diagram that is not empty.
  void sample(Point& point, Random& random) const;
  // The member with the least sum of `distances[parameter][choice]`.
  void nearest(Point& point, const std::vector<std::vector<double>>& distances) const;

 private:
  class Builder;
  using NodeId = std::uint32_t;
  static constexpr NodeId accepted = 0;
  static constexpr NodeId dead_end = std::numeric_limits<NodeId>::max();

  struct Edge {
    std::uint32_t choice = 0;
    NodeId child = accepted;
    double paths_so_far = 0;  // Through this edge and the node's earlier ones.
  };

  std::span<const Edge> edges(NodeId node) const {
    return std::span(edges_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }
  double paths(NodeId node) const { return node == accepted ? 1 : edges(node).back().paths_so_far; }
  bool visit_below(NodeId node, std::size_t layer, Point& point, const std::function<bool()>& visit) const;

  std::vector<std::size_t> parameters_;  // Of each layer.
  std::vector<Edge> edges_;              // Sorted by choice within a node.
  std::vector<std::uint32_t> starts_{0, 0};
  NodeId root_ = dead_end;
};

}  // namespace warpfit::spaces
