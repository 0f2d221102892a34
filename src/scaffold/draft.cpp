#include "scaffold/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "scaffold/draft_data.hpp"
#include "scaffold/parameter_option.hpp"

namespace warpfit {
namespace scaffold {
namespace {

constexpr std::size_t most_drafted_source_bytes = std::size_t{4} << 20;

std::string toml_list(const std::vector<std::string>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const std::string& item : items) texts.push_back(Value::parse(item).is_int() ? item : toml_text(item));
  return "[" + join(texts, ", ") + "]";
}

void add_table(Draft& draft, const std::string& heading, const std::vector<DraftLine>& lines) {
  if (lines.empty()) return;
  draft.lines.insert(draft.lines.end(), {{""}, {heading}});
  draft.lines.insert(draft.lines.end(), lines.begin(), lines.end());
}

// A macro of the build that the draft sets itself is left out of the options.
Draft draft_heading(const DraftRequest& request, const std::vector<std::string>& own_macros) {
  const auto relative = [&](const std::filesystem::path& path) {
    return (std::filesystem::relative(path.parent_path(), request.folder) / path.filename())
        .lexically_normal()
        .string();
  };
  Draft draft;
  draft.lines = {{"# Drafted by `warpfit init`. Settle each marked guess before you trust a result."},
                 {"source = " + toml_text(relative(request.source.name))}};
  std::vector<std::string> folders;
  for (const std::string& folder : request.build.include_dirs) {
    if (std::filesystem::is_directory(folder)) folders.push_back(toml_text(relative(folder)));
  }
  if (!folders.empty()) draft.lines.push_back({"include_dirs = [" + join(folders, ", ") + "]"});
  std::vector<std::string> options;
  for (const std::string& option : request.build.options) {
    if (std::ranges::count(own_macros, defined_by(option)) > 0) continue;
    // In an option, a brace starts a parameter's name unless it is doubled.
    std::string& escaped = options.emplace_back();
    for (const char c : option) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  if (!options.empty()) draft.lines.push_back({"options = " + toml_list(options)});
  return draft;
}

// All that can be written without reading the source.
Draft outline_draft(const DraftRequest& request, const std::string& why) {
  std::vector<std::string> names;
  std::vector<DraftLine> parameters;
  for (const Parameter& parameter : request.parameters) {
    names.push_back(parameter.name);
    parameters.push_back({parameter_line(parameter)});
  }
  const auto block =
      std::ranges::find_if(names, [](const std::string& name) { return suggested_block_axis(name) == 0; });
  const std::string threads = block == names.end() ? "BLOCK" : *block;
  if (block == names.end())
    parameters.push_back(
        {"BLOCK = { values = [64, 128, 256, 512], default = 256 }", "the block sizes that the kernel allows"});
  Draft draft = draft_heading(request, names);
  draft.notices = {fmt::format("the source could not be read, so this draft is only an outline: {}", why)};
  add_table(draft, "[size]", {{"n = 1048576", "its value in production"}});
  add_table(draft, "[parameters]", parameters);
  add_table(draft, "[buffers]",
            {{R"(x = { type = "f32", count = "n", fill = "random" })", "a line for each pointer that the kernel reads"},
             {R"(y = { type = "f32", count = "n", role = "output" })", "a line for each pointer that it writes"}});
  const std::string kernel =
      request.kernel.empty() ? std::filesystem::path(request.source.name).stem().string() : request.kernel;
  add_table(draft, "[[launch]]",
            {{"kernel = " + toml_text(kernel), request.kernel.empty() ? "the kernel's name" : ""},
             {"grid = " + toml_list({fmt::format("ceil_div(n, {})", threads)}), "the blocks that cover the data"},
             {"block = " + toml_list({threads})},
             {R"-(args = ["y", "x", "i32(n)"])-", "the kernel's arguments, in order"}});
  return draft;
}

NamePool names_beside(const ChosenKernel& chosen) {
  NamePool names;
  for (const Setting& setting : chosen.settings) names.reserve(setting.name);
  return names;
}

class Drafter {
 public:
  Drafter(const DraftRequest& request, ChosenKernel chosen)
      : request_(request),
        chosen_(std::move(chosen)),
        site_(chosen_.source.survey, chosen_.kernel.name, chosen_.code().instance),
        names_(names_beside(chosen_)),
        inputs_(list_inputs(chosen_, site_, names_)),
        plan_(chosen_, inputs_, site_, names_),
        data_(draft_data(chosen_, inputs_, plan_)) {}

  Draft draft() {
    std::vector<std::string> own_macros;
    for (const Setting& setting : chosen_.settings) {
      if (setting.use != Setting::Use::fixed) own_macros.push_back(setting.name);
    }
    draft_ = draft_heading(request_, own_macros);
    add_constraints();
    add_sizes();
    add_parameters();
    add_defines();
    add_table(draft_, "[buffers]", data_.buffers);
    add_table(draft_, "[variables]", data_.variables);
    add_launch();
    add_reference();
    add_notices();
    return std::move(draft_);
  }

 private:
  void add_constraints() {
    Polynomial threads = 1;
    for (const PlannedAxis& axis : plan_.axes()) threads = threads * axis.block();
    std::vector<std::string> rules = {threads.text() + " <= device.max_threads"};
    const bool bound_is_fixed = std::ranges::none_of(
        chosen_.settings, [&](const Setting& setting) { return setting.in_kernel && threads.has(setting.name); });
    if (const std::int64_t most = chosen_.kernel.most_threads; most > 0 && bound_is_fixed)
      rules.push_back(fmt::format("{} <= {}", threads.text(), most));
    draft_.lines.push_back({"constraints = " + toml_list(rules)});
  }

  void add_sizes() {
    std::vector<DraftLine> lines;
    std::vector<DraftLine> cpu_lines;
    for (const PlannedSize& size : plan_.sizes()) {
      lines.push_back({fmt::format("{} = {:.0f}", size.name, size.value),
                       size.source_value == size.value ? "" : "its value in production"});
      if (size.cpu_value < size.value) cpu_lines.push_back({fmt::format("{} = {:.0f}", size.name, size.cpu_value)});
    }
    add_table(draft_, "[size]", lines);
    add_table(draft_, "[cpu_size]", cpu_lines);
  }

  void add_parameters() {
    std::vector<DraftLine> lines;
    std::vector<std::string> untuned;
    for (const Setting& setting : chosen_.settings) {
      if (setting.use == Setting::Use::parameter) {
        const bool is_guess =
            setting.origin != Setting::Origin::declared && setting.in_kernel && setting.values.size() > 1;
        lines.push_back(
            {parameter_line({setting.name, setting.values, setting.value}), is_guess ? "the values to try" : ""});
      } else if (setting.use == Setting::Use::fixed && setting.in_kernel && setting.value.is_int()) {
        untuned.push_back(setting.source_name);
      }
    }
    if (!plan_.fixed_block_reason().empty())
      lines.push_back({fmt::format("# The block has one size, because {}.", plan_.fixed_block_reason())});
    if (!untuned.empty())
      lines.push_back({fmt::format("# Not tuned: {}. If one leaves the results unchanged, declare it with --parameter.",
                                   join(untuned, ", "))});
    add_table(draft_, "[parameters]", lines);
  }

  void add_defines() {
    std::vector<DraftLine> lines;
    for (const Setting& setting : chosen_.settings) {
      if (setting.use == Setting::Use::size)
        lines.push_back({fmt::format("{} = {}", setting.source_name, toml_text(setting.name))});
      if (setting.use != Setting::Use::fixed || setting.origin != Setting::Origin::open || setting.template_position)
        continue;
      const std::string value =
          setting.value.is_string() ? toml_text("'" + setting.value.text() + "'") : setting.value.text();
      lines.push_back(
          {setting.name + " = " + value, "its value, since nothing defines it; -p takes it from your build"});
    }
    add_table(draft_, "[defines]", lines);
  }

  DraftLine kernel_line() const {
    std::vector<std::string> arguments = chosen_.template_arguments;
    std::vector<std::string> guessed = chosen_.guessed_template_arguments;
    for (const Setting& setting : chosen_.settings) {
      if (!setting.template_position || setting.use != Setting::Use::parameter) continue;
      arguments.at(*setting.template_position) = setting.name;
      std::erase(guessed, setting.source_name);
    }
    const std::string instance = chosen_.kernel.template_parameters.empty() ? "" : "<" + join(arguments, ", ") + ">";
    return {"kernel = " + toml_text(chosen_.kernel.name + instance),
            guessed.empty() ? "" : fmt::format("{}; init takes an instance with --kernel", join(guessed, ", "))};
  }

  std::vector<DraftLine> shape_lines(const std::array<PlannedAxis, axis_count>& axes) const {
    std::vector<std::string> grid;
    std::vector<std::string> block;
    bool is_guess = false;
    for (std::size_t i = 0; i < axis_count; ++i) {
      const PlannedAxis& axis = axes[i];
      const std::string step = plan_.in_parameters(axis.step).text();
      const std::string extent = plan_.in_parameters(axis.extent).text();
      grid.push_back(step == "1" ? extent : fmt::format("ceil_div({}, {})", extent, step));
      // Blocks that wait for each other must all be resident, and a kernel that reads the grid's size adapts to it.
      if (plan_.footprint().has_grid_barrier && plan_.footprint().axes[i].uses_grid_size)
        grid.back() = fmt::format("min({}, {})", grid.back(), i == 0 ? "device.units" : "1");
      block.push_back(axis.block().text());
      is_guess |= !axis.is_guarded && axis.extent != Polynomial(1) && !site_.grid(i);
    }
    for (auto* list : {&grid, &block}) {
      while (list->size() > 1 && list->back() == "1") list->pop_back();
    }
    return {{"grid = " + toml_list(grid), is_guess ? "the blocks that cover the data" : ""},
            {"block = " + toml_list(block)}};
  }

  void add_launch() {
    std::vector<DraftLine> lines = shape_lines(plan_.axes());
    lines.insert(lines.begin(), kernel_line());
    if (data_.shared) lines.push_back(*data_.shared);
    if (plan_.footprint().has_grid_barrier) lines.push_back({"cooperative = true"});
    lines.push_back(data_.args);
    add_table(draft_, "[[launch]]", lines);
  }

  // A kernel such as `scale_plain` beside `scale`, if it takes the same arguments and guards its own grid.
  std::optional<std::array<PlannedAxis, axis_count>> reference_axes(const SurveyedFunction& other) const {
    const auto& kernels = chosen_.source.declarations.kernels;
    const auto stem = without_reference_ending(other.instance);
    if (!stem || !chosen_.kernel.name.starts_with(*stem) || other.name == chosen_.kernel.name ||
        !kernels.contains(other.instance) ||
        !std::ranges::equal(kernels.at(other.instance).arguments, chosen_.signature().arguments, {},
                            &KernelArgument::type, &KernelArgument::type)) {
      return std::nullopt;
    }
    const Footprint footprint = plan_.trace(other);
    if (std::ranges::any_of(footprint.regions, [](const auto& entry) { return entry.second.is_shared; }))
      return std::nullopt;
    std::array<PlannedAxis, axis_count> axes = plan_.axes();
    for (std::size_t i = 0; i < axis_count; ++i) {
      const AxisUse& use = footprint.axes[i];
      if (use.uses_block_index != use.extent.has_value() || use.extent.value_or(1) != axes[i].extent ||
          use.uses_thread_index != (axes[i].block() != Polynomial(1)))
        return std::nullopt;
      axes[i].extent = use.extent.value_or(1);
      axes[i].step = use.step.value_or(1);
      axes[i].is_guarded = true;
    }
    return axes;
  }

  void add_reference() {
    for (const SurveyedFunction& other : chosen_.source.survey.functions) {
      const auto axes = reference_axes(other);
      if (!axes) continue;
      std::vector<DraftLine> lines = shape_lines(*axes);
      lines.insert(lines.begin(), {"kernel = " + toml_text(other.instance)});
      lines.push_back(data_.args);
      return add_table(draft_, "[[reference]]", lines);
    }
    draft_.lines.insert(
        draft_.lines.end(),
        {{""}, {"# With no [[reference]], each variant is verified against the default configuration."}});
  }

  void add_notices() {
    const Survey& survey = chosen_.source.survey;
    if (!survey.missing_headers.empty()) {
      draft_.notices.push_back(
          fmt::format("cannot find {}. Give the build folder with -p, or the header's folder with -I",
                      join(survey.missing_headers, ", ")));
    }
    if (const std::string& error =
            chosen_.kernel.first_error.empty() ? survey.first_device_error : chosen_.kernel.first_error;
        !error.empty()) {
      const char* advice = chosen_.guessed_template_arguments.empty() ? "check each count"
                                                                      : "give the template's arguments with --kernel";
      draft_.notices.push_back(fmt::format("libclang could not read all of the device code, so {}: {}", advice, error));
    }
    std::vector<std::string> others;
    for (const SurveyedKernel& kernel : survey.kernels) {
      if (kernel.name != chosen_.kernel.name && !without_reference_ending(kernel.name)) others.push_back(kernel.name);
    }
    if (request_.kernel.empty() && !others.empty()) {
      draft_.notices.push_back(
          fmt::format("this draft is for {}. --kernel chooses another: {}", chosen_.kernel.name, join(others, ", ")));
    }
  }

  const DraftRequest& request_;
  ChosenKernel chosen_;
  LaunchSite site_;
  NamePool names_;
  KernelInputs inputs_;
  LaunchPlan plan_;
  DraftedData data_;
  Draft draft_;
};

}  // namespace
}  // namespace scaffold

std::string Draft::text() const {
  std::string result;
  for (const DraftLine& line : lines) {
    result += line.text + (line.question.empty() ? "" : "  # FILL IN: " + line.question) + "\n";
  }
  return result;
}

Draft draft_problem(const DraftRequest& request) {
  if (request.source.text.size() > scaffold::most_drafted_source_bytes) {
    throw InputError({request.source.name},
                     fmt::format("it is over {} MiB", scaffold::most_drafted_source_bytes >> 20));
  }
  scaffold::ChosenKernel chosen = scaffold::choose_kernel(request);
  const std::string& unavailable = chosen.source.declarations.unavailable;
  return unavailable.empty() ? scaffold::Drafter(request, std::move(chosen)).draft()
                             : scaffold::outline_draft(request, unavailable);
}

}  // namespace warpfit
