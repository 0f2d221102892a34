// Faults are planted in right kernels of several kinds, at places and on data that a seed chooses. The data is what
// simulations have: mostly at rest, of any magnitude, and changed only a little by a step. Every mutant must be
// rejected, and every right variant must pass.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

#include "tests/verify/verifier.hpp"

namespace warpfit::testing {
namespace {

// As in `ways` below.
constexpr std::array right_ways = {"plain", "fused", "reordered", "skipping what is idle"};
constexpr std::array faulty_ways = {"dropped term",   "dropped tail", "dropped row",
                                    "dropped branch", "wrong sign",   "early return"};

// Items lie in rows of 32. A fault that has a place is at the row `site`.
constexpr int row_items = 32;
constexpr const char* ways = R"(
enum { PLAIN, FUSED, REORDERED, SKIP_IDLE, NO_TERM, NO_TAIL, NO_ROW, NO_BRANCH, WRONG_SIGN, EARLY_RETURN };
#define IS_DROPPED(i) ((way == NO_TAIL && (i) >= n - n % 32) || (way == NO_ROW && (i) / 32 == site))
#define SIGN (way == WRONG_SIGN ? -1.0f : 1.0f)
)";

constexpr const char* in_place_step = R"(
KERNEL void k(GLOBAL float* x, GLOBAL const float* v, GLOBAL const float* a, float limit, int n, int way, int site) {
  const float dt = 5e-5f;
  const int i = THREAD;
  if (i >= n || IS_DROPPED(i) || (way == EARLY_RETURN && i == site * 32)) return;
  if (way == SKIP_IDLE && v[i] == 0 && a[i] == 0) return;
  const float speed = v[i] > limit && way != NO_BRANCH ? limit : v[i];
  const float push = way == NO_TERM ? 0 : SIGN * 0.5f * a[i];
  if (way == FUSED) x[i] = FMA(dt, speed, FMA(dt, push, x[i]));
  else if (way == REORDERED) x[i] = x[i] + dt * push + dt * speed;
  else x[i] += dt * (speed + push);
})";

// The first and last rows and columns are the halo. `next` starts with the step before, as it does in a program.
constexpr const char* stencil_with_halo = R"(
KERNEL void k(GLOBAL float* next, GLOBAL const float* u, GLOBAL const float* wind, float limit, int n, int way, int site) {
  const int i = THREAD, inner = n - n % 32 - 32;
  if (i < 32 || i >= inner || i % 32 == 0 || i % 32 == 31) return;
  if ((way == NO_TAIL && i % 32 == 30) || (way == NO_ROW && i / 32 == site)) return;
  if (way == EARLY_RETURN && i / 4 == site * 8 + 2) return;
  const float left = u[i - 1], right = u[i + 1], up = u[i - 32], down = u[i + 32], here = u[i];
  if (way == SKIP_IDLE && left == here && right == here && up == here && down == here) {
    next[i] = here;
    return;
  }
  const float curve = way == REORDERED ? (left - here) + (down - here) + (up - here) + (right - here)
                                       : left + right + up + down - 4 * here;
  const float slope = wind[i] < limit || way == NO_BRANCH ? here - left : right - here;
  const float carried = way == NO_TERM ? 0 : SIGN * 0.1f * slope;
  next[i] = way == FUSED ? FMA(0.2f, curve, here) - carried : here + 0.2f * curve - carried;
})";

constexpr const char* reduction = R"(
KERNEL void k(GLOBAL float* partial, GLOBAL const float* x, GLOBAL const float* y, float limit, int n, int way, int site) {
  float sum = 0;
  for (int step = THREAD; step < n; step += THREADS) {
    const int i = way == REORDERED ? n - 1 - step : step;
    if (way == EARLY_RETURN && THREAD == site % 32) return;
    if (IS_DROPPED(i) || (way == SKIP_IDLE && x[i] == 0 && y[i] == 0)) continue;
    const float clipped = x[i] > limit && way != NO_BRANCH ? limit : x[i];
    const float weight = way == NO_TERM ? 0 : SIGN * 0.3f;
    sum = way == FUSED ? FMA(weight, y[i], sum) + clipped : sum + (clipped + weight * y[i]);
  }
  partial[THREAD] = sum;
})";

