// A self-contained C++17 header: plain constants, and a constexpr lookup() over every profile.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/embedded.hpp"
#include "core/text.hpp"
#include "exports/cxx.hpp"
#include "exports/header_table.hpp"
#include "exports/provenance.hpp"
#include "exports/writers.hpp"

namespace warpfit {

std::span<const EmbeddedFile> header_support_files();

namespace {

// Each can hold the values of those before it.
enum class Type : std::uint8_t { boolean, integer, wide_integer, real, string };

Type type_of(const Value& value) {
  if (value.is_int()) return std::in_range<int>(value.as_int()) ? Type::integer : Type::wide_integer;
  return value.is_bool() ? Type::boolean : value.is_float() ? Type::real : Type::string;
}

struct Member {
  std::string parameter;
  std::string name;
  Type type = Type::boolean;

  std::string declaration() const {
    constexpr std::array names = {"bool", "int", "long long", "double", "const char*"};
    return fmt::format("{} {}", names.at(static_cast<std::size_t>(type)), name);
  }

  std::string literal(const Configuration& config) const {
    const Value& value = config.at(parameter);
    if (type == Type::string) return cxx::string_literal(value.text());
    return cxx::literal(type == Type::boolean ? value : type == Type::real ? Value(value.as_double()) : value.as_int());
  }
};

// The test for the compiler's own macro, if it has one for this architecture.
std::string compiling_for(const std::string& arch) {
  const std::string number = arch.substr(std::min<std::size_t>(arch.size(), 3));
  if (arch.starts_with("sm_") && Value::parse(number).is_int() && is_identifier(arch)) {
    return fmt::format("defined(__CUDA_ARCH__) && __CUDA_ARCH__ == {}0", number);
  }
  return arch.starts_with("gfx") && is_identifier(arch) ? fmt::format("defined(__{}__)", arch) : "";
}

class ProblemSection {
 public:
  ProblemSection(const Export& what, const ExportedProblem& problem)
      : problem_(problem),
        record_(problem.lookup->record()),
        selection_(usable(problem, problem.selections.front())),
        selected_(in_declared_order(problem, selection_.answer.config)) {
    Scope sizes(cxx::name_rules());
    for (const std::string& size : record_.default_size.names()) arguments_.set(size, sizes.add(size));
    tables_ = header_tables(problem, arguments_);
    for (const std::string& constraint : tables_.untranslated_constraints) {
      what.notice(fmt::format(
          "{}: C++ cannot spell the constraint '{}', so the header's lookup() gives a profile only at its own size",
          problem.name(), constraint));
    }

    Scope names(cxx::name_rules());
    for (const auto& [parameter, value] : in_declared_order(problem, {})) {
      Member member{parameter, names.add(exported_name(problem, parameter)), type_of(value)};
      member.type = std::max(member.type, type_of(selected_.at(parameter)));
      for (const Configuration& config : tables_.configurations) {
        member.type = std::max(member.type, type_of(config.at(parameter)));
      }
      members_.push_back(std::move(member));
    }
  }

  std::string plain_values() const {
    std::string text = provenance("//", problem_, selection_);
    for (const Member& member : members_) {
      text += fmt::format("inline constexpr {} = {};\n", member.declaration(), member.literal(selected_));
    }
    return text;
  }

  std::string table() const { return configuration_type() + constraints() + data() + lookup() + compiled_arch(); }

 private:
  std::string configuration_type() const {
    std::string text = "struct Configuration {\n";
    for (const Member& member : members_) text += "  " + member.declaration() + ";\n";
    return text + "  Match match = Match::defaults;\n};\n";
  }

  // One of lookup()'s size arguments.
  struct SizeArgument {
    std::string name;
    std::string type;
    Value on_gpu;  // Its default.
    Value on_cpu;

    bool is_word() const { return on_gpu.is_string() || on_gpu.is_bool(); }
    // Where the default depends on the device, a value that no size has stands for an argument that was left out.
    std::string left_out() const {
      if (on_gpu == on_cpu) return cxx::literal(on_gpu);
      return on_gpu.is_string() ? R"("\001")" : "-4611686018427387904LL";
    }
  };

