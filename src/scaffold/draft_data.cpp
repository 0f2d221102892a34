#include "scaffold/draft_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "scaffold/parameter_option.hpp"

namespace warpfit::scaffold {
namespace {

using DataKind = KernelInput::Kind;

// A pointer into a buffer keeps the alignment that vector loads need if it is moved by a multiple of this.
constexpr double pointer_alignment_bytes = 256;

// Added to a count that could not be found. It covers any three extents at the sizes then chosen for a CPU.
constexpr double spare_elements = 0x1p18;

// A number as it is, and anything else in quotes.
std::string expression_value(const std::string& text) {
  return Value::parse(text).is_number() ? text : toml_text(text);
}

std::string largest_text(const std::vector<Polynomial>& candidates) {
  std::vector<std::string> texts;
  texts.reserve(candidates.size());
  for (const Polynomial& candidate : candidates) texts.push_back(candidate.text());
  return texts.size() == 1 ? texts.front() : "max(" + join(texts, ", ") + ")";
}

bool is_all_floating(const SourceType& type) {
  return std::ranges::all_of(leaves_of(type), [](const TypeLeaf& leaf) {
    return leaf.type->kind == SourceType::Kind::number && is_floating(leaf.type->element);
  });
}

class DataDrafter {
 public:
  DataDrafter(const ChosenKernel& chosen, const KernelInputs& inputs, const LaunchPlan& plan)
      : chosen_(chosen), inputs_(inputs), plan_(plan) {}

  DraftedData draft() {
    DraftedData data;
    const std::vector<const KernelInput*> buffers = inputs_.of_kind(DataKind::buffer);
    const auto is_result = [&](const KernelInput* buffer) { return role_of(*buffer) != "input"; };
    if (std::ranges::none_of(buffers, is_result)) trusts_reads_ = false;
    if (std::ranges::none_of(buffers, is_result)) {
      throw InputError(
          chosen_.kernel.place,
          fmt::format("the kernel {} takes no pointer to numbers that it may write, so it has no result to verify",
                      chosen_.kernel.name));
    }
    for (const KernelInput* buffer : buffers) {
      // A variable that the source initialises, and that the kernel only reads, keeps its value.
      if (buffer->has_initializer && !is_result(buffer)) continue;
      data.buffers.push_back(buffer_line(*buffer));
    }
    for (const KernelInput& variable : inputs_.variables) {
      if (variable.kind == DataKind::buffer && variable.binding.is_array) continue;
      const std::string value = value_text(variable, false);
      data.variables.push_back(
          {fmt::format("{} = {}", is_identifier(variable.symbol) ? variable.symbol : toml_text(variable.symbol), value),
           take_question()});
    }
    std::vector<std::string> arguments;
    arguments.reserve(inputs_.arguments.size());
    for (const KernelInput& argument : inputs_.arguments) arguments.push_back(value_text(argument, true));
    data.args = {"args = [" + join(arguments, ", ") + "]", take_question()};
    if (const std::string region(dynamic_shared_region); plan_.footprint().regions.contains(region)) {
      data.shared = {"shared = " + expression_value(shared_bytes(region)),
                     use_of(region).is_unsure ? "the bytes of dynamic shared memory" : ""};
    }
    return data;
  }

 private:
  const RegionUse& use_of(const std::string& region) const { return plan_.footprint().regions.at(region); }

  std::string role_of(const KernelInput& buffer) const {
    const RegionUse& use = use_of(buffer.name);
    const bool is_const =
        buffer.element().is_const || (buffer.type->kind == SourceType::Kind::pointer && buffer.type->inner().is_const);
    if (is_const || buffer.is_constant_memory || (trusts_reads_ && use.is_read && !use.is_written && !use.is_unsure))
      return "input";
    // A flag or a counter may never be written, and an output that stays poisoned is refused.
    const bool is_per_element = std::ranges::any_of(use.ends, [](const Polynomial& end) { return !end.constant(); });
    return use.is_write_only() && !use.is_unsure && is_per_element && buffer.symbol.empty() ? "output" : "inout";
  }

