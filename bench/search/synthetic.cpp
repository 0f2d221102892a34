#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "bench/search/landscapes.hpp"
#include "tests/support/spaces.hpp"

namespace warpfit::bench {
namespace {

constexpr int devices = 4;

using Formula = std::function<Cost(const Point&, const std::vector<double>& values)>;

Space space_of(const std::vector<std::string>& value_lists, const std::vector<std::string>& constraints) {
  return {testing::spec_of(value_lists, constraints), {}};
}

// A standard normal number that depends on its arguments alone.
double effect(std::initializer_list<std::uint64_t> keys) {
  std::uint64_t state = 0;
  for (const std::uint64_t key : keys) state = (state ^ (state >> 29U) ^ (key + 1)) * 0x9E3779B97F4A7C15U;
  std::minstd_rand random(state >> 33U);
  return std::normal_distribution()(random);
}

// Random effects of single parameters and of pairs, partly shared among devices. A few parameters dominate.
Formula random_effects(std::uint64_t device, double strength) {
  return [=](const Point& point, const std::vector<double>& /*values*/) {
    const auto mixed = [&](std::uint64_t p, std::uint64_t q) {
      return 0.8 * effect({p, q, point[p], point[q]}) + 0.6 * effect({p, q, point[p], point[q], device});
    };
    double sum = 0;
    for (std::size_t p = 0; p < point.size(); ++p) {
      sum += (mixed(p, p) + 0.6 * mixed(p, (p + 3) % point.size())) / static_cast<double>(1 + p * 5 % point.size());
    }
    return std::exp(strength * sum);
  };
}

// A tiled kernel on a roofline, with occupancy, partial warps, a tail wave, spills and a shared-memory limit.
Formula tiled_kernel(std::uint64_t device) {
  const double warp = device % 2 == 0 ? 32 : 64;
  const double units = 40 + 24 * static_cast<double>(device);
  const double balance = 12 * std::exp(0.7 * effect({device}));
  return [=](const Point& point, const std::vector<double>& v) -> Cost {
    const double threads = v[0] * v[1];
    const double lanes = std::ceil(threads / warp) * warp;
    const double width = v[0] * v[2];
    const double height = v[1] * v[3];
    const double registers = 24 + 2 * v[2] * v[3] + v[4] * (v[2] + v[3]) / 2;
    const double shared = v[5] * 8 * v[4] * (width + height);
    const double resident =
        std::floor(std::min({65536 / (std::min(registers, 168.0) * lanes), 49152 / (shared + 1), 2048 / lanes}));
    if (resident < 1) return std::nullopt;
    const double waves = std::ceil(std::ceil(2048 / width) * std::ceil(2048 / height) / (units * resident));
    const double traffic = v[5] > 0 ? 1 / width + 1 / height : (1 / v[2] + 1 / v[3]) / 8;
    const double memory = balance * traffic * std::max(1.0, 16 / v[0]);
    const double compute = (1 + 0.4 / v[4] + 1 / (v[2] * v[3])) * (1 + std::max(0.0, registers - 168) / 40);
    const double latency = 1 + 600 / (resident * lanes * std::sqrt(v[2] * v[3]));
    const double work = waves * resident * lanes * v[2] * v[3];
    return work * std::hypot(compute, memory) * latency * *random_effects(device, 0.04)(point, v);
  };
}

// What differs among the made-up devices.
struct Machine {
  double warp;
  double units;
  double balance;  // Arithmetic for each byte of memory traffic.
  double shared_bytes;

  explicit Machine(std::uint64_t device)
      : warp(device % 2 == 0 ? 32 : 64),
        units(28 + 30 * static_cast<double>(device)),
        balance(std::exp(0.6 * effect({device, 7}))),
        shared_bytes(device < 2 ? 49152 : 98304) {}

