#include "source/ptx/edits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "source/ptx/kernel.hpp"

namespace warpfit::ptx_text {
namespace {

class KernelEditor {
 public:
  KernelEditor(const SourceFile& source, const KernelChange& change)
      : source_(source),
        change_(change),
        kernel_(item_named(items_of(source.text), Item::Kind::kernel, change.kernel)) {}

  std::vector<SourceEdit> edits() {
    if (change_.min_blocks > 0 && !kernel_.opening_brace.empty()) set_launch_bounds();
    for (const Instruction& instruction : kernel_.instructions) {
      if (instruction.operation == "ld" && instruction.has("param")) fix_loaded_values(instruction);
    }
    return std::move(edits_);
  }

 private:
  void replace(std::string_view part, std::string text) {
    const auto offset = static_cast<std::size_t>(part.data() - source_.text.data());
    edits_.push_back({source_.name, offset, part.size(), std::move(text)});
  }

  // The code was generated for the kernel's own bound on its block, so that bound is only ever tightened.
  void set_launch_bounds() {
    const std::int64_t own_threads = kernel_.max_threads();
    const bool is_exact = std::ranges::count(kernel_.bounds, ".reqntid", &Bound::directive) > 0;
    const bool tightens = !is_exact && (own_threads == 0 || change_.block_threads < own_threads);
    for (const Bound& bound : kernel_.bounds) {
      const bool limits_registers = bound.directive == ".minnctapersm" || bound.directive == ".maxnreg";
      if (limits_registers || (tightens && bound.directive == ".maxntid")) replace(bound.text, "");
    }
    const std::string threads = tightens ? fmt::format(".maxntid {}, 1, 1 ", change_.block_threads) : "";
    replace(kernel_.opening_brace, fmt::format("{}.minnctapersm {} {{", threads, change_.min_blocks));
  }

  std::optional<std::uint8_t> fixed_byte(std::size_t argument, std::size_t offset) const {
    for (const FixedArgument& fixed : change_.fixed) {
      if (fixed.argument == argument && offset >= fixed.offset && offset - fixed.offset < fixed.bytes.size())
        return static_cast<std::uint8_t>(fixed.bytes[offset - fixed.offset]);
    }
    return std::nullopt;
  }

  // What a load of this type puts in a register of 64 bits, if every byte of it is fixed.
  std::optional<std::uint64_t> fixed_value(std::size_t argument, std::size_t offset, const Type& type) const {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < type.width(); ++i) {
      const std::optional<std::uint8_t> byte = fixed_byte(argument, offset + i);
      if (!byte) return std::nullopt;
      value |= std::uint64_t{*byte} << (8 * i);
    }
    if (type.kind != Type::Kind::signed_integer) return value;
    const std::uint64_t sign = std::uint64_t{1} << (8 * type.width() - 1);
    return (value ^ sign) - sign;
  }

  // A load of a vector may hold other values too, so it stays, and moves after it overwrite the fixed ones.
  void fix_loaded_values(const Instruction& load) {
    const std::vector<Type> types = load.types();
    if (types.empty() || types[0].width() > sizeof(std::uint64_t)) return;
    if (load.operands.size() != 2 || load.operands[1].parts.empty()) return;
    const Operand& address = load.operands[1];
    const auto parameter = std::ranges::find(kernel_.parameters, address.parts[0], &Declaration::name);
    if (parameter == kernel_.parameters.end()) return;

    const auto argument = static_cast<std::size_t>(parameter - kernel_.parameters.begin());
    auto offset = static_cast<std::size_t>(address.offset);
    std::string moves;
    for (const std::string_view target : load.operands[0].parts) {
      const std::optional<std::uint64_t> value = fixed_value(argument, offset, types[0]);
      offset += types[0].width();
      const std::size_t bits = 8 * kernel_.register_bytes(target);
      if (!value || bits < 16 || bits > 64) continue;
      const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits);
      moves += fmt::format(" {} mov.b{} {}, {:#x};", load.guard, bits, target, *value & mask);
    }
    if (!moves.empty()) replace(load.text.substr(load.text.size()), moves);
  }

  const SourceFile& source_;
  const KernelChange& change_;
  Kernel kernel_;
  std::vector<SourceEdit> edits_;
};

}  // namespace

std::vector<SourceEdit> edits_for(const SourceFile& source, const KernelChange& change) {
  return KernelEditor(source, change).edits();
}

}  // namespace warpfit::ptx_text
