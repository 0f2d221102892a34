#include "workload/kernel_fixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "data/buffer_data.hpp"
#include "verify/combined_result.hpp"
#include "verify/perturbation.hpp"
#include "workload/buffer_tolerance.hpp"
#include "workload/checked_layouts.hpp"
#include "workload/kernel_runner.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit {
namespace {

bool is_checked_result(const BufferSpec& spec) { return spec.role == Role::output || spec.role == Role::inout; }

std::size_t launches_in_a_run(const KernelWorkload& workload) {
  std::size_t count = 0;
  for_each_launch(
      workload.spec().launches, workload.scope(workload.defaults()),
      [&count](std::size_t /*index*/, const LaunchShape& /*shape*/, const NamedValues& /*scope*/) { ++count; });
  return std::max<std::size_t>(count, 1);
}

bool points_into(const ArgumentSpec& argument, const std::string& buffer) {
  if (argument.kind == ArgumentSpec::Kind::buffer) return argument.name == buffer;
  return std::ranges::any_of(argument.members, [&](const ArgumentSpec& member) { return points_into(member, buffer); });
}

bool is_passed(const std::vector<LaunchSpec>& launches, const std::string& buffer) {
  return std::ranges::any_of(launches, [&buffer](const LaunchSpec& launch) {
    return std::ranges::any_of(launch.args,
                               [&](const ArgumentSpec& argument) { return points_into(argument, buffer); });
  });
}

// A reference that lacks one of the variants' inputs knows its values some other way, as a closed form does. It is then
// right for the problem's own data alone.
const BufferSpec* input_that_reference_lacks(const KernelWorkload& workload) {
  for (const BufferSpec& spec : workload.spec().buffers) {
    const bool is_read = spec.role == Role::input && spec.perturb && is_passed(workload.spec().launches, spec.name);
    if (is_read && !is_passed(workload.reference_launches(), spec.name)) return &spec;
  }
  return nullptr;
}

// What the fixture knows of one set of data, beside what its shared buffers keep.
struct DataSetState {
  std::map<std::string, CombinedResult> combined;  // By the buffer's name.
  bool knows_spread = false;
};

class KernelFixture : public Fixture {
 public:
  KernelFixture(const KernelWorkload& workload, Device& device, Stream& stream, Module& reference)
      : workload_(workload),
        device_(device),
        stream_(stream),
        reference_(reference),
        scope_(workload.scope(workload.defaults())),
        layouts_(checked_layouts(workload)),
        tolerances_(applied_tolerances(workload.spec(), layouts_)),
        launches_(launches_in_a_run(workload)) {
    for (const BufferSpec& spec : workload.spec().buffers) {
      if (is_checked_result(spec)) results_.push_back(&spec);
      if (!is_for_each_variant(spec))
        shared_.emplace(spec.name,
                        buffers_.emplace_back(declared_buffer(device, spec, layouts_.at(spec.name), scope_)).get());
    }
    if (std::ranges::any_of(results_, [](const BufferSpec* spec) { return !spec->expected; }))
      expect_reference_results();
    for (const BufferSpec* spec : results_) {
      if (spec->expected) expect_file(*spec);
      require_values(*spec);
    }
  }

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    const bool is_default = config == workload_.defaults();
    return std::make_unique<KernelRunner>(
        workload_, workload_.spec().launches, config, device_, *modules.front(), buffers_,
        [this, is_default](const KernelRunner& runner, Stream& /*stream*/) { return judge(runner, is_default); });
  }

  std::vector<std::string> notices() const override {
    std::vector<std::string> notices;
    for (const BufferSpec* spec : results_) {
      if (is_for_each_variant(*spec)) continue;
      const Census census = shared_.at(spec->name)->expected_census();
      if (2 * census.unwritten <= census.numbers) continue;
      const std::size_t percent = std::min<std::size_t>(99, 100 * census.unwritten / census.numbers);
      notices.push_back(
          fmt::format("{}warning: the reference leaves {}% of '{}' unwritten, so only the rest is computed and timed. "
                      "Does its launch cover the whole problem?",
                      spec->place.prefix(), percent, spec->name));
    }
    return notices;
  }

