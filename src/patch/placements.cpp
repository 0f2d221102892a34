#include "patch/placements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/defaults.hpp"
#include "core/text.hpp"
#include "offers/kernel_view.hpp"
#include "source/placeholders.hpp"
#include "workload/instance.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit::patch {
namespace {

using PlacementKind = Placement::Kind;

DeclarationRequest whole_source() { return {.used_variables = true, .other_users = true}; }

bool has_define(const Program& program, const std::string& name) {
  return std::ranges::count(program.defines, name, &std::pair<std::string, std::string>::first) > 0;
}

// Whether the parameter reaches the compiler through another macro or an option, which only the build can give.
bool steers_the_build(const KernelSpec& kernel, const std::string& name) {
  const auto follows_it = [&name](const NamedExpression& define) {
    return std::ranges::count(define.expression.names(), name) > 0;
  };
  return std::ranges::any_of(kernel.defines, follows_it) ||
         std::ranges::count(placeholders_in(join(kernel.options, " ")), name) > 0;
}

bool is_template_argument(const KernelSpec& kernel, const std::string& name) {
  return std::ranges::any_of(kernel.launches,
                             [&name](const LaunchSpec& launch) { return mentions(launch.kernel, name); });
}

void keep_first(std::string& obstacle, const std::string& another) {
  if (obstacle.empty()) obstacle = another;
}

}  // namespace

Placements::Placements(const Instance& instance)
    : instance_(instance),
      kernel_(std::get<KernelSpec>(instance.problem.body)),
      programs_(instance),
      program_(programs_.unedited_program(kernel_.launches, instance.defaults)),
      own_files_(kernel_, program_),
      declarations_(programs_.read(program_, whole_source())) {
  const std::string other_block = other_block_in_source();
  const std::string other_default = other_default_at_another_size();
  for (const Parameter& parameter : instance.problem.space.parameters) {
    Placement& placement = placements_[parameter.name] = place(parameter);
    keep_first(placement.obstacle, other_block);
    keep_first(placement.obstacle, other_default);
  }
}

// A patch is verified with the problem's default launch, so that must be the one that the program makes.
std::string Placements::other_block_in_source() const {
  const std::vector<std::string> kernels = programs_.kernel_names(kernel_.launches, instance_.defaults);
  std::string obstacle;
  const auto compare = [&](std::size_t index, const LaunchShape& shape, const NamedValues& /*scope*/) {
    const auto definition = declarations_->definitions.find(kernels[index]);
    if (definition == declarations_->definitions.end()) return;
    for (const KernelMention& mention : definition->second.mentions) {
      if (!mention.block_threads || mention.block_threads == shape.threads()) continue;
      obstacle = fmt::format("{} launches blocks of {} threads, and the problem's default has {}",
                             own_files_.describe(mention.place), *mention.block_threads, shape.threads());
    }
  };
  for_each_launch(kernel_.launches, constants_of(instance_).with(instance_.defaults), compare);
  return obstacle;
}

// A patch would meet the program's own launch at that size, and the winner was verified there with this size's.
std::string Placements::other_default_at_another_size() const {
  const Problem& problem = instance_.problem;
  std::vector<Size> sizes = kernel_.other_sizes;
  sizes.push_back(problem.size);
  for (const Size& size : sizes) {
    const NamedValues constants = constants_of(instance_).with(problem.size).with(size);
    const std::optional<Configuration> own = default_for(problem.space, problem.defaults, constants);
    if (!own || *own == instance_.defaults) continue;
    return fmt::format("at {} the program runs {}, and a patch was not verified with that", size.text(),
                       own->text(" "));
  }
  return "";
}

bool Placements::has_block_that_follows_size() const {
  const auto is_size = [this](const std::string& name) { return instance_.size.find(name) != nullptr; };
  const auto follows_size = [&is_size](const Expression& side) { return std::ranges::any_of(side.names(), is_size); };
  return std::ranges::any_of(kernel_.launches, [&follows_size](const LaunchSpec& launch) {
    return std::ranges::any_of(launch.block, follows_size);
  });
}

