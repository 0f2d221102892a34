#include "cli/parser.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>
#include <span>

#include "cli/layout.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace warpfit {
namespace {

double parse_seconds(const std::string& name, const std::string& text) {
  const NamedValues units = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  const Value amount = Value::parse(text.substr(0, end));
  const Value* unit = units.find(lower_case(trim(text.substr(end))));
  if (!amount.is_number() || amount.as_double() <= 0 || unit == nullptr) {
    throw InputError(fmt::format("{} takes a time such as 90s, 1.5m, 2h or 250ms, not '{}'", name, text));
  }
  return amount.as_double() * unit->as_double();
}

// Where an option's help begins, and how wide the page is.
constexpr std::size_t help_column = 24;
constexpr std::size_t help_width = 80;

std::string fitted(const std::string& help, const std::string& indent) {
  return join(wrapped(help, help_width - help_column), "\n" + indent);
}

// CLI11's own form repeats a positional argument's name, and wraps nothing.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(help_column); }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->nonpositional() && option->get_type_size() != 0;
    return takes_value ? " " + option->get_type_name() : "";
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    return fitted(option->get_description(), "");
  }
};

class ParsedOptions : public Options {
 public:
  explicit ParsedOptions(CLI::App& app) : app_(app) {}

  void flag(const std::string& name, bool& target, const std::string& help) override {
    app_.add_flag(name, target, help);
  }

  void text(const std::string& name, const std::string& value, std::string& target, const std::string& help) override {
    add(name, value, help, [&target](const std::string& given) { target = given; });
  }

  void list(const std::string& name, const std::string& value, std::vector<std::string>& target,
            const std::string& help) override {
    // An option takes one value each time, so that it cannot swallow a PROBLEM that follows it.
    app_.add_option(name, target, help)->type_name(value)->allow_extra_args(!name.starts_with('-'));
  }

  void integer(const std::string& name, std::optional<std::int64_t>& target, std::int64_t minimum,
               const std::string& help) override {
    add(name, "N", help, [&target, name, minimum](const std::string& given) {
      const Value number = Value::parse(given);
      if (!number.is_int() || number.as_int() < minimum) {
        throw InputError(fmt::format("{} takes a whole number of at least {}, not '{}'", name, minimum, given));
      }
      target = number.as_int();
    });
  }

  void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
              const std::string& help) override {
    // A long list of choices would not fit beside the option's name.
    const std::string listed = join(choices, "|");
    const bool fits = name.size() + listed.size() < help_width - 4;
    add(name, fits ? listed : "NAME", fits ? help : help + ". One of " + join(choices, ", "),
        [&target, name, choices](const std::string& given) {
          const auto match = std::ranges::find(choices, lower_case(given), lower_case);
          if (match == choices.end()) throw InputError(name + ": " + unknown_name("value", given, choices));
          target = *match;
        });
  }

  void duration(const std::string& name, std::optional<double>& target, const std::string& help) override {
    add(name, "TIME", help, [&target, name](const std::string& given) { target = parse_seconds(name, given); });
  }

  void program(std::vector<std::string>& target, const std::string& help) override {
    program_ = &target;
    app_.footer(fmt::format("After the options:\n  {:<{}}{}\n\n", "-- PROGRAM ARGS...", help_column - 2,
                            fitted(help, std::string(help_column, ' '))));
  }

  void require(const std::string& name) override { app_.get_option(split(name, ',').back())->required(); }

  // Null unless the command takes a program.
  std::vector<std::string>* program_target() const { return program_; }

 private:
  void add(const std::string& name, const std::string& value, const std::string& help,
           const std::function<void(const std::string&)>& take) {
    app_.add_option_function<std::string>(name, take, help)
        ->type_name(value)
        ->multi_option_policy(name.starts_with('-') ? CLI::MultiOptionPolicy::TakeLast : CLI::MultiOptionPolicy::Throw);
  }

  CLI::App& app_;
  std::vector<std::string>* program_ = nullptr;
};

// CLI11 would take the words after `--` for more of the command's own arguments. Returns how many words are left.
int split_off_program(int argc, const char* const* argv, std::vector<std::string>& program) {
  const std::span<const char* const> words(argv, static_cast<std::size_t>(argc));
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes == words.end()) return argc;
  program.assign(dashes + 1, words.end());
  if (program.empty()) throw InputError("a program and its arguments must follow --");
  return static_cast<int>(dashes - words.begin());
}

CLI::App& innermost(CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front());
}

[[noreturn]] void refuse_word(CLI::App& app, const std::string& word) {
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    throw InputError(unknown_name("option", split(word, '=').front(), known));
  }
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  throw InputError(known.empty() ? fmt::format("{} takes no argument '{}'", app.get_name(), word)
                                 : unknown_name("command", word, known));
}

}  // namespace

std::unique_ptr<Command> parse_command_line(int argc, const char* const* argv) {
  CLI::App program("Tunes the GPU kernels of a program, and runs it with the winners.", "warpfit");
  program.formatter(std::make_shared<HelpFormatter>());
  program.set_version_flag("--version", "warpfit " WARPFIT_VERSION);
  program.ignore_case()->require_subcommand(0, 1);
  std::map<std::string, CLI::App*> groups;
  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  for (const CommandEntry& entry : all_commands()) {
    const std::vector<std::string> words = split(entry.name, ' ');
    CLI::App* parent = &program;
    if (words.size() > 1) {
      CLI::App*& group = groups[words.front()];
      if (group == nullptr) group = program.add_subcommand(words.front(), "Merge, check or prune the store");
      parent = group;
    }
    CLI::App* app = parent->add_subcommand(words.back(), entry.summary);
    ParsedOptions options(*app);
    (commands[app] = entry.make())->declare(options);
    app->footer(app->get_footer() + "For example:\n  warpfit " + join(entry.examples, "\n  warpfit "));
    const bool is_chosen = argc > 1 && lower_case(argv[1]) == entry.name;
    if (is_chosen && options.program_target() != nullptr)
      argc = split_off_program(argc, argv, *options.program_target());
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> extra = program.remaining(true);
    if (!extra.empty()) refuse_word(innermost(program), extra.front());
    throw InputError(error.what());
  }
  const auto chosen = commands.find(&innermost(program));
  if (chosen == commands.end()) throw InputError("a command is needed\n\n" + program.help());
  return std::move(chosen->second);
}

}  // namespace warpfit
