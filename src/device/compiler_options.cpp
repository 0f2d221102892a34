#include "device/compiler_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

// No build comes near these. The count also ends files that name each other.
constexpr std::size_t most_option_files = 64;
constexpr std::size_t most_option_file_bytes = std::size_t{1} << 20;

enum class OptionMeaning : std::uint8_t {
  define,
  undefine,
  include_dir,
  forced_include,
  option_file,
  architecture,
  standard,
  no_warnings,
  fast_math,
  clang_fast_math,
  device_debug,
  line_info,
  fused_multiply_add,
  flush_to_zero,
  precise_division,
  host_options,
  ptxas_options,
  for_nvidia,
  for_nvcc,
  for_clang,
  dropped,
};

enum class OptionValue : std::uint8_t {
  none,
  apart,     // After `=`, a space, or as the next word.
  attached,  // Also with nothing in between: -DN, -O3.
};

struct KnownOptions {
  std::string_view names;
  OptionMeaning meaning;
  OptionValue value;
};

constexpr auto known_option_table() {
  using enum OptionMeaning;
  using enum OptionValue;
  return std::to_array<KnownOptions>({
      {"--define-macro", define, apart},
      {"--undefine-macro", undefine, apart},
      {"--include-path --system-include --include-directory", include_dir, apart},
      {"-include --pre-include --include -imacros", forced_include, apart},
      {"-optf --options-file", option_file, apart},
      {"-arch --gpu-architecture -code --gpu-code -gencode --generate-code --offload-arch --amdgpu-target "
       "--cuda-gpu-arch",
       architecture, apart},
      {"-std --std", standard, apart},
      {"-w --disable-warnings", no_warnings, none},
      {"-use_fast_math --use_fast_math", fast_math, none},
      {"-ffast-math", clang_fast_math, none},
      {"-G --device-debug", device_debug, none},
      {"-lineinfo --generate-line-info", line_info, none},
      {"-fmad --fmad", fused_multiply_add, apart},
      {"-ftz --ftz", flush_to_zero, apart},
      {"-prec-div --prec-div", precise_division, apart},
      {"-Xcompiler --compiler-options", host_options, apart},
      {"--ptxas-options -Xptxas", ptxas_options, apart},
      {"-maxrregcount --maxrregcount", for_nvidia, apart},
      {"-prec-sqrt --prec-sqrt", for_nvidia, apart},
      {"-diag-suppress --diag-suppress", for_nvidia, apart},
      {"-dopt --dopt", for_nvidia, apart},
      {"-Ofc --Ofast-compile", for_nvidia, apart},
      {"-Xcudafe --cudafe-options", for_nvcc, apart},
      {"-Xcicc", for_nvcc, apart},
      {"-ccbin --compiler-bindir", for_nvcc, apart},
      {"-ftemplate-depth --ftemplate-depth", for_nvcc, apart},
      {"-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda -allow-unsupported-compiler "
       "--allow-unsupported-compiler -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets -noeh --no-exceptions",
       for_nvcc, none},
      {"-mllvm --mllvm", for_clang, apart},
      {"-Xclang", for_clang, apart},
      // What is written and linked, how warnings are shown, and what concerns host code alone.
      {"-o --output-file -odir --output-directory -x --x -MF --dependency-output -MT -MQ --dependency-target-name -rdc "
       "--relocatable-device-code -t --threads -split-compile --split-compile -default-stream --default-stream -cudart "
       "--cudart -cudadevrt --cudadevrt -Xlinker --linker-options -Xnvlink --nvlink-options -Xfatbin --fatbin-options "
       "-Xarchive -Xarch_host --library --library-path -keep-dir --keep-dir --optimize --machine --Werror -diag-error "
       "--diag-error -diag-warn --diag-warn -compress-mode --compress-mode -static-global-template-stub "
       "--static-global-template-stub -device-entity-has-hidden-visibility --device-entity-has-hidden-visibility "
       "-ftemplate-backtrace-limit --ftemplate-backtrace-limit --cuda-path --rocm-path --hip-path --gcc-toolchain",
       dropped, apart},
      {"-c --compile -dc --device-c -dw --device-w -dlink --device-link -dlto --dlink-time-opt -ptx --ptx -cubin "
       "--cubin -fatbin --fatbin -shared --shared -M -MM -MD -MMD -MP --generate-dependencies-with-compile "
       "--generate-nonsystem-dependencies-with-compile -g -g0 -g1 -g2 -g3 -ggdb --debug -pg -m64 --m64 -v --verbose "
       "-keep --keep -save-temps --save-temps -res-usage --resource-usage -src-in-ptx --source-in-ptx -pipe -pthread "
       "-pedantic -rdynamic -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
       "-forward-unknown-to-host-linker --forward-unknown-to-host-linker -forward-unknown-opts --forward-unknown-opts "
       "-expt-relaxed-constexpr --expt-relaxed-constexpr --Wreorder --Wno-deprecated-declarations "
       "--Wext-lambda-captures-this --Wdefault-stream-launch --Wmissing-launch-bounds -err-no --display-error-number "
       "-no-compress --no-compress -fgpu-rdc --hip-link -Xarch_device -O",
       dropped, none},
      // These come last, since each is also the start of longer names.
      {"-D", define, attached},
      {"-U", undefine, attached},
      {"-I -isystem -iquote -idirafter", include_dir, attached},
      {"-O -L -l", dropped, attached},
  });
}