  void find_overwritten_integers(const WatchedRun& run) override {
    for (const BufferSpec* spec : results_) {
      const BufferLayout& layout = layouts_.at(spec->name);
      const bool may_be_perturbed = spec->role == Role::inout && spec->perturb && !is_for_each_variant(*spec);
      if (may_be_perturbed && !holds_floats(layout) && !layout.unordered)
        perturb_if_overwritten(*shared_.at(spec->name), run);
    }
  }

  PerturbedCheck add_perturbed_data(const WatchedRun& run) override {
    if (const BufferSpec* lacked = input_that_reference_lacks(workload_))
      return {.why_impossible = fmt::format("the reference is not given '{}'", lacked->name)};
    bool any_changed = has_perturbed_integers_;
    for (const BufferSpec& spec : workload_.spec().buffers) {
      if (spec.perturb && !is_for_each_variant(spec)) any_changed |= shared_.at(spec.name)->perturb(stream_);
    }
    if (!any_changed) return {.why_impossible = "its data has no floats, and no integers that are only overwritten"};
    can_jitter_ = true;

    KernelRunner reference = reference_runner();
    const double perturbed_ms = expect_perturbed_results(reference, run);
    // This also shows that the perturbed run spoilt nothing, and that the reference agrees with any `expected` files.
    use(DataSet::own);
    const double own_ms = run_afresh(reference, run);
    if (const auto fault = reference.check(stream_))
      throw JobError("the reference does not give the expected results on the problem's own data: " + *fault);

    // An iteration may converge only slowly on such data, and variants would then be taken to hang.
    constexpr double most_slowdown = 4;
    constexpr double long_run_ms = 2000;
    if (perturbed_ms > long_run_ms && perturbed_ms > most_slowdown * own_ms)
      throw JobError(fmt::format("the reference takes {:.0f} times as long on it", perturbed_ms / own_ms));
    return {.passed = true};
  }

  void use(DataSet data) override {
    data_ = data;
    for (const auto& buffer : buffers_) buffer->use(data);
  }

 private:
  DataSetState& state() { return states_.at(static_cast<std::size_t>(data_)); }

  KernelRunner reference_runner() {
    return {workload_,
            workload_.reference_launches(),
            workload_.defaults(),
            device_,
            reference_,
            buffers_,
            [this](const KernelRunner& runner, Stream& /*stream*/) { return judge(runner, false); }};
  }

  Judging judging_of(const BufferSpec& spec) const {
    return {.integer_atol = tolerances_.at(spec.name).integer_atol,
            .updates = spec.role == Role::inout ? launches_ : 0,
            .on_perturbed_data = data_ == DataSet::perturbed};
  }

  void expect_combined(const BufferSpec& spec, std::span<const std::byte> partials) {
    state().combined.try_emplace(spec.name, spec.name, spec.combine, workload_.layout(spec, scope_).element, partials,
                                 tolerances_.at(spec.name).floats, judging_of(spec));
  }

  void expect_as_now(const BufferSpec& spec, const KernelRunner& reference) {
    if (spec.combine != Combine::none)
      return expect_combined(spec, reference.buffer(spec.name).read<std::byte>(stream_));
    shared_.at(spec.name)->expect_as_now(stream_, tolerances_.at(spec.name).floats, judging_of(spec));
  }

  void expect_file(const BufferSpec& spec) {
    const ElementLayout& element = layouts_.at(spec.name).element;
    if (spec.combine != Combine::none) return expect_combined(spec, expected_partials(spec, element, scope_));
    shared_.at(spec.name)->expect(content_source(spec, *spec.expected, element, scope_),
                                  tolerances_.at(spec.name).floats, judging_of(spec));
  }

