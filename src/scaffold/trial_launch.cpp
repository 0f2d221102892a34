// What a trial run does in its process. The cpu device shows every access. Any other device shows only what changed, so
// there the same questions take several launches.
#include <algorithm>
#include <map>

#include "data/buffer_data.hpp"
#include "scaffold/access_log.hpp"
#include "scaffold/trial_buffer.hpp"
#include "scaffold/trial_run.hpp"
#include "workload/arguments.hpp"
#include "workload/kernel_workload.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit::scaffold {
namespace {

// A margin that is only observed costs nothing but addresses. One that must be read back is kept in proportion.
constexpr std::int64_t observed_margin_bytes = std::int64_t{1} << 28;
constexpr std::int64_t least_margin_bytes = std::int64_t{1} << 18;
constexpr std::int64_t margin_per_byte = 4;
// Every device has this much beside a kernel's static arrays.
constexpr std::int64_t offered_shared_bytes = 48 << 10;

std::int64_t non_finite_cells(const TrialRun& run) {
  std::int64_t cells = 0;
  for (const auto& [name, touches] : run.buffers) cells += touches.non_finite;
  return cells;
}

class TrialLaunch {
 public:
  TrialLaunch(const TrialJob& job, Backend& backend)
      : options_(job.options),
        workload_(job.instance),
        launch_(workload_.spec().launches.front()),
        scope_(workload_.scope(workload_.defaults())),
        device_(backend.open(job.instance.device.index)) {
    if (auto* observable = dynamic_cast<ObservableDevice*>(device_.get())) {
      observable->observe(log_);
      is_observed_ = true;
    }
    stream_ = device_->create_stream();
    module_ = device_->load(job.binary);
    for_each_launch(workload_.spec().launches, scope_,
                    [this](std::size_t, const LaunchShape& shape, const NamedValues&) { shape_ = shape; });
    for (const BufferSpec& spec : workload_.spec().buffers) add_buffer(spec);
  }

  TrialRun run() {
    const Dimensions grid = options_.grid.value_or(shape_.grid);
    if (is_observed_) return run_observed(grid);
    if (options_.grid) return run_other_grid(grid);
    TrialRun run = run_unobserved(grid, {});
    compare_with_half_the_grid(run);
    find_stray_reads(run);
    return run;
  }

 private:
  void add_buffer(const BufferSpec& spec) {
    const BufferLayout layout = workload_.layout(spec, scope_);
    const ContentSource content = content_source(spec, spec.fill.value_or(RandomFill{}), layout.element, scope_);
    if (!spec.symbol.empty()) {
      buffers_.try_emplace(spec.name, module_->symbol(spec.symbol).pointer, layout, content);
      return;
    }
    const auto argument = std::ranges::find_if(launch_.args, [&](const ArgumentSpec& candidate) {
      return candidate.kind == ArgumentSpec::Kind::buffer && candidate.name == spec.name;
    });
    const std::int64_t elements_before = argument == launch_.args.end() ? 0 : evaluate_whole(argument->value, scope_);
    const auto element_bytes = static_cast<std::int64_t>(layout.element.size);
    const auto bytes = static_cast<std::int64_t>(layout.bytes());
    const std::int64_t margin = is_observed_ ? observed_margin_bytes : least_margin_bytes + margin_per_byte * bytes;
    buffers_.try_emplace(spec.name, *device_, layout, content, margin,
                         is_observed_ ? 0 : elements_before * element_bytes);
  }

  void launch(const Dimensions& grid) {
    const KnownTypes types = workload_.types_for(workload_.defaults());
    const auto view_of = [this](const std::string& name) {
      return BufferView{buffers_.at(name).start(), &buffers_.at(name).layout()};
    };
    const ArgumentScope scope{scope_, types, view_of, workload_.spec().language};
    for (const auto& [name, buffer] : buffers_) buffer.upload(*stream_);
    for (const VariableSpec& variable : workload_.spec().variables) {
      const PackedValue packed = pack_value(variable.value, types.variable(variable.name), scope,
                                            "the variable " + variable.name, types.why_unknown(variable.name));
      stream_->upload(module_->symbol(variable.name).pointer, packed.bytes.data(), packed.bytes.size());
      stream_->synchronize();
    }
    const std::string name = workload_.kernel_names(workload_.spec().launches, workload_.defaults()).front();
    Kernel& kernel = module_->kernel(name);
    const PackedArguments arguments(launch_, name, kernel.parameters(), scope);
    LaunchShape shape = shape_;
    shape.grid = grid;
    if (is_observed_) shape.shared_bytes = offered_shared_bytes;
    stream_->launch(kernel, shape, arguments.views());
    stream_->synchronize();
  }

  TrialRun run_observed(const Dimensions& grid) {
    log_.set_grid(grid);
    for (const auto& [name, buffer] : buffers_)
      log_.watch(name, buffer.start(), buffer.bytes(), buffer.margin(), buffer.cell_bytes());
    try {
      launch(grid);
    } catch (const DeviceError&) {
      if (!log_.is_full()) throw;
      return {.fault = std::string(too_much_work), .is_endless = true};
    }
    TrialRun run{.grid = grid};
    log_.report(options_, run);
    for (const auto& [name, buffer] : buffers_) buffer.count_changes(*stream_, run.buffers[name]);
    return run;
  }

