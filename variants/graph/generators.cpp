#include "variants/graph/generators.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "variants/common/huge_pages.hpp"

namespace warpfit::graph {
namespace {

// The standard's distributions differ between libraries, and stored trials must mean the same graph everywhere.
// The words are those of a default std::mt19937, made a block at a time so that the loops are vectorised.
class Dice {
 public:
  Dice() {
    state_[0] = Engine::default_seed;
    for (std::uint32_t i = 1; i < size; ++i) {
      state_[i] = std::uint32_t{Engine::initialization_multiplier} * (state_[i - 1] ^ (state_[i - 1] >> 30U)) + i;
    }
  }

  std::uint32_t word() {
    if (next_ == size) draw_block();
    return words_[next_++];
  }
  Node below(Node bound) { return static_cast<Node>(std::uint64_t{word()} * bound >> 32); }
  Edge edge(Node from, Node to) { return {from, to, static_cast<float>(1 + below(255))}; }

 private:
  using Engine = std::mt19937;
  static constexpr std::size_t size = Engine::state_size;

  void draw_block() {
    constexpr std::size_t shift = Engine::shift_size;
    const auto twist = [this](std::size_t i, std::size_t following, std::size_t distant) {
      constexpr std::uint32_t top_bit = 1U << Engine::mask_bits;
      const std::uint32_t joined = (state_[i] & top_bit) | (state_[following] & ~top_bit);
      state_[i] = state_[distant] ^ (joined >> 1U) ^ ((0 - (joined & 1U)) & std::uint32_t{Engine::xor_mask});
    };
    for (std::size_t i = 0; i < size - shift; ++i) twist(i, i + 1, i + shift);
    for (std::size_t i = size - shift; i < size - 1; ++i) twist(i, i + 1, i + shift - size);
    twist(size - 1, 0, shift - 1);
    for (std::size_t i = 0; i < size; ++i) {
      std::uint32_t x = state_[i];
      x ^= x >> Engine::tempering_u;
      x ^= (x << Engine::tempering_s) & std::uint32_t{Engine::tempering_b};
      x ^= (x << Engine::tempering_t) & std::uint32_t{Engine::tempering_c};
      words_[i] = x ^ (x >> Engine::tempering_l);
    }
    next_ = 0;
  }

  std::array<std::uint32_t, size> state_{};
  std::array<std::uint32_t, size> words_{};
  std::size_t next_ = size;
};

// For each random byte, a quadrant: its row in bit 32 and its column in bit 0. They take 57%, 19%, 19% and 5%.
constexpr std::array<std::uint64_t, 256> rmat_quadrants = [] {
  std::array<std::uint64_t, 256> quadrants{};
  for (std::size_t draw = 0; draw < quadrants.size(); ++draw) {
    const std::uint64_t quadrant = std::uint64_t{draw >= 146} + std::uint64_t{draw >= 195} + std::uint64_t{draw >= 243};
    quadrants[draw] = quadrant / 2 << 32U | quadrant % 2;
  }
  return quadrants;
}();

}  // namespace

EdgeList road_graph(Node nodes) {
  const auto width = static_cast<Node>(std::ceil(std::sqrt(nodes)));
  EdgeList list{.nodes = nodes, .undirected = true};
  Dice dice;
  for (Node node = 0; node < nodes; ++node) {
    if ((node + 1) % width != 0 && node + 1 < nodes) list.edges.push_back(dice.edge(node, node + 1));
    if (dice.below(100) < 40 && node + width < nodes) list.edges.push_back(dice.edge(node, node + width));
  }
  return list;
}

EdgeList rmat_graph(Node nodes, std::uint64_t edges) {
  // Hubs are born with low numbers. A prime above max_nodes scatters them, one to one.
  const auto scatter = [nodes](Node node) { return static_cast<Node>((node + 1ULL) * 2654435761ULL % nodes); };
  const auto levels = static_cast<int>(std::bit_width(nodes - 1));
  EdgeList list{.nodes = nodes, .undirected = true};
  reserve_in_huge_pages(list.edges, edges);
  Dice dice;
  while (list.edges.size() < edges) {
    // Each of a word's four bytes chooses one level.
    std::uint64_t both = 0;
    int level = 0;
    for (; level + 4 <= levels; level += 4) {
      const std::uint32_t bits = dice.word();
      both = 16 * both + 8 * rmat_quadrants[bits % 256] + 4 * rmat_quadrants[(bits >> 8U) % 256] +
             2 * rmat_quadrants[(bits >> 16U) % 256] + rmat_quadrants[bits >> 24U];
    }
    for (std::uint32_t bits = level < levels ? dice.word() : 0; level < levels; ++level, bits >>= 8U) {
      both = 2 * both + rmat_quadrants[bits % 256];
    }
    const auto from = static_cast<Node>(both >> 32U);
    const auto to = static_cast<Node>(both);
    if (from < nodes && to < nodes) list.edges.push_back(dice.edge(scatter(from), scatter(to)));
  }
  return list;
}

EdgeList uniform_graph(Node nodes, std::uint64_t edges) {
  EdgeList list{.nodes = nodes, .undirected = true};
  reserve_in_huge_pages(list.edges, edges);
  Dice dice;
  while (list.edges.size() < edges) {
    const Node from = dice.below(nodes);
    list.edges.push_back(dice.edge(from, dice.below(nodes)));
  }
  return list;
}

}  // namespace warpfit::graph