// The values of a list, as nvcc parts them.
std::vector<std::string> nvcc_list(std::string_view text) {
  std::vector<std::string> values(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "\\," || pair == "\\\"") {
      values.back() += text[++at];
    } else if (text[at] == ',' && !is_quoted) {
      values.emplace_back();
    } else {
      is_quoted = is_quoted != (text[at] == '"');
      values.back() += text[at];
    }
  }
  std::erase(values, "");
  return values;
}

// Whether these, which stood between commas, are several definitions and not the parts of one, such as -DT=pair<A,B>.
bool are_definitions(const std::vector<std::string>& values) {
  const auto defines = [](const std::string& value) { return is_identifier(value.substr(0, value.find('='))); };
  const auto has_value = [](const std::string& value) { return value.find('=') != std::string::npos; };
  if (values.size() < 2 || !std::ranges::all_of(values, defines)) return false;
  return !has_value(values.front()) || std::any_of(values.begin() + 1, values.end(), has_value);
}

// -t4 is --threads 4.
bool is_thread_count(std::string_view word) {
  return word.size() > 2 && word.starts_with("-t") && word.find_first_not_of("0123456789", 2) == std::string_view::npos;
}

class OptionParser {
 public:
  OptionParser(std::string folder, OptionsOf whose) : folder_(std::move(folder)), whose_(whose) {}

