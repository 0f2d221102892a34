// The search for a sketch with fewer flaws. It changes one choice at a time.
#include <algorithm>
#include <functional>

#include "scaffold/attempt.hpp"
#include "scaffold/block_shapes.hpp"

namespace warpfit::scaffold {
namespace {

// The limits count runs and builds, and not seconds, so that a draft is the same on every machine.
constexpr int most_alternative_runs = 40;
constexpr std::size_t most_builds = 6;
constexpr int most_endless_runs = 2;
constexpr std::size_t most_other_blocks = 12;
// A lighter flaw may be traded for a better run, but not for one whose threads have less to do.
constexpr double least_gain = 0.05;
constexpr double clear_gain = 5;
constexpr double least_work_kept = 0.7;
constexpr double fatal_weight = 20;

using Change = std::function<void(Sketch&)>;

double weight_of(const Attempt& attempt) {
  double weight = 0;
  for (const Flaw& flaw : attempt.flaws) weight += flaw.weight;
  return weight;
}

double cells_for_each_thread(const Attempt& attempt) {
  double cells = 0;
  for (const auto& [name, touches] : attempt.run.buffers) cells += static_cast<double>(touches.read + touches.written);
  for (std::size_t axis = 0; axis < axis_count; ++axis)
    cells /= static_cast<double>(attempt.run.grid[axis]) * attempt.sketch().axes[axis].threads;
  return cells;
}

bool is_better(const Attempt& other, const Attempt& best) {
  const double gain = weight_of(best) - weight_of(other);
  const bool lifts_doubt = !best.doubt().empty() && other.doubt().empty();
  if (gain >= clear_gain || (gain > 0 && lifts_doubt)) return true;
  return gain >= least_gain && cells_for_each_thread(other) >= least_work_kept * cells_for_each_thread(best);
}

void set_block(Sketch& sketch, const BlockShape& shape) {
  for (std::size_t axis = 0; axis < axis_count; ++axis) sketch.axes[axis].threads = shape[axis];
  sketch.is_block_given = false;
}

class AlternativeSearch {
 public:
  AlternativeSearch(Attempt first, TrialRunner& runner, bool only_fatal)
      : best_(std::move(first)), subject_(best_.sized.subject()), runner_(runner), only_fatal_(only_fatal) {}

  Attempt search() {
    // No launch or data mends a source that does not compile.
    if (!runner_.compile_error().empty()) try_settings();
    if (!runner_.compile_error().empty() && !best_.run.fault.empty()) return std::move(best_);
    if (best_.run.fault == too_much_work) try_less_work();
    if (best_.run.fault.find("WARPFIT_ALLOW_EARLY_EXIT") != std::string::npos) allow_early_exit();
    try_blocks();
    try_data();
    try_inner_offsets();
    for (const Quantity& quantity : std::vector(best_.sketch().quantities)) try_quantity(quantity);
    try_settings();
    return std::move(best_);
  }

 private:
  bool calls_for(Choice choice) const {
    if (runs_ >= most_alternative_runs || endless_runs_ >= most_endless_runs) return false;
    return std::ranges::any_of(best_.flaws, [&](const Flaw& flaw) {
      return flaw.remedies.contains(choice) && (!only_fatal_ || flaw.weight >= fatal_weight);
    });
  }

  // Each change starts from the sketch as it is now.
  void try_each(Choice choice, const std::vector<Change>& changes) {
    const Sketch start = best_.sketch();
    for (const Change& change : changes) {
      if (!calls_for(choice)) return;
      Sketch sketch = start;
      change(sketch);
      ++runs_;
      try {
        Attempt other = make_attempt(subject_, std::move(sketch), runner_);
        if (other.run.is_endless) ++endless_runs_;
        if (is_better(other, best_)) best_ = std::move(other);
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): with this choice a formula divides by zero.
      }
    }
  }

  // Threads that return before a barrier are allowed on a GPU. It may only be the first of several faults.
  void allow_early_exit() {
    Sketch sketch = best_.sketch();
    sketch.allows_early_exit = true;
    best_ = make_attempt(subject_, std::move(sketch), runner_);
  }

  void try_less_work() {
    // Where the mesh's sides are compiled in, a CPU can still run the first few rows of its blocks.
    const auto count_last_rows = [this](Sketch& sketch) {
      for (std::size_t axis = axis_count; axis-- > 0;) {
        const SketchAxis& planned = sketch.axes[axis];
        if (planned.basis == SketchAxis::Basis::unused) continue;
        if (const auto extent = planned.extent.constant()) sketch.invent_extent(axis, subject_.names, extent);
        return;
      }
    };
    const auto with_few_blocks = [](Sketch& sketch) { sketch.has_few_blocks = true; };
    try_each(Choice::integers, {best_.sized.size().empty() ? Change(count_last_rows) : Change(with_few_blocks)});
  }

  void try_blocks() {
    if (best_.sketch().is_block_given) return;
    const auto& [x, y, z] = best_.sketch().axes;
    std::vector<Change> changes;
    for (const BlockShape& shape : likely_blocks(subject_, best_.sketch())) {
      if (shape == BlockShape{x.threads, y.threads, z.threads} || changes.size() == most_other_blocks) continue;
      changes.emplace_back([shape](Sketch& sketch) { set_block(sketch, shape); });
    }
    try_each(Choice::block, changes);
  }