  void expect_reference_results() {
    const std::string place = workload_.reference_launches().front().place.prefix();
    KernelRunner reference = reference_runner();
    reference.reset(stream_);
    reference.run(stream_);
    if (const auto fault = reference.check(stream_))
      throw JobError(fmt::format("{}the reference itself is wrong: {}", place, *fault));
    // An output that stays unwritten has a message of its own.
    const auto is_unchanged = [&](const BufferSpec* spec) {
      return reference.buffer(spec->name).is_unchanged(stream_);
    };
    if (std::ranges::all_of(results_, is_unchanged)) {
      throw JobError(place +
                     "the reference changes no buffer, so a variant that does nothing would pass. Give it data and "
                     "sizes that it acts on");
    }
    for (const BufferSpec* spec : results_) {
      if (!spec->expected) expect_as_now(*spec, reference);
    }
  }

  bool expects_values(const BufferSpec& spec) {
    if (spec.combine != Combine::none) return state().combined.at(spec.name).has_values();
    return shared_.at(spec.name)->expects_values(stream_);
  }

  void require_values(const BufferSpec& spec) {
    if (expects_values(spec)) return;
    throw JobError(
        fmt::format("{}the reference leaves all of '{}' unwritten or NaN, so nothing could be verified; a buffer "
                    "that is added to needs role = \"inout\" and a fill",
                    spec.place.prefix(), spec.name));
  }

  double run_afresh(KernelRunner& reference, const WatchedRun& run) {
    reference.reset(stream_);
    return run(reference);
  }

  // Runs the reference from two starts of the buffer. If it does not read them, the second is the perturbed one.
  void perturb_if_overwritten(CheckedBuffer& buffer, const WatchedRun& run) {
    KernelRunner reference = reference_runner();
    const auto run_from = [&](Bytes start) {
      reference.reset(stream_);
      buffer.write(stream_, start);
      reference.load_symbols(stream_);
      run(reference);
      reference.collect_symbols(stream_);
      if (reference.wrote_out_of_bounds(stream_)) throw JobError("the reference wrote out of bounds");
      return StartAndResult{std::move(start), buffer.read<std::byte>(stream_)};
    };
    buffer.reset(stream_);
    const StartAndResult own = run_from(buffer.read<std::byte>(stream_));
    const StartAndResult moved = run_from(with_integers_moved(buffer.layout(), own.start));
    if (!is_only_overwritten(buffer.layout(), own, moved)) return;
    // No other result may depend on it either.
    buffer.write(stream_, own.result);
    if (first_wrong_result(reference)) return;
    buffer.perturb_to(source_of_bytes(moved.start));
    has_perturbed_integers_ = true;
  }

  std::size_t finite_samples() const {
    std::size_t count = 0;
    for (const auto& buffer : buffers_) count += buffer->expected_census().finite;
    return count;
  }

  // Returns the time of a run. Throws JobError if the results are of no use.
  double expect_perturbed_results(KernelRunner& reference, const WatchedRun& run) {
    const std::size_t finite_on_own_data = finite_samples();
    use(DataSet::perturbed);
    run_afresh(reference, run);
    reference.collect_symbols(stream_);
    if (const auto overrun = first_overrun(reference)) throw JobError("the reference goes wrong on it: " + *overrun);
    // A kernel may write a buffer that looks like an input only because, at rest, it gets its own values back.
    const Judging in_place{.updates = launches_, .on_perturbed_data = true};
    for (const auto& buffer : buffers_) {
      if (buffer->role() == Role::input && !buffer->is_unchanged(stream_))
        buffer->expect_as_now(stream_, workload_.spec().tolerance, in_place);
    }
    for (const BufferSpec* spec : results_) expect_as_now(*spec, reference);
    const bool has_values =
        std::ranges::all_of(results_, [this](const BufferSpec* spec) { return expects_values(*spec); });
    if (!has_values || 2 * finite_samples() < finite_on_own_data)
      throw JobError("on it, the reference leaves most of a result unwritten, NaN or infinite");

    const double ms = run_afresh(reference, run);
    if (const auto fault = reference.check(stream_))
      throw JobError("the reference gives other results each time that it runs on it: " + *fault);
    return ms;
  }

