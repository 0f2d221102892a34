#include "scaffold/sketch_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "core/text.hpp"
#include "problem_file/guesses.hpp"
#include "problem_file/problem_writer.hpp"

namespace warpfit::scaffold {
namespace {

using DataKind = KernelInput::Kind;

// A pointer into a buffer keeps the alignment that vector loads need if it is moved by a multiple of this.
constexpr std::size_t pointer_alignment_bytes = 256;
// Added to a count that could not be found. It covers any three extents at the sizes then chosen for a CPU.
constexpr double spare_elements = 0x1p18;
constexpr std::int64_t most_flag_cells = 4;
// After this many, the guessed floats start again from the lowest.
constexpr int rising_floats = 16;

Expression number_expression(double number) { return Expression(fmt::format("{:.9g}", number)); }

RandomFill random_between(double low, const Expression& high) { return {number_expression(low), high}; }

// An untyped pointer is given floats, since random bytes would include NaNs.
SourceType element_of(const KernelInput& buffer) {
  return buffer.element().size == 0 ? number_type(ElementType::f32) : buffer.element();
}

bool is_floating_leaf(const TypeLeaf& leaf) {
  return leaf.type->kind == SourceType::Kind::number && is_floating(leaf.type->element);
}

bool is_integer_leaf(const TypeLeaf& leaf) {
  return leaf.type->kind == SourceType::Kind::number && !is_floating(leaf.type->element);
}

Polynomial threads_of_block() {
  return Polynomial::named(block_symbol(0)) * Polynomial::named(block_symbol(1)) * Polynomial::named(block_symbol(2));
}

class ProblemMaker {
 public:
  ProblemMaker(const SizedSketch& sized, const TrialRun* run)
      : sized_(sized), sketch_(sized.sketch()), subject_(sized.subject()), run_(run) {}

  Problem make() {
    const DraftRequest& request = subject_.request;
    problem_.location = request.location;
    problem_.name = std::filesystem::path(request.location).stem();
    kernel_.language = subject_.chosen.language;
    kernel_.source = request.source;
    kernel_.folder = std::filesystem::path(request.location).parent_path();
    for (const std::string& folder : request.build.include_dirs) {
      if (std::filesystem::is_directory(folder)) kernel_.include_dirs.push_back(folder);
    }
    add_sizes();
    add_defines();
    for (const std::string& option : request.build.options) {
      const bool is_replaced = std::ranges::count(kernel_.defines, defined_by(option), &NamedExpression::name) > 0;
      if (!is_replaced) kernel_.options.push_back(with_braces_doubled(option));
    }
    add_buffers();
    add_variables();
    add_launch();
    problem_.body = std::move(kernel_);
    return std::move(problem_);
  }

 private:
  const RegionUse& use_of(const std::string& region) const { return sized_.footprint().regions.at(region); }

  void add_sizes() {
    problem_.size = sized_.size();
    for (const auto& [name, value] : sized_.size()) {
      if (sized_.cpu_size().at(name) < value) problem_.cpu_size.set(name, sized_.cpu_size().at(name));
      if (sketch_.find(name)->known != value.as_double())
        mark_guess(problem_, "size." + name, "its value in production");
    }
  }

  void add_defines() {
    for (const Quantity& quantity : sketch_.quantities) {
      if (quantity.macro.empty()) continue;
      kernel_.defines.push_back({quantity.macro, Expression(sized_.text(Polynomial::named(quantity.name)))});
    }
    for (const auto& [name, value] : sketch_.settings) {
      const Setting& setting = *subject_.chosen.setting(name);
      if (setting.origin != Setting::Origin::open || setting.template_position) continue;
      kernel_.defines.push_back({name, Expression(value.is_string() ? "'" + value.text() + "'" : value.text())});
      if (!setting.is_asked)
        mark_guess(problem_, "defines." + name, "its value, since nothing defines it; -p takes it from your build");
    }
    if (sketch_.allows_early_exit) kernel_.defines.push_back({"WARPFIT_ALLOW_EARLY_EXIT", Expression("1")});
  }