Placement Placements::place(const Parameter& parameter) const {
  if (!parameter.fixes.empty()) {
    return {.kind = PlacementKind::constant_arguments,
            .obstacle = "it is right only for these arguments, which `warpfit run -- PROGRAM` checks at each launch"};
  }
  const bool is_macro = parameter.overrides || has_define(program_, parameter.name);
  const bool in_template = is_template_argument(kernel_, parameter.name);
  if (steers_the_build(kernel_, parameter.name)) return {.obstacle = "it changes the build's options"};
  if (!is_macro && !in_template && !parameter.launch_bounds) return {.obstacle = "it belongs to the launch"};

  if (kernel_.language == Language::ptx)
    return {.kind = PlacementKind::constant, .obstacle = "the kernel was captured as PTX"};
  for (const std::string& kernel : program_.kernels) {
    if (declarations_->definitions.contains(kernel)) continue;
    const auto error = declarations_->errors.find(kernel);
    const std::string& why = error != declarations_->errors.end() ? error->second : declarations_->unavailable;
    return {.kind = PlacementKind::constant, .obstacle = fmt::format("the source cannot be read ({})", why)};
  }
  if (parameter.launch_bounds) return place_launch_bounds();
  if (!in_template) return place_constant(parameter);

  Placement placement = place_template_argument(parameter);
  const auto uses_it_by_name = [&](const auto& entry) {
    return std::ranges::count(entry.second.used_names, parameter.name, &UsedName::name) > 0;
  };
  if (is_macro && std::ranges::any_of(declarations_->definitions, uses_it_by_name))
    keep_first(placement.obstacle, "it is both a template argument and a macro");
  return placement;
}

std::string Placements::obstacle_at(const std::optional<SourceSpan>& span) const {
  if (!span) return "a macro writes that part of the source";
  const std::optional<SourceSpan> own = own_files_.locate(*span);
  if (!own) return "the program holds that part of its source, and no file was found with it";
  return path_below_working_folder(own->file) ? "" : own->file + " is outside the current folder";
}

std::string Placements::obstacle_to(const ConstantDefinition& constant, const Declarations& declarations) const {
  if (std::string obstacle = obstacle_at(constant.span); !obstacle.empty()) return obstacle;
  for (const std::string& user : constant.other_users) {
    const auto is_that = [&user](const std::string& kernel) {
      const std::string name(trim(kernel.substr(0, kernel.find('<'))));
      return user == name || user.ends_with("::" + name);
    };
    if (std::ranges::none_of(program_.kernels, is_that))
      return fmt::format("{} uses it too, and was not verified with it", user);
  }
  for (const auto& [kernel, definition] : declarations.definitions) {
    if (definition.has_other_instances) return fmt::format("the program has other instances than {}", kernel);
  }
  const bool is_in_header = constant.span && !is_same_file(constant.span->file, program_.source.name);
  if (!is_in_header && !constant.is_guarded) return "";
  const std::optional<std::string> other = own_files_.other_file_naming(constant.name);
  return other ? fmt::format("{} names it too", *other) : "";
}

Placement Placements::place_constant(const Parameter& parameter) const {
  Placement placement{.kind = PlacementKind::constant};
  if (kernel_.capture && !parameter.overrides &&
      std::ranges::count(kernel_.capture->build_macros, parameter.name) > 0) {
    placement.obstacle = "the program's build gives it, with -D";
    return placement;
  }
  // A definition under #ifndef is reached only without the parameter's own macro.
  Program as_built = program_;
  std::erase_if(as_built.defines, [&parameter](const auto& define) { return define.first == parameter.name; });
  const auto declarations = programs_.read(as_built, whole_source());
  for (const auto& [kernel, definition] : declarations->definitions) {
    for (const ConstantDefinition* constant : definition.definitions_of(parameter.name)) {
      placement.constants.push_back(*constant);
      placement.where = own_files_.describe(constant->place);
      if (constant->value) placement.written = *constant->value;
      keep_first(placement.obstacle, obstacle_to(*constant, *declarations));
    }
  }
  if (placement.constants.empty())
    placement.obstacle = "the source has no definition of it, so the build must give it, with -D";
  return placement;
}