  // The margins that `margins` leaves out are poisoned.
  TrialRun run_unobserved(const Dimensions& grid, std::map<std::string, MarginBytes> margins) {
    for (const auto& [name, buffer] : buffers_) buffer.fill_margins(*stream_, margins[name]);
    launch(grid);
    TrialRun run{.grid = grid, .useful_blocks = grid};
    for (const auto& [name, buffer] : buffers_) {
      BufferTouches& touches = run.buffers[name];
      buffer.count_changes(*stream_, touches);
      buffer.find_strays(*stream_, margins[name], touches);
      if (!options_.totals.contains(name)) run.reach += touches.written;
    }
    return run;
  }

  // Results that are computed from poison look like it, so they would not show in a margin of poison.
  std::map<std::string, MarginBytes> harmless_margins() const {
    constexpr std::uint8_t tiny_float = 0xA5;
    std::map<std::string, MarginBytes> margins;
    for (const BufferSpec& spec : workload_.spec().buffers)
      margins[spec.name] = spec.role == Role::input ? MarginBytes{0, 0} : MarginBytes{tiny_float, tiny_float};
    return margins;
  }

  TrialRun run_other_grid(const Dimensions& grid) {
    TrialRun run = run_unobserved(grid, harmless_margins());
    const auto fills_its_margin = [&run](const auto& entry) {
      const auto& [name, buffer] = entry;
      return run.buffers.at(name).written_end > buffer.bytes() + buffer.margin() / 2;
    };
    // Past a margin nothing is seen, so there the blocks would only seem to be idle.
    if (std::ranges::any_of(buffers_, fills_its_margin)) return run;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) run.useful_blocks[axis] = fewest_blocks(run, axis);
    return run;
  }

  // By bisection, and only along an axis where the grid is not the problem's own.
  std::int64_t fewest_blocks(const TrialRun& whole, std::size_t axis) {
    if (whole.grid[axis] == shape_.grid[axis]) return whole.grid[axis];
    const auto is_enough = [&](std::int64_t blocks) {
      Dimensions grid = whole.grid;
      grid[axis] = blocks;
      return run_unobserved(grid, harmless_margins()).reach >= whole.reach;
    };
    std::int64_t too_few = 0;
    std::int64_t enough = whole.grid[axis];
    // The likeliest answers are the problem's own grid, and all of this one.
    for (const std::int64_t blocks : {shape_.grid[axis], shape_.grid[axis] - 1, enough - 1}) {
      if (too_few < blocks && blocks < enough) (is_enough(blocks) ? enough : too_few) = blocks;
    }
    while (too_few + 1 < enough) {
      const std::int64_t middle = (too_few + enough) / 2;
      (is_enough(middle) ? enough : too_few) = middle;
    }
    return enough;
  }

  // Where every block has results of its own, the second half of the grid adds to those of the first and changes none.
  // The buffers must still hold the results of `run`.
  void compare_with_half_the_grid(TrialRun& run) {
    Dimensions half = run.grid;
    std::int64_t& most_blocks = *std::ranges::max_element(half);
    // A kernel that reads the grid's size shares out its work anew.
    if (most_blocks < 2 || options_.adapts_to_grid) return;
    most_blocks /= 2;
    std::map<std::string, Bytes> results;
    for (const auto& [name, buffer] : buffers_) results[name] = buffer.content(*stream_);
    const TrialRun first_half = run_unobserved(half, {});
    run.has_idle_half = run.reach > 0 && first_half.reach >= run.reach;
    for (const auto& [name, buffer] : buffers_) {
      if (options_.totals.contains(name)) continue;
      run.buffers[name].contested_by_blocks = buffer.changed_otherwise(*stream_, results[name]);
    }
  }

  // A margin is read if its poison alone makes results NaN. How far cannot be told, so it is taken to be far.
  void find_stray_reads(TrialRun& run) {
    if (non_finite_cells(run) == 0) return;
    std::map<std::string, MarginBytes> clean;
    for (const auto& [name, buffer] : buffers_) clean[name] = {0, 0};
    const std::int64_t unavoidable = non_finite_cells(run_unobserved(run.grid, clean));
    if (unavoidable >= non_finite_cells(run)) return;
    const auto is_read = [&](const std::string& name, MarginBytes bytes) {
      auto margins = clean;
      margins[name] = bytes;
      return non_finite_cells(run_unobserved(run.grid, margins)) > unavoidable;
    };
    for (const auto& [name, buffer] : buffers_) {
      BufferTouches& touches = run.buffers[name];
      if (is_read(name, {.after = 0})) touches.bytes_before = std::max(touches.bytes_before, buffer.bytes());
      if (is_read(name, {.before = 0})) touches.end = std::max(touches.end, 2 * buffer.bytes());
    }
  }

  const TrialOptions& options_;
  KernelWorkload workload_;
  const LaunchSpec& launch_;
  NamedValues scope_;
  LaunchShape shape_;
  AccessLog log_;
  bool is_observed_ = false;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Module> module_;
  std::map<std::string, TrialBuffer> buffers_;
};

}  // namespace

TrialRun run_trial_here(const TrialJob& job, Backend& backend) { return TrialLaunch(job, backend).run(); }

}  // namespace warpfit::scaffold