  Role role_of(const KernelInput& buffer) const {
    const RegionUse& use = use_of(buffer.name);
    if (buffer.is_const()) return Role::input;
    if (run_ == nullptr) return use.is_written || use.is_unsure || !use.is_read ? Role::inout : Role::input;
    const BufferTouches& touches = run_->buffers.at(buffer.name);
    const bool has_other_result =
        std::ranges::any_of(run_->buffers, [](const auto& entry) { return entry.second.changed > most_flag_cells; });
    if (has_other_result && buffer.symbol.empty() && is_error_flag(use, touches, run_->sees_reads))
      return Role::scratch;
    // Other data may take a path that this run did not.
    if (touches.written == 0) return use.is_written && !(use.is_unsure && touches.read > 0) ? Role::inout : Role::input;
    const bool needs_fill = run_->sees_reads ? touches.reads_initial_values : use.is_read || use.is_unsure;
    const bool is_added_to =
        use.is_atomic || (use.is_unsure && touches.contested_by_blocks + touches.contested_by_threads > 0);
    return needs_fill || is_added_to || !buffer.symbol.empty() ? Role::inout : Role::output;
  }

  std::string largest_text(const std::vector<Polynomial>& candidates) const {
    std::vector<std::string> texts;
    for (const Polynomial& candidate : sized_.largest(candidates)) texts.push_back(sized_.text(candidate));
    return texts.size() == 1 ? texts.front() : "max(" + join(texts, ", ") + ")";
  }

  // In elements.
  Polynomial margin_of(const KernelInput& buffer) const {
    return extent_of(sized_, buffer.name).margin * (1 / static_cast<double>(element_of(buffer).size));
  }

  Expression count_of(const KernelInput& buffer) const {
    const std::size_t size = element_of(buffer).size;
    if (buffer.binding.is_array) return Expression(std::to_string(buffer.type->size / size));
    std::vector<Polynomial> counts;
    for (const Polynomial& end : extent_of(sized_, buffer.name).ends)
      counts.push_back(end * (1 / static_cast<double>(size)) + margin_of(buffer));
    const auto is_positive = [&](const Polynomial& count) { return sized_.value(count, sized_.cpu_size()) > 0; };
    if (std::ranges::none_of(counts, is_positive)) counts.emplace_back(1);
    return Expression(largest_text(counts));
  }

  RandomFill float_fill() const {
    if (sketch_.float_data == Sketch::FloatData::around_zero) return {};
    const double low = sketch_.float_data == Sketch::FloatData::one_to_two ? 1 : 0;
    return random_between(low, number_expression(low + 1));
  }

  // Where starts and ends are in two buffers, the later one is a range ahead.
  Expression range_starts(const KernelInput& buffer, const Polynomial& last) const {
    Polynomial range = Polynomial::named("i");
    for (const KernelInput* earlier : subject_.inputs.of_kind(DataKind::buffer)) {
      if (earlier == &buffer) break;
      if (subject_.uses.regions.at(earlier->name).delimits_ranges) range = Polynomial::named("i") + 1;
    }
    return Expression(fmt::format("min({}, {})", (range * usual_range_length).text(), last.text()));
  }

  Fill integer_fill(const KernelInput& buffer) const {
    const RegionUse& use = subject_.uses.regions.at(buffer.name);
    const Polynomial limit = sized_.integer_limit(buffer.name);
    // Random indexes would make two threads write to one place, or a row end before it starts.
    if (!limit.constant() && use.delimits_ranges) return range_starts(buffer, limit - 1);
    if (!limit.constant() && use.indexes_writes) return Expression("i % " + limit.text());
    if (limit != Polynomial(usual_integer_limit)) return random_between(0, Expression(limit.text()));
    // Text and pixels use more of a byte than the usual fill does.
    const SourceType element = element_of(buffer);
    if (element.size != 1 || use.holds_indexes()) return RandomFill{};
    return random_between(0, number_expression(element.element == ElementType::u8 ? 256 : 128));
  }

