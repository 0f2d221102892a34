#include "source/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "source/placeholders.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

std::string header_hash(const std::string& text) { return Hasher().add(text).hex(); }

// A problem with a computed #include is preprocessed once for each value that might change the file's name.
constexpr std::size_t most_preprocessor_runs = 64;

// Text that reaches the compiler beside the source, written as directives so that it is scanned like the source.
std::string outside_text(const KernelSpec& kernel, const SpaceSpec& space) {
  std::string text;
  for (const std::string& option : kernel.options) {
    text += "#define " + option + " \"" + option.substr(option.find_last_of("= ") + 1) + "\"\n";
  }
  const auto add = [&text](std::string value) {
    std::ranges::replace(value, '\'', ' ');
    text += "#define " + value + "\n";
  };
  for (const NamedExpression& define : kernel.defines) {
    // Only an expression's strings become code.
    const std::vector<std::string> parts = split(define.expression.text(), '\'');
    for (std::size_t i = 1; i < parts.size(); i += 2) add(parts[i]);
    if (parts.size() == 1 && parts[0].find('"') != std::string::npos) add(parts[0]);
  }
  for (const Parameter& parameter : space.parameters) {
    for (const Value& value : parameter.values) {
      if (value.is_string()) add(value.as_string());
    }
  }
  return text;
}

// The program of one configuration, as far as it is known without a size.
Program program_without_size(const KernelSpec& kernel, const Configuration& config) {
  Program program{.language = kernel.language,
                  .source = kernel.source,
                  .headers = kernel.headers,
                  .include_dirs = kernel.include_dirs,
                  .folder = kernel.folder};
  const auto is_known = [&config](const std::string& name) { return config.find(name) != nullptr; };
  for (const std::string& option : kernel.options) {
    program.options.push_back(std::ranges::all_of(placeholders_in(option), is_known)
                                  ? fill_placeholders(std::vector{option}, config).front()
                                  : option);
  }
  NamedValues macros = config;
  for (const NamedExpression& define : kernel.defines) {
    try {
      macros.set(define.name, define.expression.evaluate(config));
    } catch (const InputError&) {
      continue;  // It needs a size or a device.
    }
  }
  for (const auto& [name, value] : macros)
    program.defines.emplace_back(name, value.is_bool() ? std::to_string(value.as_int()) : value.text());
  return program;
}

// The default configuration, and each that differs from it in one parameter that `text` mentions.
std::vector<Configuration> variations(const SpaceSpec& space, const std::string& text) {
  std::vector<Configuration> configs = {space.defaults()};
  for (const Parameter& parameter : space.parameters) {
    if (!mentions(text, parameter.name)) continue;
    for (const Value& value : parameter.values) {
      if (configs.size() == most_preprocessor_runs || value == parameter.default_value) continue;
      configs.push_back(configs.front());
      configs.back().set(parameter.name, value);
    }
  }
  return configs;
}

// What could decide the name of a computed #include in this file. Empty if it has none.
std::string directives_around_computed_includes(const std::string& text) {
  std::string directives;
  if (!has_computed_include(text)) return directives;
  for (const SourceLine& line : source_lines(text)) {
    if (line.is_include() || line.directive() == "if" || line.directive() == "elif") directives += line.code + "\n";
    if (line.directive() == "define") directives.append(line.operand().substr(line.macro().size())) += '\n';
  }
  return directives;
}

// The files that only a preprocessor or the user can name, in no particular order.
std::vector<std::string> further_files(const KernelSpec& kernel, const SpaceSpec& space,
                                       const std::vector<ReachableHeader>& headers) {
  std::vector<std::string> files;
  for (const std::string& input : kernel.inputs) {
    if (!fs::is_directory(input)) {
      files.push_back(input);
      continue;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(input)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
  }
  std::string deciding = directives_around_computed_includes(kernel.source.text);
  for (const ReachableHeader& header : headers) deciding += directives_around_computed_includes(header.file.text);
  if (deciding.empty()) return files;
  for (const NamedExpression& define : kernel.defines) {
    if (mentions(deciding, define.name)) deciding += define.expression.text() + "\n";
  }
  for (const Configuration& config : variations(space, deciding + join(kernel.options, " "))) {
    if (const auto read = preprocessed_files(program_without_size(kernel, config)))
      files.insert(files.end(), read->begin(), read->end());
  }
  return files;
}

// `, ##__VA_ARGS__` only drops a comma.
bool pastes_tokens(std::string_view code) {
  for (std::size_t at = code.find("##"); at != std::string_view::npos; at = code.find("##", at + 2)) {
    if (!trim(code.substr(0, at)).ends_with(',')) return true;
  }
  return false;
}

}  // namespace