  std::optional<std::string> first_overrun(const KernelRunner& runner) {
    for (const auto& buffer : runner.buffers()) {
      if (auto overrun = buffer->check_guards(stream_)) return overrun;
    }
    return std::nullopt;
  }

  std::optional<ResultFault> first_wrong_result(const KernelRunner& runner) {
    for (const auto& buffer : buffers_) {
      if (!buffer->is_result()) continue;
      if (auto fault = buffer->check_content(stream_)) return fault;
    }
    for (const auto& [name, result] : state().combined) {
      if (auto fault = result.check(runner.buffer(name).read<std::byte>(stream_))) return fault;
    }
    return std::nullopt;
  }

  std::optional<std::string> judge(const KernelRunner& runner, bool is_default) {
    if (auto overrun = first_overrun(runner)) return overrun;
    for (const auto& buffer : buffers_) {
      if (buffer->is_result()) continue;
      if (const auto change = buffer->check_content(stream_)) return change->message;
    }
    std::optional<ResultFault> fault = first_wrong_result(runner);
    if (fault && fault->may_be_rounding && can_jitter_ && !state().knows_spread) {
      measure_spread();
      fault = first_wrong_result(runner);
    }
    if (!fault) return std::nullopt;
    // In any other variant, another order is more likely a wrong index.
    const auto is_permuted = [this](const auto& buffer) { return buffer->is_permuted(stream_); };
    if (is_default && std::ranges::any_of(buffers_, is_permuted))
      fault->message +=
          " (the right elements in another order; if any order will do, give the buffer unordered = true)";
    return fault->message;
  }

  // Finds how far rounding alone can move each result: a branch may go the other way, or large terms may cancel. That
  // takes several runs of the reference, so it waits until a verdict depends on it. The buffers keep their results.
  void measure_spread() {
    // A result that hangs on a rounding error turns in about one draw of each pair.
    constexpr unsigned draws = 8;
    std::vector<std::pair<CheckedBuffer*, Bytes>> kept;
    for (const auto& buffer : buffers_) {
      if (buffer->is_result()) kept.emplace_back(buffer.get(), buffer->read<std::byte>(stream_));
    }
    KernelRunner reference = reference_runner();
    for (unsigned draw = 0; draw < draws; ++draw) add_jittered_run(reference, draw);
    state().knows_spread = true;
    reference.reset(stream_);
    for (const auto& [buffer, result] : kept) buffer->write(stream_, result);
  }

  void add_jittered_run(KernelRunner& reference, unsigned draw) {
    reference.reset(stream_);
    for (const auto& buffer : buffers_) buffer->jitter(stream_, draw);
    reference.load_symbols(stream_);
    reference.run(stream_);
    reference.collect_symbols(stream_);
    if (reference.wrote_out_of_bounds(stream_)) {
      throw DeviceError(DeviceError::Kind::fault,
                        "a result differs, and the reference wrote out of bounds while its rounding was measured");
    }
    for (const auto& buffer : buffers_) buffer->add_jittered_result(stream_, draw);
    for (auto& [name, result] : state().combined)
      result.add_jittered_result(reference.buffer(name).read<std::byte>(stream_));
  }

  const KernelWorkload& workload_;
  Device& device_;
  Stream& stream_;
  Module& reference_;
  NamedValues scope_;
  std::map<std::string, BufferLayout> layouts_;
  std::map<std::string, AppliedTolerance> tolerances_;
  std::size_t launches_;
  std::vector<const BufferSpec*> results_;
  Buffers buffers_;                               // Those that variants share, in the problem's order,
  std::map<std::string, CheckedBuffer*> shared_;  // and by name.
  DataSet data_ = DataSet::own;
  std::array<DataSetState, data_sets> states_;
  bool has_perturbed_integers_ = false;
  bool can_jitter_ = false;  // A reference that cannot take perturbed data may not survive a jitter either.
};

}  // namespace

std::unique_ptr<Fixture> make_kernel_fixture(const KernelWorkload& workload, Device& device, Stream& stream,
                                             Modules reference) {
  return std::make_unique<KernelFixture>(workload, device, stream, *reference.front());
}

}  // namespace warpfit