  // Nothing for a struct with both floats and integers.
  std::optional<Fill> fill_for(const SourceType& type, const KernelInput& buffer) const {
    const std::vector<TypeLeaf> leaves = leaves_of(type);
    if (std::ranges::all_of(leaves, is_floating_leaf)) return float_fill();
    if (std::ranges::all_of(leaves, is_integer_leaf)) return integer_fill(buffer);
    return std::nullopt;
  }

  void add_fills(const KernelInput& buffer, BufferSpec& spec) const {
    if (use_of(buffer.name).is_counter || buffer.has_initializer || spec.role == Role::scratch) {
      spec.fill = Expression("0");
      return;
    }
    const SourceType element = element_of(buffer);
    const std::optional<Fill> whole = fill_for(element, buffer);
    spec.fill = whole.value_or(RandomFill{});
    if (whole) return;
    for (const SourceField& field : element.fields) {
      const std::optional<Fill> fill = fill_for(field.type, buffer);
      const auto* random = fill ? std::get_if<RandomFill>(&*fill) : nullptr;
      if (random != nullptr && random->high) spec.field_fills.push_back({field.name, *fill});
    }
  }

  void mark_buffer(const KernelInput& buffer, Role role) {
    const RegionUse& use = subject_.uses.regions.at(buffer.name);
    const auto ask = [&](const std::string& question) { mark_guess(problem_, "buffers." + buffer.name, question); };
    if (role == Role::scratch) return ask("it is not compared, since any thread may be the last to write it");
    if (buffer.element().size == 0) ask("its type");
    if (!buffer.binding.is_array && extent_of(sized_, buffer.name).is_guess) ask("its count");
    if (use.is_counter || role == Role::output) return;
    if (use.holds_indexes()) {
      ask("real indexes, since they decide the speed");
    } else if (use.holds_flags) {
      ask("real flags, since they decide which path the threads take");
    }
  }

  void add_buffers() {
    for (const KernelInput* buffer : subject_.inputs.of_kind(DataKind::buffer)) {
      const Role role = role_of(*buffer);
      // A variable that the source initialises, and that the kernel only reads, keeps its value.
      if (buffer->has_initializer && !use_of(buffer->name).is_written) continue;
      const SourceType element = element_of(*buffer);
      const bool is_number = element.kind == SourceType::Kind::number || element.kind == SourceType::Kind::boolean;
      BufferSpec spec{.name = buffer->name,
                      .type = is_number ? std::string(to_string(element.element)) : element.name,
                      .count = count_of(*buffer),
                      .role = role,
                      .symbol = buffer->binding.is_array ? buffer->symbol : ""};
      if (role != Role::output) add_fills(*buffer, spec);
      kernel_.buffers.push_back(std::move(spec));
      mark_buffer(*buffer, role);
    }
  }

  double guessed_number(const KernelInput& input) {
    if (!input.type->enumerators.empty()) return static_cast<double>(input.type->enumerators.front().value);
    if (!is_floating(input.type->element)) return sketch_.booleans ? 1 : 0;
    const double position = guessed_floats_++ % rising_floats;
    switch (sketch_.float_arguments) {
      case Sketch::FloatArguments::moderate:
        return 0.5 + position / 4;
      case Sketch::FloatArguments::large:
        return 8 + position;
      case Sketch::FloatArguments::small:
        return (1 + position) / 100;
      case Sketch::FloatArguments::ones:
        break;
    }
    return 1;
  }

  Expression number_of(const KernelInput& input) {
    if (input.kind == DataKind::other_number) {
      if (!input.host_value) guessed_.push_back(input.name);
      return number_expression(input.host_value ? *input.host_value : guessed_number(input));
    }
    const Quantity& quantity = *sketch_.find(input.name);
    const bool is_guessed_number = quantity.kind == Quantity::Kind::constant && quantity.known != quantity.number;
    const bool is_guess = is_guessed_number || quantity.packed_stride;
    if (is_guess && std::ranges::count(guessed_, input.name) == 0) guessed_.push_back(input.name);
    return Expression(sized_.text(Polynomial::named(input.name)));
  }