  // An untyped pointer is given floats, since random bytes would include NaNs.
  static SourceType element_of(const KernelInput& buffer) {
    return buffer.element().size == 0 ? number_type(ElementType::f32) : buffer.element();
  }

  // The elements that the kernel reaches before the pointer that it is given.
  Polynomial margin_of(const KernelInput& buffer) const {
    const auto size = static_cast<double>(element_of(buffer).size);
    std::vector<Polynomial> reaches;
    for (const Polynomial& start : use_of(buffer.name).starts) reaches.push_back(plan_.in_sizes(start * (-1 / size)));
    Polynomial margin;
    for (const Polynomial& reach : plan_.largest(reaches)) margin = margin + reach;
    if (!margin.constant()) return margin;
    const double unit = std::max(1.0, std::floor(pointer_alignment_bytes / size));
    return std::max(0.0, std::ceil(*margin.constant() / unit) * unit);
  }

  std::string count_of(const KernelInput& buffer) const {
    const auto size = static_cast<double>(element_of(buffer).size);
    if (buffer.binding.is_array) return std::to_string(buffer.type->size / element_of(buffer).size);
    const RegionUse& use = use_of(buffer.name);
    const Polynomial margin = margin_of(buffer);
    std::vector<Polynomial> counts = {margin + 1};
    for (const Polynomial& end : use.ends) counts.push_back(plan_.in_sizes(end * (1 / size)) + margin);
    if (use.is_unsure || use.ends.empty()) {
      // What is known of it may be only where the accesses start.
      for (Polynomial& count : counts)
        count = count + plan_.in_sizes(plan_.generous_count()) + (use.is_unsure ? spare_elements : 0);
    }
    return largest_text(plan_.largest(counts));
  }

  std::string fill_of(const KernelInput& buffer) const {
    const RegionUse& use = use_of(buffer.name);
    if (use.is_counter) return "fill = 0";
    if (const auto limit = plan_.index_limit(buffer.name)) {
      // Random indexes would make two threads write to one place, or a row end before it starts.
      if (use.indexes_writes || use.delimits_ranges) return "fill = " + toml_text("i % " + limit->text());
      return fmt::format("fill = \"random\", range = [0, {}]", toml_text(limit->text()));
    }
    const SourceType element = element_of(buffer);
    // Text and pixels use more of a byte than the usual fill does.
    if (element.kind == SourceType::Kind::number && element.size == 1 && !use.holds_indexes())
      return fmt::format("fill = \"random\", range = [0, {}]", element.element == ElementType::u8 ? 256 : 128);
    if (!plan_.footprint().needs_positive_data) return "fill = \"random\"";
    if (is_all_floating(element)) return "fill = \"random\", range = [1, 2]";
    std::vector<std::string> ranges;
    for (const SourceField& field : element.fields) {
      if (is_all_floating(field.type)) ranges.push_back(field.name + " = [1, 2]");
    }
    return ranges.empty() ? "fill = \"random\"" : "range = { " + join(ranges, ", ") + " }";
  }

  // A counter whose numbers also choose what to read hands out work, and each result still has a place of its own.
  bool is_unordered(const RegionUse& use) const {
    return std::ranges::any_of(use.appended_by,
                               [this](const std::string& name) { return !use_of(name).indexes_reads; });
  }

