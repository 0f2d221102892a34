#include "capture/kernel_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "capture/kernel_name.hpp"
#include "capture/protocol.hpp"
#include "capture/ptx_source.hpp"
#include "capture/source_files.hpp"
#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "frontend/compile_commands.hpp"
#include "problem_file/capture_table.hpp"
#include "source/compiler_macros.hpp"
#include "source/includes.hpp"
#include "source/source_lines.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

// Reads the kernel from one file, or from the text that an OpenCL program holds.
class SourceReader {
 public:
  SourceReader(const LaunchFacts& facts, const LaunchFolder& saved, CaptureOptions options, const DeviceInfo& device)
      : facts_(facts),
        saved_(saved),
        options_(std::move(options)),
        name_(split_kernel_name(source_name(facts.kernel))) {
    program_.compiler_macros = compiler_macros(device, "");
  }

  KernelSource read() {
    find_code();
    find_options();
    collect_files();
    read_signature();
    source_.language = program_.language;
    source_.kernel = name_.qualified;
    if (!name_.template_arguments.empty()) source_.kernel += "<" + join(name_.template_arguments, ", ") + ">";
    if (is_opencl()) keep_launch_indices();
    if (code_mentions("__managed__")) {
      source_.files.front().text.insert(0,
                                        "// A problem can only set the variables that live on the device.\n#undef "
                                        "__managed__\n#define __managed__ __device__\n");
    }
    return std::move(source_);
  }

 private:
  bool code_mentions(const std::string& word) const {
    return std::ranges::any_of(source_.files,
                               [&word](const SourceFile& file) { return mentions(without_comments(file.text), word); });
  }

  bool is_opencl() const { return facts_.api == "opencl"; }
  VendorHeaders vendor() const { return facts_.api == "hip" ? VendorHeaders::hip : VendorHeaders::cuda; }

  void find_code() {
    program_.language = is_opencl() ? Language::opencl : Language::cuda;
    program_.kernels = {source_name(facts_.kernel)};
    if (is_opencl()) {
      // Drivers look for headers in the program's working folder.
      program_.source = {fs::path(facts_.folder) / (name_.plain + ".cl"),
                         read_text(saved_.file(source_file), most_source_bytes)};
      for (std::size_t i = 0; i < facts_.headers.size(); ++i) {
        program_.headers.push_back(
            {facts_.headers[i], read_text(saved_.file(fmt::format("header-{}", i)), most_source_bytes)});
      }
      is_held_by_program_ = !program_.source.text.empty();
      if (is_held_by_program_) return;
      if (options_.source.empty()) {
        throw InputError(
            fmt::format("the program loads a binary, so --source must name the file that defines {}", name_.qualified));
      }
    }
    program_.source = {fs::absolute(options_.source).lexically_normal(), read_text(options_.source, most_source_bytes)};
  }

  void find_options() {
    std::vector<std::string> words = option_words(facts_.options, " \t\r\n");
    if (!options_.build.empty() && !is_held_by_program_) {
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
    for (const CompilerOptions::Macro& macro : parsed.macros) {
      if (macro.value && is_identifier(macro.name)) source_.build_macros.push_back(macro.name);
    }
    program_.options = source_.options;
    program_.defines = source_.defines;
  }

  // The files that the text of the source or of a header came from.
  std::vector<std::string> originals_of(const SourceFile& file) const {
    if (is_held_by_program_ && file.name == program_.source.name) {
      std::vector<fs::path> folders = {facts_.folder};
      if (!options_.source.empty()) folders.insert(folders.begin(), fs::absolute(options_.source).parent_path());
      return files_within_source(file.text, folders);
    }
    const bool is_on_disk = fs::is_regular_file(file.name) && read_text(file.name, most_source_bytes) == file.text;
    return is_on_disk ? std::vector{file.name} : std::vector<std::string>();
  }

  void add_copy(const SourceFile& file, std::string name) {
    // The extension is what tells a problem's language.
    const bool has_gpu_extension = name.ends_with(".cu") || name.ends_with(".hip");
    if (source_.files.empty() && is_opencl() && !name.ends_with(".cl")) name += ".cl";
    if (source_.files.empty() && !is_opencl() && !has_gpu_extension) name += facts_.api == "hip" ? ".hip" : ".cu";
    source_.files.push_back({name, file.text});

    if (std::erase(source_.options, "--pre-include=" + file.name) > 0) source_.forced_includes.push_back(name);
    const std::vector<std::string> originals = originals_of(file);
    for (const std::string& path : originals) source_.originals.push_back({name, path, hash_of_original(path)});
    if (originals.empty()) source_.originals.push_back({name});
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

    source_.root = root;

    Hasher hasher;
    hasher.add(program_.kernels.front());
    for (const SourceFile& file : files) {
      add_copy(file, fs::path(file.name).lexically_relative(root));
      hasher.add(source_.files.back().name).add(file.text);
    }
    for (const std::string& option : source_.options) hasher.add(option);
    for (const std::string& file : source_.forced_includes) hasher.add(file);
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
      throw InputError({is_opencl() ? "" : options_.source},
                       fmt::format("the kernel {} cannot be read from the source: {}{}", kernel,
                                   error != declarations->errors.end() ? error->second : "it is not there",
                                   is_opencl() ? "" : "\nIts macros and include folders come from -p, -D and -I"));
    }
    source_.signature = found->second;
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
    if (code_mentions("get_work_dim")) macros += fmt::format("#define get_work_dim() {}u\n", facts_.dimensions);
    if (!macros.empty()) source_.files.front().text.insert(0, "// From the captured launch.\n" + macros);
  }

