#include <nlohmann/json.hpp>

#include "cli/common_options.hpp"
#include "cli/measure_options.hpp"
#include "cli/output.hpp"
#include "tune/device_choice.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit {
namespace {

Json argument_json(const KernelArgument& argument) {
  const bool is_pointer = argument.type.kind == SourceType::Kind::pointer;
  const SourceType& type = is_pointer ? argument.type.inner() : argument.type;
  const bool is_constant_memory = argument.type.address_space == SourceType::AddressSpace::constant;
  const bool is_number = type.kind == SourceType::Kind::number || type.kind == SourceType::Kind::boolean ||
                         type.kind == SourceType::Kind::enumeration;
  return {{"name", argument.name},
          {"type", is_number ? std::string(to_string(type.element)) : type.name},
          {"pointer", is_pointer},
          {"read_only", !is_pointer || type.is_const || is_constant_memory}};
}

class SignatureCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("PROBLEM", "", word_, "A problem file");
    options.require("PROBLEM");
    options.text("--device", "D", device_, "Read the source as this device's compiler does");
    declare_format(options, format_);
  }

  int run() override {
    const Problem problem = load_runnable_problem(word_);
    if (!std::holds_alternative<KernelSpec>(problem.body))
      throw InputError(problem.name + " has no [[launch]] tables, so it names no kernel");
    const Environment quiet = Environment().silenced();
    const KernelWorkload workload(make_instance(problem, choose_device(device_, problem, quiet), {}));
    const KnownTypes types = workload.types_for(workload.defaults());

    Json kernels = Json::object();
    for (const std::string& kernel : workload.kernel_names(workload.spec().launches, workload.defaults())) {
      const KernelSignature* signature = types.signature(kernel);
      if (signature == nullptr) throw JobError("cannot read what " + kernel + " takes: " + types.why_unknown(kernel));
      kernels[kernel] = Json::array();
      for (const KernelArgument& argument : signature->arguments) kernels[kernel].push_back(argument_json(argument));
    }
    print(kernels);
    return 0;
  }

 private:
  void print(const Json& kernels) const {
    if (format_ == "json") return print_json(kernels);
    Table table{{"kernel", "name", "type", "pointer", "read_only"}};
    for (const auto& kernel : kernels.items()) {
      for (const Json& argument : kernel.value()) {
        std::vector<std::string>& row = table.rows.emplace_back(1, kernel.key());
        for (const Json& field : argument) row.push_back(to_value(field).text());
      }
    }
    print_table(table, format_);
  }

  std::string word_;
  std::string device_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_signature_command() { return std::make_unique<SignatureCommand>(); }

}  // namespace warpfit