  DraftLine buffer_line(const KernelInput& buffer) const {
    const SourceType element = element_of(buffer);
    const bool is_number = element.kind == SourceType::Kind::number || element.kind == SourceType::Kind::boolean;
    const std::string role = role_of(buffer);
    std::string text = fmt::format("{} = {{ type = {}, count = {}", buffer.name,
                                   toml_text(is_number ? std::string(to_string(element.element)) : element.name),
                                   expression_value(count_of(buffer)));
    if (role != "input") text += ", role = " + toml_text(role);
    if (role != "output") text += ", " + (buffer.has_initializer ? "fill = 0" : fill_of(buffer));
    if (buffer.binding.is_array) text += ", symbol = " + toml_text(buffer.symbol);

    const RegionUse& use = use_of(buffer.name);
    std::vector<std::string> doubts;
    if (role != "input" && is_unordered(use)) {
      text += ", unordered = true";
      doubts.emplace_back("whether any order will do");
    }
    if (buffer.element().size == 0) doubts.emplace_back("its type");
    if (!buffer.binding.is_array && (use.is_unsure || use.ends.empty())) doubts.emplace_back("its count");
    if (use.holds_indexes() && !use.is_counter) doubts.emplace_back("real indexes, since they decide the speed");
    return {text + " }", join(doubts, " and ")};
  }

  std::string shared_bytes(const std::string& region) const {
    const RegionUse& use = use_of(region);
    std::vector<Polynomial> ends;
    for (const Polynomial& end : use.ends) ends.push_back(plan_.in_parameters(end));
    if (use.is_unsure || ends.empty()) {
      Polynomial bytes = 2 * static_cast<double>(std::max(use.widest_access, sizeof(double)));
      for (const PlannedAxis& axis : plan_.axes()) bytes = bytes * axis.block();
      ends.push_back(bytes);
    }
    return largest_text(plan_.largest(ends));
  }

  std::string number_text(const KernelInput& input, bool is_typed) {
    const bool is_integer = input.kind == DataKind::integer;
    std::string text = is_integer ? plan_.integer_value(input).text() : fmt::format("{:.9g}", plan_.other_value(input));
    const bool is_size = is_integer && !plan_.integer_value(input).constant();
    if (!is_size && input.host_value != Value::parse(text).as_double() && (is_integer || !input.host_value))
      guessed_.push_back(input.name);
    if (is_typed) return toml_text(fmt::format("{}({})", to_string(input.type->element), text));
    return expression_value(text);
  }

  std::string value_text(const KernelInput& input, bool is_typed) {
    if (input.kind == DataKind::integer || input.kind == DataKind::other_number) return number_text(input, is_typed);
    if (input.kind == DataKind::local_memory) return toml_text("local(" + shared_bytes(input.name) + ")");
    if (input.kind == DataKind::buffer) {
      const Polynomial margin = margin_of(input);
      return toml_text(margin == Polynomial(0) ? input.name : input.name + " + " + margin.text());
    }
    if (input.kind == DataKind::unsupported) {
      unsupported_.push_back(input.name);
      return input.type->kind == SourceType::Kind::pointer ? "\"null\"" : "[\"u8(0)\"]";
    }
    std::vector<std::string> members;
    for (const KernelInput& member : input.members) {
      const std::string value = value_text(member, false);
      if (member.field.empty()) {
        members.push_back(value);
      } else if (member.kind != DataKind::unsupported && value != "{}") {
        members.push_back(member.field + " = " + value);
      }
    }
    if (members.empty()) return "{}";
    return fmt::format(fmt::runtime(input.type->kind == SourceType::Kind::array ? "[{}]" : "{{ {} }}"),
                       join(members, ", "));
  }

  std::string take_question() {
    std::vector<std::string> parts;
    if (!guessed_.empty()) parts.push_back("the value of " + join(std::exchange(guessed_, {}), ", "));
    if (!unsupported_.empty()) {
      parts.push_back(join(std::exchange(unsupported_, {}), ", ") +
                      ", which init cannot make up; `warpfit capture` records real arguments");
    }
    return join(parts, "; ");
  }

  const ChosenKernel& chosen_;
  const KernelInputs& inputs_;
  const LaunchPlan& plan_;
  bool trusts_reads_ = true;  // A pointer that is not const, but was only seen to be read, is then an input.
  std::vector<std::string> guessed_;
  std::vector<std::string> unsupported_;
};

}  // namespace

DraftedData draft_data(const ChosenKernel& chosen, const KernelInputs& inputs, const LaunchPlan& plan) {
  return DataDrafter(chosen, inputs, plan).draft();
}

}  // namespace warpfit::scaffold