  // `for_host` says that the words came from -Xcompiler.
  void read(const std::vector<std::string>& words, bool for_host) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = trim(words[i]);
      const auto next = [&] { return i + 1 < words.size() ? std::string(trim(words[i + 1])) : std::string(); };
      const std::optional<Match> match = find(word);
      if (!match) {
        // To nvcc, -Werror is followed by kinds of warning. To every other compiler it stands alone.
        if (word == "-Werror" && is_warning_kind(next())) {
          ++i;
        } else if (!word.empty() && !is_thread_count(word)) {
          add_unknown(std::string(word), for_host);
        }
        continue;
      }
      std::string value(match->value);
      if (match->known.value != OptionValue::none && value.empty()) {
        value = next();
        ++i;
      }
      if (!for_host) {
        for (const std::string& each : values_in(value, match->known.meaning))
          add(match->known, std::string(word), each);
      } else if (concerns_the_preprocessor(match->known.meaning)) {
        add(match->known, std::string(word), value);
      }
    }
  }

  CompilerOptions take() { return std::move(options_); }

 private:
  struct Match {
    KnownOptions known;
    std::string_view value;
  };

  static std::optional<Match> find(std::string_view word) {
    const std::size_t end = std::min(word.find_first_of("= "), word.size());
    for (const KnownOptions& known : known_option_table()) {
      for (const std::string& name : split(known.names, ' ')) {
        if (word.substr(0, end) == name) return Match{known, trim(word.substr(std::min(end + 1, word.size())))};
        if (known.value == OptionValue::attached && word.starts_with(name))
          return Match{known, word.substr(name.size())};
      }
    }
    return std::nullopt;
  }

  static bool is_warning_kind(std::string_view word) {
    return !word.empty() && std::islower(static_cast<unsigned char>(word[0])) != 0;
  }

  static bool concerns_the_preprocessor(OptionMeaning meaning) {
    using enum OptionMeaning;
    return meaning == define || meaning == undefine || meaning == include_dir || meaning == forced_include;
  }

  std::string absolute(const std::string& path) const {
    return std::filesystem::absolute(std::filesystem::path(folder_) / (path.empty() ? "." : path));
  }

  std::vector<std::string> values_in(const std::string& text, OptionMeaning meaning) const {
    using enum OptionMeaning;
    if (meaning == ptxas_options) return option_words(text, ", ");
    const bool takes_list = concerns_the_preprocessor(meaning) || meaning == option_file;
    if (!takes_list || whose_ == OptionsOf::clang || text.find(',') == std::string::npos) return {text};
    std::vector<std::string> values = nvcc_list(text);
    if (whose_ == OptionsOf::nvcc) return values;
    std::error_code unreadable;
    const bool names_macros = meaning == define || meaning == undefine;
    const bool is_list = names_macros ? are_definitions(values) : !std::filesystem::exists(absolute(text), unreadable);
    return is_list ? values : std::vector{text};
  }

  void add(const KnownOptions& known, const std::string& word, const std::string& value) {
    using enum OptionMeaning;
    const std::string name(known.names.substr(0, known.names.find(' ')));
    const std::size_t equals = value.find('=');
    std::error_code unreadable;
    switch (known.meaning) {
      case define:
        options_.macros.push_back(
            {value.substr(0, equals), equals == std::string::npos ? "1" : value.substr(equals + 1)});
        break;
      case undefine:
        options_.macros.push_back({value, std::nullopt});
        break;
      case include_dir:
        options_.include_dirs.push_back(absolute(value));
        break;
      case forced_include:
        options_.forced_includes.push_back(std::filesystem::exists(absolute(value), unreadable) ? absolute(value)
                                                                                                : value);
        break;
      case option_file:
        read_file_of_options(value);
        break;
      case architecture:
        options_.architectures.push_back(value);
        break;
      case standard:
        options_.standard = value.starts_with("gnu++") ? "c" + value.substr(3) : value;
        break;
      case no_warnings:
        options_.no_warnings = true;
        break;
      case fast_math:
        options_.fast_math = true;
        break;
      case clang_fast_math:
        options_.clang_fast_math = true;
        break;
      case device_debug:
        options_.device_debug = true;
        options_.nvidia.emplace_back("-G");
        break;
      case line_info:
        options_.line_info = true;
        break;
      case fused_multiply_add:
        set_switch(options_.fused_multiply_add, name, value);
        break;
      case flush_to_zero:
        set_switch(options_.flush_to_zero, name, value);
        break;
      case precise_division:
        set_switch(options_.precise_division, name, value);
        break;
      case host_options:
        read(option_words(value, ", "), true);
        break;
      case ptxas_options:
      case for_nvidia:
        options_.nvidia.push_back(name + "=" + value);
        break;
      case for_nvcc:
        options_.nvcc.push_back(known.value == OptionValue::none ? word : name + "=" + value);
        break;
      case for_clang:
        options_.clang.insert(options_.clang.end(), {name, value});
        break;
      case dropped:
        break;
    }
  }

  // A value that is neither is left for NVIDIA's compilers to judge.
  void set_switch(std::optional<bool>& setting, const std::string& name, const std::string& value) {
    if (value == "true" || value == "1" || value == "false" || value == "0") {
      setting = value == "true" || value == "1";
    } else {
      options_.nvidia.push_back(name + "=" + value);
    }
  }

  void add_unknown(const std::string& word, bool for_host) {
    const bool is_clangs = word.starts_with("-f") || word.starts_with("-m") || word.starts_with("-W");
    if (word.starts_with('@')) {
      read_file_of_options(word.substr(1));
    } else if (word.starts_with("-fopenmp")) {
      options_.nvcc.emplace_back("-Xcompiler=-fopenmp");  // It defines _OPENMP, which host code asks for.
    } else if (for_host) {
      // Only -f options, such as -funsigned-char, can matter to device code.
      if (word.starts_with("-f") && word.find_first_of(", ") == std::string::npos)
        options_.nvcc.push_back("-Xcompiler=" + word);
    } else if (word.starts_with("-cl-") || word == "-Werror") {
      options_.opencl.push_back(word);
    } else if (is_clangs) {
      // A build's -Werror would be applied to the code that warpfit adds, too.
      if (!word.starts_with("-Werror") && !word.starts_with("-march") && !word.starts_with("-mtune"))
        options_.clang.push_back(word);
    } else if (word.starts_with('-') || !std::filesystem::path(word).has_extension()) {
      options_.nvidia.push_back(word);
    }
  }

  void read_file_of_options(const std::string& name) {
    if (options_.option_files.size() == most_option_files)
      throw InputError(fmt::format("{}: the options name more than {} files of options", name, most_option_files));
    const std::string path = options_.option_files.emplace_back(absolute(name));
    read(option_words(read_text(path, most_option_file_bytes), " \t\r\n"), false);
  }

  std::string folder_;
  OptionsOf whose_;
  CompilerOptions options_;
};

}  // namespace

std::vector<std::string> option_words(std::string_view text, std::string_view separators) {
  std::vector<std::string> words(1);
  char quote = '\0';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\' && quote != '\'' && at + 1 < text.size()) {
      if (text[++at] != '\n') words.back() += text[at];
    } else if (quote != '\0' ? c == quote : c == '"' || c == '\'') {
      quote = quote != '\0' ? '\0' : c;
    } else if (quote != '\0' || separators.find(c) == std::string_view::npos) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::string CompilerOptions::Macro::option() const { return value ? "-D" + name + "=" + *value : "-U" + name; }

std::string CompilerOptions::Macro::directive() const {
  return value ? fmt::format("#define {} {}\n", name, *value) : fmt::format("#undef {}\n", name);
}

CompilerOptions CompilerOptions::parse(const std::vector<std::string>& words, const std::string& folder,
                                       OptionsOf whose) {
  OptionParser parser(folder, whose);
  parser.read(words, false);
  return parser.take();
}

}  // namespace warpfit