Placement Placements::place_template_argument(const Parameter& parameter) const {
  Placement placement{.kind = PlacementKind::template_argument};
  const std::vector<std::string> kernels = programs_.kernel_names(kernel_.launches, instance_.defaults);
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const std::vector<std::string> arguments = template_arguments_in(kernel_.launches[index].kernel);
    const std::vector<KernelMention>& launches = declarations_->definitions.at(kernels[index]).mentions;
    for (std::size_t position = 0; position < arguments.size(); ++position) {
      if (!mentions(arguments[position], parameter.name)) continue;
      if (arguments[position] != parameter.name)
        keep_first(placement.obstacle, "it is only a part of a template argument");
      if (launches.empty())
        keep_first(placement.obstacle, fmt::format("the source does not launch {}", kernels[index]));
      for (const KernelMention& launch : launches) {
        placement.where = own_files_.describe(launch.place);
        if (position >= launch.template_arguments.size()) {
          keep_first(placement.obstacle, "the launch does not write that template argument out");
          continue;
        }
        placement.template_arguments.push_back(launch.template_arguments[position]);
        keep_first(placement.obstacle, obstacle_at(launch.template_arguments[position]));
      }
    }
  }
  return placement;
}

// Bounds make a launch with a larger block fail, so no launch may be unknown.
Placement Placements::place_launch_bounds() const {
  Placement placement{.kind = PlacementKind::launch_bounds};
  for (const auto& [kernel, definition] : declarations_->definitions) {
    placement.where = own_files_.describe(definition.place);
    keep_first(placement.obstacle, obstacle_at(definition.bounds));
    if (definition.has_other_instances)
      keep_first(placement.obstacle, fmt::format("the program has other instances than {}", kernel));
    const auto has_unknown_block = [](const KernelMention& mention) { return !mention.block_threads; };
    if (definition.mentions.size() > 1 && std::ranges::any_of(definition.mentions, has_unknown_block))
      keep_first(placement.obstacle, "the kernel is launched in several places, perhaps with larger blocks");
  }
  if (has_block_that_follows_size())
    keep_first(placement.obstacle, "its block follows the size, and may outgrow the bounds");
  return placement;
}

Configuration Placements::present() const {
  Configuration config = instance_.defaults;
  for (const auto& [name, placement] : placements_) {
    if (placement.written && !(*placement.written == config.at(name))) config.set(name, *placement.written);
  }
  return config;
}

std::vector<SourceEdit> Placements::edits_for(const Configuration& config) const {
  const Configuration now = present();
  std::vector<SourceEdit> edits;
  for (const auto& [name, placement] : placements_) {
    const Value& value = config.at(name);
    if (value == now.at(name)) continue;
    for (const ConstantDefinition& constant : placement.constants) edits.push_back(override_edit(constant, value));
    for (const SourceSpan& span : placement.template_arguments) edits.push_back(span.replaced_by(value.text()));
    if (placement.kind != PlacementKind::launch_bounds) continue;
    for (const SourceEdit& edit : programs_.program(kernel_.launches, config).edits) {
      const auto is_its_place = [&edit](const auto& entry) {
        return entry.second.bounds == SourceSpan{edit.file, edit.offset, edit.length};
      };
      if (std::ranges::any_of(declarations_->definitions, is_its_place)) edits.push_back(edit);
    }
  }
  for (SourceEdit& edit : edits) {
    const std::optional<SourceSpan> own = own_files_.locate({edit.file, edit.offset, edit.length});
    if (!own) throw JobError(edit.file + " changed while the patch was being made");
    edit = own->replaced_by(edit.text);
  }
  return edits;
}

std::vector<std::string> Placements::launch_places() const {
  std::vector<std::string> places;
  for (const auto& [kernel, definition] : declarations_->definitions) {
    for (const KernelMention& mention : definition.mentions) places.push_back(own_files_.describe(mention.place));
  }
  return places;
}

}  // namespace warpfit::patch