  double lanes(double threads) const { return std::ceil(threads / warp) * warp; }
  double resident_blocks(double threads, double registers, double shared) const {
    return std::floor(std::min({65536 / (std::min(registers, 255.0) * lanes(threads)), shared_bytes / (shared + 1),
                                2048 / lanes(threads), 32.0}));
  }
  // The slowdown from a last wave of blocks that leaves units idle.
  double tail(double blocks, double resident) const {
    const double waves = blocks / (units * resident);
    return (0.5 * std::ceil(waves) + 0.5 * waves) / waves;
  }
};

double spills(double registers) { return 1 + std::max(0.0, registers - 255) / 30; }

// A matrix product with many switches: a and b are the block's tile, c and d its threads, and e and f vector widths.
Formula matrix_product(std::uint64_t device) {
  return [=](const Point& point, const std::vector<double>& v) -> Cost {
    const Machine machine(device);
    const double rows = v[0] / v[2];
    const double columns = v[1] / v[3];
    const double threads = v[2] * v[3];
    const double registers = 30 + rows * columns + 2 * (rows + columns);
    const double resident = machine.resident_blocks(threads, registers, 128 * (v[6] * v[0] + v[7] * v[1]));
    if (resident < 1) return std::nullopt;
    const double loads =
        (v[6] > 0 ? 1 : 2.5) / (columns * std::sqrt(v[4])) + (v[7] > 0 ? 1 : 2.5) / (rows * std::sqrt(v[5]));
    const double conflicts = 1 + (v[8] > 0 ? 0 : 0.04 * rows / v[4]) + (v[9] > 0 ? 0.03 : 0);
    const double memory = 30 * machine.balance * (1 / v[0] + 1 / v[1]);
    const double latency = 1 + 700 / (resident * threads * std::sqrt(rows * columns));
    return std::hypot((1 + 3 * loads) * conflicts, memory) * latency * spills(registers) *
           machine.tail(4096 * 4096 / (v[0] * v[1]), resident) * *random_effects(device, 0.05)(point, v);
  };
}

// A stencil that takes e steps in one launch, at the price of a halo. Most of its space is several times too slow.
Formula blocked_stencil(std::uint64_t device) {
  return [=](const Point& point, const std::vector<double>& v) -> Cost {
    const Machine machine(device);
    const double threads = v[0] * v[1];
    const double width = v[0] * v[2];
    const double height = v[1] * v[3];
    const double area = (width + 2 * v[4]) * (height + 2 * v[4]);
    const double resident = machine.resident_blocks(threads, 20 + 3 * v[2] * v[3], 4 * area * (2 + v[5]));
    if (resident < 1) return std::nullopt;
    const double redundancy = area / (width * height);
    const double memory = 6 * machine.balance * std::max(1.0, 12 / v[0]) * ((2 - v[5]) / 8 + 1 / v[4]);
    const double latency = 1 + 500 / (resident * machine.lanes(threads));
    return redundancy * std::hypot(machine.lanes(threads) / threads, memory) * latency * spills(20 + 3 * v[2] * v[3]) *
           *random_effects(device, 0.08)(point, v);
  };
}

// Forces between all pairs: a small and rather flat space, in which the last wave of blocks decides.
Formula all_pairs(std::uint64_t device) {
  return [=](const Point& point, const std::vector<double>& v) -> Cost {
    const Machine machine(device);
    const double registers = 24 + 9 * v[1] + 2 * v[2] * v[4];
    const double resident = machine.resident_blocks(v[0], registers, 16 * v[0] * v[3]);
    if (resident < 1) return std::nullopt;
    const double loads = (v[3] > 0 ? 0.3 : 0.9 * machine.balance) / (v[1] * std::sqrt(v[4]));
    return (1 + loads + 0.25 / v[2]) * machine.lanes(v[0]) / v[0] * (1 + 90 / (resident * v[0])) * spills(registers) *
           machine.tail(262144 / (v[0] * v[1]), resident) * *random_effects(device, 0.04)(point, v);
  };
}

// Its optimum is wherever the device puts it, often at an edge, and neither round nor moderate values help.
Formula offset_bowl(std::uint64_t device) {
  return [=](const Point& point, const std::vector<double>& v) {
    double sum = 0;
    for (std::size_t p = 0; p < point.size(); ++p) {
      const double best = std::clamp(3 + 3 * effect({device, p, 11}), 0.0, 6.0);
      sum += std::pow(point[p] - best, 2) / static_cast<double>(15 * (1 + p));
    }
    return (1 + sum) * *random_effects(device, 0.04)(point, v);
  };
}

// Larger values mean more code, and a slower variant takes longer to time.
void add_efforts(Landscape& landscape) {
  for (auto& [point, entry] : landscape.entries) {
    const double code = 1 + 0.3 * static_cast<double>(point[1] + point[2] * (1 + point[3]));
    entry.compile_ms = 300 * code;
    entry.measure_ms = entry.cost ? 100 * *entry.cost / landscape.optimum : 0;
  }
}

Landscape tabulate(const std::string& kernel, int device, const Space& space, const Formula& formula) {
  Landscape landscape{kernel, std::to_string(device), space, {}, std::numeric_limits<double>::infinity()};
  Random random(device);
  space.for_each([&](const Point& point) {
    std::vector<double> values;
    for (std::size_t p = 0; p < point.size(); ++p) values.push_back(space.parameters()[p].values[point[p]].as_double());
    Cost cost = formula(point, values);
    if (cost) {
      *cost *= std::normal_distribution(1.0, 0.005)(random);
      landscape.optimum = std::min(landscape.optimum, *cost);
    }
    landscape.entries[point] = {cost};
    return true;
  });
  add_efforts(landscape);
  return landscape;
}

}  // namespace

std::vector<Landscape> synthetic_landscapes() {
  const char* flag = "[0, 1]";
  const char* doubling = "[1, 2, 4, 8]";
  const char* wide = "[1, 2, 4, 8, 16, 32]";
  const Space tiled =
      space_of({"[4, 8, 16, 24, 32, 48, 64, 96, 128]", wide, "range(1, 9)", "range(1, 9)", wide, flag, flag},
               {"32 <= a * b <= 1024", "f or not g"});
  const Space rugged = space_of({wide, doubling, "range(5)", flag, doubling, "range(3)", flag}, {});
  const Space large = space_of({wide, doubling, doubling, flag, flag, doubling, "range(3)", flag, doubling, flag, flag},
                               {"a * b <= 64"});
  const char* tile = "[16, 32, 64, 128]";
  const char* side = "[8, 16, 32]";
  const Space product = space_of({tile, tile, side, side, doubling, doubling, flag, flag, flag, flag},
                                 {"a % (c * e) == 0", "b % (d * f) == 0"});
  const Space stencil = space_of({"[1, 2, 4, 8, 16, 32, 64, 96, 128, 160, 192, 256, 384, 512]", wide, "[1, 2, 3, 5, 8]",
                                  "[1, 2, 3, 5, 8]", "range(1, 9)", flag},
                                 {"32 <= a * b <= 1024", "(a * c + 2 * e) * (b * d + 2 * e) * (2 + f) <= 16384"});
  const Space pairs = space_of({"range(32, 1025, 32)", "[1, 2, 3, 4, 6, 8]", wide, flag, "[1, 2, 4]"}, {});
  const char* seven = "range(1, 8)";
  const Space bowl = space_of({"range(24, 169, 24)", seven, seven, seven}, {});
  std::vector<Landscape> landscapes;
  for (int device = 0; device < devices; ++device) {
    landscapes.push_back(tabulate("tiled", device, tiled, tiled_kernel(device)));
    landscapes.push_back(tabulate("product", device, product, matrix_product(device)));
    landscapes.push_back(tabulate("stencil", device, stencil, blocked_stencil(device)));
    landscapes.push_back(tabulate("pairs", device, pairs, all_pairs(device)));
    landscapes.push_back(tabulate("bowl", device, bowl, offset_bowl(device)));
    landscapes.push_back(tabulate("rugged", device, rugged, random_effects(device, 0.3)));
    landscapes.push_back(tabulate("large", device, large, random_effects(device, 0.3)));
  }
  return landscapes;
}

}  // namespace warpfit::bench