  std::vector<SizeArgument> size_arguments() const {
    const Size on_cpu = problem_.lookup->full_size({}, true);
    std::vector<SizeArgument> arguments;
    for (const auto& [size, value] : record_.default_size) {
      const Type type = type_of(value);
      const bool is_flag = type == Type::boolean && value == on_cpu.at(size);
      const char* spelt = type == Type::string ? "support::Word"
                          : type == Type::real ? "double"
                          : is_flag            ? "bool"
                                               : "long long";
      arguments.push_back({arguments_.at(size).as_string(), spelt, value, on_cpu.at(size)});
    }
    return arguments;
  }

  std::string constraints() const {
    std::string text = "\nstruct warpfit_Constraints {\n";
    for (const SizeArgument& size : size_arguments()) {
      if (!size.is_word()) text += fmt::format("  {} {};\n", size.type, size.name);
    }
    text += fmt::format(
        "\n  WARPFIT_TUNED_FUNCTION bool warpfit_hold(int warpfit_form, [[maybe_unused]] const double* {}) const {{\n",
        cxx::Condition::array);
    for (std::size_t form = 0; form < tables_.constraint_forms.size(); ++form) {
      text += fmt::format("    if (warpfit_form == {}) return {};\n", form, tables_.constraint_forms[form]);
    }
    return text + "    return warpfit_form < 0;\n  }\n};\n";
  }

  std::string data() const {
    std::vector<std::string> configurations;
    for (const Configuration& config : tables_.configurations) {
      std::vector<std::string> values;
      for (const Member& member : members_) values.push_back(member.literal(config));
      configurations.push_back("{" + join(values, ", ") + "}");
    }
    std::vector<std::string> rows;
    for (const HeaderTables::Row& row : tables_.rows)
      rows.push_back(comment("//", row.note) + "      " + row.initialiser);

    std::string members;
    std::string values;
    // Each ends with an unused element, because C++ has no empty arrays.
    const auto add = [&](const char* type, const char* name, const std::vector<std::string>& entries,
                         std::size_t each = 1) {
      members += fmt::format("  {} {}[{}];\n", type, name, (entries.size() * each) + 1);
      values += fmt::format("    {{  // {}\n", name);
      for (const std::string& entry : entries) values += "      " + entry + ",\n";
      values += "      {}},\n";
    };
    add("Configuration", "configurations", configurations);
    add("support::Candidate", "rows", rows);
    add("support::StoredDevice", "devices", tables_.devices);
    add("support::Target", "targets", tables_.targets);
    add("support::Group", "groups", tables_.groups);
    add("support::Spot", "spots", tables_.spots);
    add("double", "constants", tables_.constants);
    add("support::Extent", "extents", tables_.sizes, arguments_.size() + 1);
    return fmt::format(R"(
struct warpfit_Data {{
{}}};

WARPFIT_TUNED_FUNCTION warpfit_Data warpfit_make_data() {{
  return {{
{}  }};
}}

#ifndef WARPFIT_TUNED_DEVICE_CODE
constexpr warpfit_Data warpfit_data = warpfit_make_data();
#endif
)",
                       members, values);
  }

  std::string asked_extent(const SizeArgument& size) const {
    if (!size.is_word()) return fmt::format("support::number_extent(double({}))", size.name);
    std::string position;
    for (std::size_t i = 0; i < tables_.words.size(); ++i) {
      const std::string& word = tables_.words[i];
      if (size.on_gpu.is_string()) {
        position += fmt::format("{} == {} ? {}.0 : ", size.name, cxx::string_literal(word), i);
      } else if (word == "true" || word == "false") {
        position += fmt::format("{}{} ? {}.0 : ", word == "true" ? "" : "!", size.name, i);
      }
    }
    return fmt::format("{{support::Kind::word, {}-1.0, 0}}", position);
  }

