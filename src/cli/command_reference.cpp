#include "cli/command_reference.hpp"

#include "cli/command.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

class RecordedOptions : public Options {
 public:
  explicit RecordedOptions(std::vector<OptionReference>& options) : options_(options) {}

  void flag(const std::string& name, bool& /*target*/, const std::string& help) override { add(name, "", help); }

  void text(const std::string& name, const std::string& value, std::string& /*target*/,
            const std::string& help) override {
    add(name, value, help);
  }

  void list(const std::string& name, const std::string& value, std::vector<std::string>& /*target*/,
            const std::string& help) override {
    add(name, value, help).repeats = true;
  }

  void integer(const std::string& name, std::optional<std::int64_t>& /*target*/, std::int64_t /*minimum*/,
               const std::string& help) override {
    add(name, "N", help);
  }

  void choice(const std::string& name, std::string& /*target*/, const std::vector<std::string>& choices,
              const std::string& help) override {
    add(name, join(choices, "|"), help).choices = choices;
  }

  void duration(const std::string& name, std::optional<double>& /*target*/, const std::string& help) override {
    add(name, "TIME", help);
  }

  void program(std::vector<std::string>& /*target*/, const std::string& help) override {
    add("-- PROGRAM", "ARGS...", help);
  }

  void require(const std::string& name) override {
    for (OptionReference& option : options_) option.required |= option.names.back() == split(name, ',').back();
  }

 private:
  OptionReference& add(const std::string& name, const std::string& value, const std::string& help) {
    return options_.emplace_back(OptionReference{split(name, ','), value, help});
  }

  std::vector<OptionReference>& options_;
};

}  // namespace

std::vector<CommandReference> command_reference() {
  std::vector<CommandReference> commands;
  for (const CommandEntry& entry : all_commands()) {
    RecordedOptions options(commands.emplace_back(CommandReference{entry.name, entry.summary}).options);
    entry.make()->declare(options);
  }
  return commands;
}

}  // namespace warpfit