  ArgumentSpec value_of(const KernelInput& input, bool is_typed) {
    using Kind = ArgumentSpec::Kind;
    switch (input.kind) {
      case DataKind::integer:
      case DataKind::other_number:
        if (!is_typed) return {.kind = Kind::untyped, .value = number_of(input)};
        return {.kind = Kind::scalar, .name = std::string(to_string(input.type->element)), .value = number_of(input)};
      case DataKind::buffer:
        return {.name = input.name, .value = Expression(sized_.text(margin_of(input)))};
      case DataKind::local_memory:
        if (extent_of(sized_, input.name).is_guess) guessed_.push_back(input.name);
        return {.kind = Kind::local,
                .name = "local",
                .value = Expression(largest_text(extent_of(sized_, input.name).ends))};
      case DataKind::unsupported:
        unsupported_.push_back(input.name);
        return {.kind = input.type->kind == SourceType::Kind::pointer ? Kind::null : Kind::structure};
      case DataKind::structure:
        break;
    }
    ArgumentSpec structure{.kind = Kind::structure};
    for (const KernelInput& member : input.members) {
      ArgumentSpec value = value_of(member, false);
      value.field = member.field;
      const bool is_all_zeros = value.kind == Kind::null || (value.kind == Kind::structure && value.members.empty());
      if (member.field.empty() || !is_all_zeros) structure.members.push_back(std::move(value));
    }
    return structure;
  }

  void mark_values(const std::string& entry) {
    if (!guessed_.empty()) mark_guess(problem_, entry, "the value of " + join(std::exchange(guessed_, {}), ", "));
    if (unsupported_.empty()) return;
    mark_guess(problem_, entry, join(std::exchange(unsupported_, {}), ", ") + ", which init cannot make up");
  }

  void add_variables() {
    for (const KernelInput& variable : subject_.inputs.variables) {
      if (variable.kind == DataKind::buffer && variable.binding.is_array) continue;
      kernel_.variables.push_back({.name = variable.symbol, .value = value_of(variable, false)});
      mark_values("variables." + variable.symbol);
    }
  }

  void add_launch() {
    const ChosenKernel& chosen = subject_.chosen;
    LaunchSpec launch{.kernel = chosen.instance_with(sketch_.settings),
                      .cooperative = sized_.footprint().has_grid_barrier};
    if (!chosen.guessed_template_arguments.empty()) {
      mark_guess(problem_, "launch.kernel",
                 join(chosen.guessed_template_arguments, ", ") + "; init takes an instance with --kernel");
    }
    const auto is_single = [&](std::size_t axis) {
      return sketch_.axes[axis].threads == 1 && sketch_.axes[axis].basis == SketchAxis::Basis::unused;
    };
    const std::size_t axes = !is_single(2) ? 3 : !is_single(1) ? 2 : 1;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      launch.grid.emplace_back(sized_.grid_text(axis));
      launch.block.push_back(number_expression(sketch_.axes[axis].threads));
    }
    if (std::ranges::count(sketch_.axes, SketchAxis::Basis::assumed, &SketchAxis::basis) > 0)
      mark_guess(problem_, "launch.grid", "the blocks that cover the data, since no guard in the kernel says");

    const std::string shared(dynamic_shared_region);
    if (sized_.footprint().regions.contains(shared) || sketch_.fitted_ends.contains(shared)) {
      const RegionExtent extent = extent_of(sized_, shared);
      launch.shared = Expression(largest_text(extent.ends));
      if (extent.is_guess) mark_guess(problem_, "launch.shared", "the bytes of dynamic shared memory");
    }
    for (const KernelInput& argument : subject_.inputs.arguments) launch.args.push_back(value_of(argument, true));
    mark_values("launch.args");
    kernel_.launches.push_back(std::move(launch));
  }