  const LaunchFacts& facts_;
  const LaunchFolder& saved_;
  CaptureOptions options_;
  KernelName name_;
  Program program_;
  bool is_held_by_program_ = false;
  KernelSource source_;
};

KernelSource source_from_ptx(const LaunchFacts& facts, const DeviceInfo& device) {
  const std::string arch = device.identity.backend == "cuda" ? device.identity.arch : "";
  const std::string ptx = ptx_in_program({facts.object}, facts.kernel, arch);
  const std::string file = split_kernel_name(source_name(facts.kernel)).plain + ".ptx";
  return {.kernel = facts.kernel,
          .language = Language::ptx,
          .files = {{file, ptx}},
          .originals = {{file}},
          .signature = ptx_signature_to_ask_with(ptx, facts.kernel),
          .hash = Hasher().add(ptx).hex()};
}

// The options with each file that may define the kernel as their --source, the likeliest first.
std::vector<CaptureOptions> with_each_source_file(const LaunchFacts& facts, CaptureOptions options) {
  // Reading one takes seconds, while the program waits.
  constexpr std::size_t most_files = 4;
  std::vector<CaptureOptions> choices;
  if (!options.source.empty()) choices.push_back(options);
  if (options.build.empty() && options.source.empty()) options.build = find_compile_commands(facts.object);
  if (options.build.empty()) return choices;
  for (const std::string& file :
       files_naming_kernel(options.build, split_kernel_name(source_name(facts.kernel)).plain)) {
    if (choices.size() < most_files) choices.emplace_back(options).source = file;
  }
  return choices;
}

}  // namespace

KernelSource find_kernel_source(const LaunchFacts& facts, const LaunchFolder& saved, const CaptureOptions& options,
                                const DeviceInfo& device) {
  if (facts.api == "opencl") return SourceReader(facts, saved, options, device).read();

  std::optional<InputError> first_failure;
  for (const CaptureOptions& choice : with_each_source_file(facts, options)) {
    try {
      return SourceReader(facts, saved, choice, device).read();
    } catch (const InputError& error) {
      if (!first_failure) first_failure = error;
    }
  }
  if (facts.api != "cuda") {
    throw first_failure.value_or(
        InputError(fmt::format("the program holds no source, so --source or -p must lead to the file that defines {}",
                               source_name(facts.kernel))));
  }
  try {
    KernelSource source = source_from_ptx(facts, device);
    if (first_failure)
      source.notices.push_back(fmt::format("{}\nThe program's PTX is used instead", first_failure->what()));
    return source;
  } catch (const InputError& no_ptx) {
    throw first_failure.value_or(no_ptx);
  }
}

KernelSignature signature_as_launched(const KernelSource& source, const LaunchFacts& facts) {
  return source.language == Language::ptx ? ptx_signature_as_launched(source.files.front().text, facts)
                                          : source.signature;
}

}  // namespace warpfit::capture