// Particles deposit a little on a field that is already large.
constexpr const char* scatter = R"(
KERNEL void k(GLOBAL float* field, GLOBAL const int* cell, GLOBAL const float* q, float limit, int n, int way, int site) {
  if (THREAD >= n) return;
  const int i = way == REORDERED ? n - 1 - THREAD : THREAD;
  if (IS_DROPPED(i) || (way == EARLY_RETURN && i == site * 32) || (way == SKIP_IDLE && q[i] == 0)) return;
  const float charge = 1e-4f * (q[i] > limit && way != NO_BRANCH ? limit : q[i]);
  const float near = way == FUSED ? FMA(-0.3f, charge, charge) : 0.7f * charge;
  ATOMIC_ADD(field + cell[i], near);
  if (way != NO_TERM) ATOMIC_ADD(field + cell[i] + 1, SIGN * 0.3f * charge);
})";

// `heat` is a millionth of the fields beside it.
constexpr const char* struct_fields = R"(
typedef struct { float x, v, heat; int kicks; } Particle;
KERNEL void k(GLOBAL Particle* all, GLOBAL const float* force, float limit, int n, int way, int site) {
  const int i = THREAD;
  if (i >= n || IS_DROPPED(i) || (way == EARLY_RETURN && i == site * 32)) return;
  Particle p = all[i];
  if (way == SKIP_IDLE && force[i] == 0 && p.v == 0) return;
  const float dt = 5e-5f;
  if (force[i] > limit && way != NO_BRANCH) ++p.kicks;
  if (way == FUSED) p.x = FMA(dt, FMA(dt, force[i], p.v), p.x);
  else if (way == REORDERED) p.x = p.x + dt * dt * force[i] + dt * p.v;
  else p.x += dt * (p.v + dt * force[i]);
  p.v += SIGN * dt * force[i];
  if (way != NO_TERM) p.heat += 1e-6f * dt * force[i];
  all[i] = p;
})";

// What a seed chooses.
struct Scene {
  Scene(unsigned seed, bool is_large) : random(seed) {
    rows = (is_large ? 720 : 24) + static_cast<int>(random() % 24);
    n = rows * row_items + 12 + static_cast<int>(random() % 20);
    active_items = n / static_cast<int>(4 + random() % 8);
    scale = std::pow(10.0F, static_cast<float>(random() % 13) - 6);
  }

  // Between one and two times the scale where something happens, and `at_rest` times it elsewhere.
  std::vector<float> field(float at_rest) {
    std::vector<float> values(static_cast<std::size_t>(n), at_rest * scale);
    std::uniform_real_distribution<float> factor(1, 2);
    for (float& value : std::span(values).first(static_cast<std::size_t>(active_items))) value = scale * factor(random);
    return values;
  }

  // Most rows are at rest. The halo's are left out, since a fault there would change nothing.
  int site() { return 1 + static_cast<int>(random() % static_cast<unsigned>(rows - 2)); }

  std::mt19937 random;
  int rows = 0;
  int n = 0;
  int active_items = 0;
  float scale = 1;
};

