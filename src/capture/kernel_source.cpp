#include "capture/kernel_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "capture/kernel_name.hpp"
#include "capture/protocol.hpp"
#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "frontend/compile_commands.hpp"
#include "frontend/survey.hpp"
#include "source/includes.hpp"
#include "source/source_lines.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// OpenCL's build options are one string, in which quotes keep a path or a value together.
std::vector<std::string> option_words(const std::string& options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : options) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (quoted || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

// "(64)", "64u" and "(unsigned int)64" are all the number 64.
Value parameter_value(std::string_view text) {
  const std::string whole(trim(text));
  std::string digits = whole.starts_with('(') && whole.ends_with(')') ? whole.substr(1, whole.size() - 2)
                                                                      : whole.substr(whole.find(')') + 1);
  digits.erase(digits.find_last_not_of("uUlL") + 1);
  const Value number = Value::parse(digits);
  return number.is_int() ? number : Value::parse(whole);
}

// Lets the macro be given from outside, and leaves the file as it was otherwise.
std::string with_overridable_macro(const std::string& text, const std::string& name) {
  std::string result;
  std::size_t copied = 0;
  bool follows_guard = false;
  for (const SourceLine& line : source_lines(text)) {
    if (line.code.empty()) continue;
    const bool is_guarded = std::exchange(follows_guard, line.directive() == "ifndef" && line.macro() == name);
    if (is_guarded || line.directive() != "define" || line.macro() != name) continue;
    const auto start = static_cast<std::size_t>(line.text.data() - text.data());
    result += fmt::format("{}#ifndef {}\n{}\n#endif", text.substr(copied, start - copied), name, line.text);
    copied = start + line.text.size();
  }
  return result + text.substr(copied);
}

// Whether the name sizes shared memory, bounds the launch, or simply says that it is the block's size.
bool states_block_size(const std::string& name, const std::vector<SourceFile>& files) {
  for (const char* hint : {"block", "thread", "wg", "group", "local"}) {
    const std::string lower = lower_case(name);
    if (lower.find(hint) != std::string::npos && lower.find("per_thread") == std::string::npos) return true;
  }
  for (const SourceFile& file : files) {
    for (const SourceLine& line : source_lines(file.text)) {
      for (const char* hint : {"__shared__", "__local", "local", "__launch_bounds__", "reqd_work_group_size"}) {
        if (mentions(line.code, hint) && mentions(line.code, name)) return true;
      }
    }
  }
  return false;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

class SourceReader {
 public:
  SourceReader(const LaunchFacts& facts, const LaunchFolder& spool, const SourceOptions& options)
      : facts_(facts), spool_(spool), options_(options), name_(split_kernel_name(source_name(facts.kernel))) {}

  KernelSource read() {
    source_.name = name_.plain;
    if (!is_identifier(source_.name)) throw InputError(fmt::format("a problem cannot be named '{}'", source_.name));
    find_code();
    find_options();
    collect_files();
    read_signature();
    for (const Parameter& parameter : options_.parameters) add_parameter(parameter);
    source_.kernel = name_.qualified;
    if (!name_.template_arguments.empty()) source_.kernel += "<" + join(name_.template_arguments, ", ") + ">";
    if (is_opencl()) keep_launch_indices();
    if (source_.mentions("__managed__")) {
      source_.files.front().text.insert(0,
                                        "// A problem can only set the variables that live on the device.\n#undef "
                                        "__managed__\n#define __managed__ __device__\n");
    }
    return std::move(source_);
  }

 private:
  bool is_opencl() const { return facts_.api == "opencl"; }
  VendorHeaders vendor() const { return facts_.api == "hip" ? VendorHeaders::hip : VendorHeaders::cuda; }

  void find_code() {
    program_.language = is_opencl() ? Language::opencl : Language::cuda;
    program_.kernels = {source_name(facts_.kernel)};
    if (is_opencl()) {
      // Drivers look for headers in the program's working folder.
      program_.source = {fs::path(facts_.folder) / (name_.plain + ".cl"),
                         read_text(spool_.file(source_file), most_source_bytes)};
      for (std::size_t i = 0; i < facts_.headers.size(); ++i) {
        program_.headers.push_back(
            {facts_.headers[i], read_text(spool_.file(fmt::format("header-{}", i)), most_source_bytes)});
      }
      if (!program_.source.text.empty()) return;
    }
    if (options_.file.empty()) {
      throw InputError(fmt::format("{}, so --source must name the file that defines {}",
                                   is_opencl() ? "the program loads a binary" : "the program holds no source",
                                   name_.qualified));
    }
    program_.source = {fs::absolute(options_.file).lexically_normal(), read_text(options_.file, most_source_bytes)};
  }

  void find_options() {
    std::vector<std::string> words = option_words(facts_.options);
    if (!options_.build.empty() && !options_.file.empty()) {
      const BuildFlags flags = read_build_flags(options_.build, program_.source.name);
      if (!flags.notice.empty()) source_.notices.push_back(flags.notice);
      program_.include_dirs = flags.include_dirs;
      words.insert(words.end(), flags.options.begin(), flags.options.end());
    }
    for (const std::string& define : options_.defines) words.push_back("-D" + define);
    for (const std::string& folder : options_.include_dirs) program_.include_dirs.push_back(fs::absolute(folder));

    const CompilerOptions parsed = CompilerOptions::parse(words, facts_.folder);
    program_.include_dirs.insert(program_.include_dirs.end(), parsed.include_dirs.begin(), parsed.include_dirs.end());
    for (const std::string& word : words) {
      const bool is_macro = word.starts_with("-D") || word.starts_with("-U");
      if (is_opencl() ? word.starts_with("-cl-") || word == "-w" : !is_macro) source_.options.push_back(word);
    }
    // Macros go to [defines], where a size can change them, unless an expression's string could not hold them.
    for (const CompilerOptions::Macro& macro : parsed.macros) {
      std::erase_if(source_.defines, [&macro](const auto& define) { return define.first == macro.name; });
      if (macro.value && is_identifier(macro.name) && macro.value->find_first_of("'\"\\") == std::string::npos) {
        source_.defines.emplace_back(macro.name, *macro.value);
      } else {
        source_.options.push_back(macro.option());
      }
    }
    program_.options = source_.options;
    program_.defines = source_.defines;
  }

  // The copies keep their places below the folder that holds them all, so every #include still finds its file.
  void collect_files() {
    std::vector<SourceFile> files = {program_.source};
    const auto add = [&files](const fs::path& path, const std::string& text) {
      const std::string name = path.lexically_normal();
      if (std::ranges::count(files, name, &SourceFile::name) == 0) files.push_back({name, text});
    };
    fs::path root = fs::path(program_.source.name).parent_path();
    for (const SourceFile& header : program_.headers) add(root / header.name, header.text);
    for (const ReachableHeader& header : reachable_headers(program_)) add(header.file.name, header.file.text);
    for (const SourceFile& file : files) {
      while (!is_inside(file.name, root) && root.has_relative_path()) root = root.parent_path();
    }
    std::vector<fs::path> folders;
    for (const fs::path folder : program_.include_dirs) {
      const fs::path plain = (folder / "").lexically_normal().parent_path();
      const auto holds = [&plain](const SourceFile& file) { return is_inside(file.name, plain); };
      if (std::none_of(files.begin() + 1, files.end(), holds) || std::ranges::count(folders, plain) > 0) continue;
      folders.push_back(plain);
      if (is_inside(root, plain)) root = plain;
    }
    for (const fs::path& folder : folders) source_.include_dirs.push_back(folder.lexically_relative(root));

    Hasher hasher;
    hasher.add(program_.kernels.front());
    for (const SourceFile& file : files) {
      const std::string name = fs::path(file.name).lexically_relative(root);
      // An option such as -include names its file by the whole path.
      for (std::string& option : source_.options) {
        if (option.ends_with(file.name))
          option.replace(option.find(file.name), file.name.size(), source_.folder() + "/" + name);
      }
      source_.files.push_back({name, file.text});
      hasher.add(name).add(file.text);
    }
    // The extension is what tells a problem's language.
    if (!is_opencl() && !source_.files.front().name.ends_with(".cu") && !source_.files.front().name.ends_with(".hip")) {
      source_.files.front().name += facts_.api == "hip" ? ".hip" : ".cu";
    }
    for (const std::string& option : source_.options) hasher.add(option);
    for (const auto& define : source_.defines) hasher.add(define.first);
    if (is_opencl()) hasher.add(facts_.offset == Dimensions{0, 0, 0} ? "no offset" : "offset");
    source_.hash = hasher.hex();
  }

  void read_signature() {
    const std::string& kernel = program_.kernels.front();
    const auto declarations = read_declarations(program_, {.used_variables = !is_opencl(), .vendor = vendor()});
    if (!declarations->unavailable.empty()) {
      throw JobError(fmt::format("the arguments of {} cannot be read: {}", kernel, declarations->unavailable));
    }
    const auto found = declarations->kernels.find(kernel);
    if (found == declarations->kernels.end()) {
      const auto error = declarations->errors.find(kernel);
      throw InputError({is_opencl() ? "" : options_.file},
                       fmt::format("the kernel {} cannot be read from the source: {}{}", kernel,
                                   error != declarations->errors.end() ? error->second : "it is not there",
                                   is_opencl() ? "" : "\nIts macros and include folders come from -p, -D and -I"));
    }
    source_.signature = found->second;
    if (!options_.parameters.empty()) survey_ = survey_source(program_, vendor()).survey;
  }

  std::vector<std::string> template_parameter_names() const {
    std::vector<std::string> names;
    const auto kernel = std::ranges::find(survey_.kernels, name_.qualified, &SurveyedKernel::name);
    if (kernel == survey_.kernels.end()) return names;
    for (const TemplateParameter& parameter : kernel->template_parameters) names.push_back(parameter.name);
    names.resize(std::min(names.size(), name_.template_arguments.size()));
    return names;
  }

  // Makes way for a parameter, and returns the value that the program gave it.
  std::optional<std::string> release(const std::string& name) {
    const std::vector<std::string> names = template_parameter_names();
    if (const auto place = std::ranges::find(names, name); place != names.end()) {
      return std::exchange(name_.template_arguments[static_cast<std::size_t>(place - names.begin())], name);
    }
    std::optional<std::string> seen;
    std::erase_if(source_.defines, [&](const auto& define) {
      if (define.first == name) seen = define.second;
      return define.first == name;
    });
    for (const SurveyedMacro& macro : survey_.macros) {
      if (macro.name != name) continue;
      if (!seen || !macro.overridable) seen = macro.value;
    }
    for (SourceFile& file : source_.files) file.text = with_overridable_macro(file.text, name);
    return seen;
  }

  void check_has_effect(const std::string& name) const {
    if (std::ranges::count(survey_.variables, name, &SurveyedVariable::name) > 0) {
      throw InputError(
          fmt::format("--parameter {} names a variable; only a macro or a template's parameter can be one", name));
    }
    if (source_.mentions(name) || std::ranges::count(block_parameter_names, name) > 0) return;
    std::vector<std::string> known = template_parameter_names();
    for (const SurveyedMacro& macro : survey_.macros) known.push_back(macro.name);
    for (const auto& define : source_.defines) known.push_back(define.first);
    throw InputError("--parameter: " + unknown_name("macro or template parameter", name, known));
  }

  void add_parameter(Parameter parameter) {
    if (const std::optional<std::string> seen = release(parameter.name)) {
      parameter.default_value = parameter_value(*seen);
      if (std::ranges::count(parameter.values, parameter.default_value) == 0) {
        parameter.values.push_back(parameter.default_value);
      }
      if (states_block_size(parameter.name, source_.files)) source_.block_parameters.push_back(parameter.name);
    } else {
      check_has_effect(parameter.name);
      // To #if, a macro that is not defined is 0.
      if (std::ranges::count(parameter.values, Value(0)) > 0) parameter.default_value = 0;
      if (source_.mentions(parameter.name)) {
        source_.notices.push_back(fmt::format("the program gives {} no value, so its default is {}", parameter.name,
                                              parameter.default_value.text()));
      }
    }
    source_.parameters.push_back(std::move(parameter));
  }

  // warpfit launches in three dimensions and with no offset, so macros give the kernel the indices that it had.
  void keep_launch_indices() {
    std::string macros;
    if (facts_.offset != Dimensions{0, 0, 0}) {
      for (std::size_t axis = 0; axis < facts_.offset.size(); ++axis) {
        source_.defines.emplace_back(fmt::format("GLOBAL_OFFSET_{}", axis), std::to_string(facts_.offset[axis]));
      }
      macros +=
          "#define get_global_offset(d) ((size_t)((d) == 0 ? GLOBAL_OFFSET_0 : (d) == 1 ? GLOBAL_OFFSET_1 : "
          "GLOBAL_OFFSET_2))\n#define get_global_id(d) (get_global_id(d) + get_global_offset(d))\n";
    }
    if (source_.mentions("get_work_dim")) macros += fmt::format("#define get_work_dim() {}u\n", facts_.dimensions);
    if (!macros.empty()) source_.files.front().text.insert(0, "// From the captured launch.\n" + macros);
  }

  const LaunchFacts& facts_;
  const LaunchFolder& spool_;
  const SourceOptions& options_;
  KernelName name_;
  Program program_;
  Survey survey_;
  KernelSource source_;
};

}  // namespace

bool KernelSource::mentions(const std::string& text) const {
  return std::ranges::any_of(
      files, [&text](const SourceFile& file) { return warpfit::mentions(without_comments(file.text), text); });
}

KernelSource read_kernel_source(const LaunchFacts& facts, const LaunchFolder& spool, const SourceOptions& options) {
  return SourceReader(facts, spool, options).read();
}

}  // namespace warpfit::capture