  template <class Field>
  void try_values(Field Sketch::* field, std::initializer_list<Field> values) {
    std::vector<Change> changes;
    for (const Field value : values) {
      if (best_.sketch().*field != value) changes.emplace_back([=](Sketch& sketch) { sketch.*field = value; });
    }
    try_each(Choice::data, changes);
  }

  void try_data() {
    bool guesses_floats = false;
    bool guesses_booleans = false;
    for (const KernelInput* input : subject_.inputs.of_kind(KernelInput::Kind::other_number)) {
      if (!input->host_value) (is_floating(input->type->element) ? guesses_floats : guesses_booleans) = true;
    }
    using Data = Sketch::FloatData;
    using Arguments = Sketch::FloatArguments;
    try_values(&Sketch::float_data, {Data::one_to_two, Data::zero_to_one, Data::around_zero});
    if (guesses_floats) try_values(&Sketch::float_arguments, {Arguments::large, Arguments::small, Arguments::ones});
    if (guesses_booleans) try_values(&Sketch::booleans, {false});
    try_values(&Sketch::has_small_integers, {true});
  }

  // A test such as `0 < plane && plane < planes - 1` passes only if both change.
  void try_inner_offsets() {
    const auto move_inside = [this](Sketch& sketch) {
      for (Quantity& quantity : sketch.quantities) {
        if (quantity.kind != Quantity::Kind::constant || quantity.known) continue;
        const bool has_use =
            subject_.uses.offsets.contains(quantity.name) || subject_.uses.extents.contains(quantity.name);
        if (!has_use) quantity.kind = Quantity::Kind::length;
        quantity.number = std::max(quantity.number, 1.0);
      }
    };
    const auto is_open = [](const Quantity& quantity) {
      return quantity.kind == Quantity::Kind::constant && !quantity.known;
    };
    if (std::ranges::count_if(best_.sketch().quantities, is_open) > 1) try_each(Choice::integers, {move_inside});
  }

  void try_quantity(const Quantity& quantity) {
    using Kind = Quantity::Kind;
    const Footprint& uses = subject_.uses;
    if (quantity.kind == Kind::formula || quantity.is_invented || uses.overlaps.contains(quantity.name)) return;
    const bool is_limit = uses.limits.contains(quantity.name) || uses.divisors.contains(quantity.name);
    const bool is_stride = uses.extents.contains(quantity.name) && (!is_limit || uses.offsets.contains(quantity.name));
    std::vector<Change> changes;
    const auto add = [&](Kind kind, double number) {
      const bool is_same = kind == quantity.kind && (kind != Kind::constant || number == quantity.number);
      const bool overrules_source = quantity.known && (kind == Kind::constant || !quantity.is_size());
      if (is_same || overrules_source) return;
      changes.emplace_back([&quantity, kind, number](Sketch& sketch) {
        sketch.find(quantity.name)->kind = kind;
        sketch.find(quantity.name)->number = number;
      });
    };
    if (is_stride || (uses.is_partial() && !is_limit && quantity.is_size())) {
      for (const double number : {1, 2}) add(Kind::constant, number);
      // Where the grid does not move along a row, one block spans it.
      const SketchAxis& across = best_.sketch().axes[0];
      if (across.basis == SketchAxis::Basis::unused) add(Kind::constant, across.threads);
      for (const Kind kind : {Kind::length, Kind::pitch, Kind::plane}) add(kind, 0);
      return try_each(Choice::strides, changes);
    }
    if (quantity.is_size() && !calls_for(Choice::settings)) return;
    if (!quantity.is_size()) add(Kind::length, 0);
    for (const double number : {2, 1, 0}) {
      if (!quantity.is_size() || changes.empty()) add(Kind::constant, number);
    }
    try_each(Choice::integers, changes);
  }

  // Each value takes a build.
  void try_settings() {
    for (const Setting& setting : subject_.chosen.settings) {
      const Value* value = best_.sketch().settings.find(setting.name);
      if (setting.origin != Setting::Origin::open || setting.is_asked || value == nullptr || !value->is_int()) continue;
      const std::int64_t now = value->as_int();
      for (const std::int64_t other :
           {now < setting.value.as_int() ? setting.value.as_int() : now / 2, std::int64_t{1}}) {
        if (runner_.builds() >= most_builds) return;
        try_each(Choice::settings, {[&](Sketch& sketch) {
                   sketch.settings.set(setting.name, other);
                   if (!sketch.is_block_given) set_block(sketch, likely_blocks(subject_, sketch).front());
                 }});
      }
    }
  }

  Attempt best_;
  const Subject& subject_;
  TrialRunner& runner_;
  bool only_fatal_;
  int runs_ = 0;
  int endless_runs_ = 0;
};

}  // namespace

Attempt with_fewer_flaws(Attempt attempt, TrialRunner& runner, bool only_fatal) {
  return AlternativeSearch(std::move(attempt), runner, only_fatal).search();
}

}  // namespace warpfit::scaffold