  std::string lookup() const {
    std::string signature;
    std::string defaults;
    std::string extents;
    std::vector<std::string> numbers;
    for (const SizeArgument& size : size_arguments()) {
      signature += fmt::format(",\n    {} {} = {}", size.type, size.name, size.left_out());
      if (!(size.on_gpu == size.on_cpu)) {
        defaults += fmt::format(
            "  if ({0} == {1}) {0} = warpfit_data.targets[warpfit_named.target].is_cpu ? {2}({3}) : {2}({4});\n",
            size.name, size.left_out(), "decltype(" + size.name + ")", cxx::literal(size.on_cpu),
            cxx::literal(size.on_gpu));
      }
      extents += asked_extent(size) + ", ";
      if (!size.is_word()) numbers.push_back(size.name);
    }
    return fmt::format(R"(
// What `warpfit query` answers for a device or an architecture ("A100", "sm_90", "gfx90a", "cpu") at a size.
WARPFIT_TUNED_FUNCTION Configuration lookup(support::Word arch{}) {{
#ifdef WARPFIT_TUNED_DEVICE_CODE
  constexpr warpfit_Data warpfit_data = warpfit_make_data();
#endif
  const support::Tables warpfit_tables{{warpfit_data.devices, {}, warpfit_data.targets, warpfit_data.groups,
      warpfit_data.rows, warpfit_data.spots, warpfit_data.constants, warpfit_data.extents, {}}};
  const support::Named warpfit_named = support::find_target(warpfit_tables, arch);
{}  const support::Extent warpfit_asked[] = {{{}{{}}}};
  const support::Choice warpfit_choice =
      support::best_row(warpfit_tables, warpfit_named, warpfit_asked, warpfit_Constraints{{{}}});
  Configuration warpfit_chosen = warpfit_data.configurations[warpfit_choice.configuration];
  warpfit_chosen.match = warpfit_choice.match;
  return warpfit_chosen;
}}
)",
                       signature, tables_.devices.size(), arguments_.size(), defaults, extents, join(numbers, ", "));
  }

  std::string compiled_arch() const {
    std::set<std::string> archs;
    for (const DeviceIdentity& device : problem_.lookup->devices()) archs.insert(device.arch);
    const auto definition = [](const std::string& arch) {
      return fmt::format("[[maybe_unused]] constexpr const char* compiled_arch = {};\n", cxx::string_literal(arch));
    };
    std::string text =
        "\n// For lookup(): in device code, the architecture being compiled for, if it is stored. Host code is "
        "compiled\n"
        "// once for all architectures, so there it is the one that the plain values are for.\n#";
    for (const std::string& arch : archs) {
      if (const std::string test = compiling_for(arch); !test.empty())
        text += "if " + test + "\n" + definition(arch) + "#el";
    }
    text += "if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)\n" + definition("");
    const DeviceIdentity& device = selection_.device;
    return text + "#else\n" + definition(device.arch.empty() ? device.name : device.arch) + "#endif\n";
  }

  const ExportedProblem& problem_;
  const ProblemRecord& record_;
  const Selection& selection_;
  Configuration selected_;
  NamedValues arguments_;
  HeaderTables tables_;
  std::vector<Member> members_;
};

std::string support_text() {
  const auto text_of = [](std::string_view name) {
    return std::string(std::ranges::find_if(header_support_files(), [&](const EmbeddedFile& file) {
                         return file.name.ends_with(name);
                       })->text);
  };
  constexpr std::string_view marker = "/*device_names.inc*/\n";
  std::string text = text_of("header_lookup.inc");
  return text.replace(text.find(marker), marker.size(), text_of("device_names.inc"));
}

}  // namespace

std::string write_header(const Export& what) {
  Scope problems(cxx::name_rules());
  std::string values;
  std::string tables;
  for (const ExportedProblem& problem : what.problems) {
    const ProblemSection section(what, problem);
    const std::string name = problems.add(problem.name());
    values += cxx::in_tuned_namespace(name, section.plain_values());
    tables += cxx::in_tuned_namespace(name, section.table());
  }
  // The plain values go first, where a reader looks.
  return fmt::format("{}#pragma once\n{}\n{}{}", banner("//"), values, support_text(), tables);
}

}  // namespace warpfit