  const SizedSketch& sized_;
  const Sketch& sketch_;
  const Subject& subject_;
  const TrialRun* run_;
  Problem problem_;
  KernelSpec kernel_;
  int guessed_floats_ = 0;
  std::vector<std::string> guessed_;
  std::vector<std::string> unsupported_;
};

Polynomial margin_before(const SizedSketch& sized, const std::string& region, const RegionUse& use) {
  std::vector<Polynomial> reaches;
  for (const Polynomial& start : use.starts) reaches.push_back(start * -1);
  if (const auto& fitted = sized.sketch().fitted_margins; fitted.contains(region)) reaches = {fitted.at(region).bytes};
  Polynomial margin;
  for (const Polynomial& reach : sized.largest(reaches)) margin = margin + reach;
  const double bytes = sized.value(margin, sized.cpu_size());
  if (bytes <= 0) return 0;
  if (bytes != sized.value(margin, sized.size())) return margin;
  const auto unit = static_cast<double>(std::lcm(pointer_alignment_bytes, std::max<std::size_t>(use.element_bytes, 1)));
  return std::ceil(bytes / unit) * unit;
}

}  // namespace

Problem problem_of(const SizedSketch& sized, const TrialRun* run) { return ProblemMaker(sized, run).make(); }

RegionExtent extent_of(const SizedSketch& sized, const std::string& region) {
  const auto& regions = sized.footprint().regions;
  const RegionUse use = regions.contains(region) ? regions.at(region) : RegionUse{.is_shared = true};
  RegionExtent extent{.ends = use.ends, .margin = use.is_shared ? 0 : margin_before(sized, region, use)};
  if (const auto fitted = sized.sketch().fitted_ends.find(region); fitted != sized.sketch().fitted_ends.end()) {
    if (use.is_shared || fitted->second.is_exact) extent.ends.clear();
    extent.ends.push_back(fitted->second.bytes);
    extent.is_guess = !fitted->second.is_exact;
    return extent;
  }
  // Shared memory that this block does not use may be what a larger one adds up its warps in.
  const bool is_unused = !use.is_read && !use.is_written && !sized.footprint().is_partial();
  if (is_unused && !use.is_shared) return {.ends = {1}};
  extent.is_guess = use.is_unsure || use.ends.empty();
  if (!extent.is_guess) return extent;

  // Twice what the threads would need with an element each, beyond where the accesses are known to start.
  const auto element = static_cast<double>(std::max({use.element_bytes, use.widest_access, sizeof(float)}));
  Polynomial generous = threads_of_block() * (2 * element);
  if (use.is_shared) {
    extent.ends.push_back(generous);
    return extent;
  }
  for (std::size_t axis = 0; axis < axis_count; ++axis) generous = generous * Polynomial::named(grid_symbol(axis));
  if (extent.ends.empty()) extent.ends.emplace_back(0);
  for (Polynomial& end : extent.ends) end = end + generous + spare_elements * element;
  return extent;
}

bool is_error_flag(const RegionUse& use, const BufferTouches& touches, bool sees_reads) {
  const bool is_fixed_place = !use.ends.empty() && std::ranges::all_of(use.ends, [](const Polynomial& end) {
    return end.constant().has_value();
  });
  if (!use.is_written || use.is_read || use.is_unsure || !is_fixed_place || touches.written > most_flag_cells)
    return false;
  const bool has_one_writer =
      sees_reads && touches.written > 0 && touches.contested_by_blocks + touches.contested_by_threads == 0;
  return !has_one_writer;
}

std::set<std::string> totals_of(const SizedSketch& sized) {
  std::set<std::string> totals;
  for (const auto& [name, use] : sized.footprint().regions) {
    const bool is_appended_to = use.is_written && !use.appended_by.empty();
    if (use.is_atomic || use.has_result_per_block() || is_appended_to) totals.insert(name);
  }
  return totals;
}

}  // namespace warpfit::scaffold