class Mutation : public Verifier {
 protected:
  // `describe` writes a scene's data, and gives its [buffers]. The first scene is large enough for OpenCL to verify it
  // on the device.
  void mutate(const char* kernel, const std::string& pointers, const std::function<std::string(Scene&)>& describe,
              bool is_reduction = false) {
    constexpr unsigned scenes = 6;
    write_kernel(std::string(ways) + kernel);
    for (unsigned seed = 1; seed <= scenes; ++seed) {
      Scene scene(seed, seed == 1 && !is_reduction);
      SCOPED_TRACE(fmt::format("seed {}: n = {}, scale = {}", seed, scene.n, scene.scale));
      const std::string buffers = describe(scene);
      ASSERT_EQ(
          load(fmt::format(R"toml(
        parameters = {{ WAY = "range(10)", SITE = "range(1000)", GROUPS = [1, 2, 3] }}
        size = {{ n = {}, limit = {:e} }}
        [buffers]
        {}
        [[launch]]
        kernel = "k"
        grid = ["{}"]
        block = [32]
        args = [{}, "f32(limit)", "i32(n)", "i32(WAY)", "i32(SITE)"])toml",
                           scene.n, 1.5 * scene.scale, buffers, is_reduction ? "GROUPS" : "ceil_div(n, 32)", pointers)),
          "");
      try_every_way(scene);
    }
  }

 private:
  void try_every_way(Scene& scene) {
    for (std::size_t way = 0; way < right_ways.size() + faulty_ways.size(); ++way) {
      const std::string config = fmt::format("WAY={},SITE={},GROUPS={}", way, scene.site(), 1 + scene.random() % 3);
      const Outcome outcome = trial(config);
      if (way < right_ways.size()) {
        EXPECT_TRUE(outcome.ok() && outcome.perturbed.passed) << right_ways.at(way) << ": " << outcome.message;
      } else {
        EXPECT_EQ(outcome.status, Status::wrong_result) << faulty_ways.at(way - right_ways.size()) << ", " << config;
      }
    }
  }
};

TEST_P(Mutation, OfAStepInPlace) {
  mutate(in_place_step, "'x', 'v', 'a'", [this](Scene& scene) {
    write_data("x", scene.field(1));
    write_data("v", scene.field(0));
    write_data("a", scene.field(0));
    return "x = {type = 'f32', file = 'x', role = 'inout'}\n"
           "v = {type = 'f32', file = 'v'}\n"
           "a = {type = 'f32', file = 'a'}";
  });
}

TEST_P(Mutation, OfAStencilWithAHalo) {
  mutate(stencil_with_halo, "'next', 'u', 'wind'", [this](Scene& scene) {
    write_data("u", scene.field(1.1F));
    write_data("wind", scene.field(0));
    return "next = {type = 'f32', file = 'u', role = 'inout'}\n"
           "u = {type = 'f32', file = 'u'}\n"
           "wind = {type = 'f32', file = 'wind'}";
  });
}

TEST_P(Mutation, OfAReduction) {
  const auto describe = [this](Scene& scene) {
    write_data("x", scene.field(0));
    write_data("y", scene.field(0));
    return "partial = {type = 'f32', count = '32 * GROUPS', role = 'output', combine = 'sum'}\n"
           "x = {type = 'f32', file = 'x'}\n"
           "y = {type = 'f32', file = 'y'}";
  };
  mutate(reduction, "'partial', 'x', 'y'", describe, true);
}

TEST_P(Mutation, OfAScatter) {
  mutate(scatter, "'field', 'cell', 'q'", [this](Scene& scene) {
    write_data("field", scene.field(1));
    write_data("q", scene.field(0));
    return "field = {type = 'f32', file = 'field', role = 'inout'}\n"
           "cell = {type = 'i32', count = 'n', range = [0, 'n // 4']}\n"
           "q = {type = 'f32', file = 'q'}";
  });
}

TEST_P(Mutation, OfAStructsFields) {
  struct Particle {
    float x;
    float v;
    float heat;
    int kicks;
  };
  try {
    mutate(struct_fields, "'all', 'force'", [this](Scene& scene) {
      const std::vector<float> x = scene.field(1);
      const std::vector<float> v = scene.field(0);
      std::vector<Particle> all(x.size());
      for (std::size_t i = 0; i < all.size(); ++i) all[i] = {x[i], v[i], 1e-6F * x[i], 0};
      write_data("all", all);
      write_data("force", scene.field(0));
      return "all = {type = 'Particle', file = 'all', role = 'inout'}\n"
             "force = {type = 'f32', file = 'force'}";
    });
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("libclang") == std::string_view::npos) throw;
    GTEST_SKIP() << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(Verify, Mutation, ::testing::Values("cpu", "opencl"), backend_of_test);

}  // namespace
}  // namespace warpfit::testing