SourceTree::SourceTree(const KernelSpec& kernel, const SpaceSpec& space)
    : folder_(kernel.folder), parameters_(space.names()) {
  Hasher hasher;
  hasher.add(kernel.source.text);
  for (const SourceFile& header : kernel.headers) {
    hasher.add(header.name).add(header.text);
    code_ += without_comments(header.text);
  }
  Program program = program_without_size(kernel, space.defaults());
  program.source.text += "\n" + outside_text(kernel, space);
  code_ += without_comments(program.source.text);

  std::set<fs::path> tracked;
  const auto track = [&](const SourceFile& file) {
    if (!tracked.insert(fs::canonical(file.name)).second) return false;
    code_ += without_comments(file.text);
    manifest_ += header_hash(file.text) + " " + file.name + "\n";
    return true;
  };
  if (fs::path(kernel.source.name).is_absolute()) {  // A built-in has all its headers with it.
    const std::vector<ReachableHeader> headers = reachable_headers(program);
    for (const auto& [name, file] : headers) {
      if (track(file)) hasher.add(name).add(file.text);
    }
    // A problem with none of these keeps the hash that it had before they were tracked.
    std::set<std::string> further;
    for (const auto& paths : {CompilerOptions::of(program).option_files, further_files(kernel, space, headers)}) {
      for (const std::string& path : paths) {
        const SourceFile file{path, read_text(path, most_source_bytes)};
        if (track(file)) further.insert(fs::path(path).filename().string() + header_hash(file.text));
      }
    }
    for (const std::string& entry : further) hasher.add(entry);
  }
  // The runtime never sees the problem file, so it learns through the hash that another compiler is now wanted.
  if (!kernel.compiler.empty()) hasher.add("compiler").add(kernel.compiler);
  hash_ = hasher.hex();
  pastes_tokens_ = pastes_tokens(code_);
  has_unknown_words_ = !kernel.defines.empty() || !placeholders_in(join(kernel.options, " ")).empty();
}

void SourceTree::complete(Program& program) const {
  program.includes_hash = manifest_;
  program.folder = folder_;
  if (program.language == Language::ptx) program.defines.clear();  // It has no preprocessor.
  for (const auto& [name, value] : program.defines) {
    if (std::ranges::count(parameters_, name) > 0) program.parameters.push_back(name);
  }
}

bool SourceTree::mentions(std::string_view name) const { return warpfit::mentions(code_, name); }

bool SourceTree::may_use(std::string_view name) const {
  if (mentions(name)) return true;
  if (!pastes_tokens_) return false;
  // Token pasting can build a name that is written nowhere, but its parts are then written, or are numbers. A define's
  // value may come from a size, which could be any part. No compiler can settle this, since it sees the branches of one
  // configuration alone; so this errs only towards a needless compile.
  const auto is_part = [&](std::string_view part) {
    return part.find_first_not_of("0123456789") == std::string_view::npos || mentions(part);
  };
  std::vector<std::size_t> cuts = {0};
  for (std::size_t end = 1; end <= name.size(); ++end) {
    const std::string head(name.substr(0, end));
    const bool rest_is_open = has_unknown_words_ || code_.find(head + "##") != std::string::npos;
    if (rest_is_open && end < name.size() && (is_part(head) || is_part(name.substr(end)))) return true;
    if (std::ranges::any_of(cuts, [&](std::size_t start) { return is_part(name.substr(start, end - start)); }))
      cuts.push_back(end);
  }
  return cuts.back() == name.size();
}

bool SourceTree::tests_in_a_condition(std::string_view name) const {
  return std::ranges::any_of(source_lines(code_), [name](const SourceLine& line) {
    return line.is_condition() && warpfit::mentions(line.code, name);
  });
}

std::string reachable_header_hashes(const Program& program) {
  std::string lines;
  for (const auto& [name, file] : reachable_headers(program)) lines += header_hash(file.text) + " " + file.name + "\n";
  return lines;
}

std::vector<std::string> tracked_files(const Program& program) {
  std::vector<std::string> paths;
  for (const std::string& line : split(program.includes_hash, '\n')) {
    if (const std::size_t space = line.find(' '); space != std::string::npos) paths.push_back(line.substr(space + 1));
  }
  return paths;
}

std::optional<std::string> changed_header(const Program& program) {
  for (const std::string& line : split(program.includes_hash, '\n')) {
    const std::size_t space = line.find(' ');
    if (space == std::string::npos) continue;
    std::string path = line.substr(space + 1);
    if (!fs::exists(path) || header_hash(read_text(path, most_source_bytes)) != line.substr(0, space)) return path;
  }
  return std::nullopt;
}

}  // namespace warpfit
