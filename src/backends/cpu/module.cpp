#include "backends/cpu/module.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>

#include "device/launch_limits.hpp"

namespace warpfit::cpu {
namespace {

using warpfit_cpu::Type;

// Each block of a co-operative launch has a host thread, so there cannot be many.
constexpr int resident_blocks_per_core = 2;

DeviceError refused(const std::string& message) { return {DeviceError::Kind::refused, message}; }

SharedLibrary open_library(const std::string& path) {
  try {
    return SharedLibrary({path}, true);
  } catch (const LibraryError& error) {
    throw refused(fmt::format("cannot load the variant: {}", error.what()));
  }
}

dl_phdr_info describe_loaded(const std::string& path) {
  dl_phdr_info wanted{.dlpi_name = path.c_str()};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
        auto& result = *static_cast<dl_phdr_info*>(data);
        if (std::string_view(result.dlpi_name) != loaded->dlpi_name) return 0;
        result = *loaded;
        return 1;
      },
      &wanted);
  return wanted;
}

ParameterInfo::Kind kind_of(Type type) {
  if (type.kind == Type::pointer) return ParameterInfo::Kind::pointer;
  if (type.kind == Type::other) return ParameterInfo::Kind::aggregate;
  const bool whole = type.kind == Type::signed_integer || type.kind == Type::unsigned_integer;
  return whole ? ParameterInfo::Kind::integer : ParameterInfo::Kind::floating;
}

std::optional<ElementType> element_type_of(Type type) {
  using enum ElementType;
  const auto width = static_cast<std::size_t>(std::countr_zero(type.size));
  switch (type.kind) {
    case Type::signed_integer:
      return std::array{i8, i16, i32, i64}.at(width);
    case Type::unsigned_integer:
      return std::array{u8, u16, u32, u64}.at(width);
    case Type::floating:
      return type.size == 4 ? f32 : f64;
    case Type::half:
      return f16;
    case Type::bfloat:
      return bf16;
    default:
      return std::nullopt;
  }
}

KernelCode native_code(const std::shared_ptr<const Image>& image, KernelInfo info) {
  const auto& signature = *static_cast<const warpfit_cpu::Signature*>(image->find(info.lowered + "_signature"));
  info.parameters.emplace();
  for (const auto& parameter : std::span(signature.parameters, signature.count)) {
    info.parameters->push_back({parameter.type.size, kind_of(parameter.type), element_type_of(parameter.pointee)});
  }
  return {.info = info,
          .sanitized = image->sanitized(),
          .allows_early_exit = signature.allows_early_exit,
          .image = image,
          .entry = reinterpret_cast<void (*)(warpfit_cpu::Block*)>(image->find(info.lowered))};
}

}  // namespace

Image::File::File(const std::string& bytes) : descriptor_(memfd_create("warpfit-variant", MFD_CLOEXEC)) {
  if (write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes)) return;
  close(descriptor_);
  throw refused("cannot hold the variant's image in memory");
}

Image::File::~File() { close(descriptor_); }

std::string Image::File::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_); }

Image::Image(const std::string& bytes) : file_(bytes), library_(open_library(file_.path())) {
  library_.bind(dynamic_shared_, "warpfit_dynamic_shared");
  if (library_.find("warpfit_sanitized") != nullptr) shared_variables_ = ElfFile(bytes).shared_variables();
}

void* Image::find(const std::string& symbol) const {
  void* address = library_.find(symbol.c_str());
  if (address == nullptr) throw refused("the variant's image lacks " + symbol);
  return address;
}

std::span<std::byte> Image::thread_storage() const {
  const dl_phdr_info loaded = describe_loaded(library_.name());
  for (const auto& segment : std::span(loaded.dlpi_phdr, loaded.dlpi_phnum)) {
    if (segment.p_type == PT_TLS) return {static_cast<std::byte*>(loaded.dlpi_tls_data), segment.p_memsz};
  }
  return {};
}

std::vector<Region> Image::regions() const {
  std::vector<Region> regions;
  const dl_phdr_info loaded = describe_loaded(library_.name());
  for (const auto& segment : std::span(loaded.dlpi_phdr, loaded.dlpi_phnum)) {
    const auto* start = std::bit_cast<const std::byte*>(loaded.dlpi_addr + segment.p_vaddr);
    if (segment.p_type == PT_LOAD) regions.emplace_back(std::span(start, segment.p_memsz));
  }
  const std::span<std::byte> storage = thread_storage();
  for (const auto& variable : shared_variables_) {
    regions.emplace_back(storage.subspan(variable.offset, variable.size),
                         variable.is_users ? shared_variable_label(variable.name) : "",
                         variable.is_users ? MemorySpace::static_shared : MemorySpace::global);
  }
  return regions;
}

std::optional<std::string> CpuKernel::refusal(const LaunchShape& shape, std::span<const Argument> arguments) const {
  if (auto reason = over_limit(shape, &code_->info, device_)) return reason;
  const std::int64_t blocks = shape.grid[0] * shape.grid[1] * shape.grid[2];
  if (const auto limit = max_resident_blocks(shape.threads(), shape.shared_bytes);
      shape.cooperative && blocks > limit) {
    return fmt::format("a co-operative launch of {} blocks is over the limit of {}", blocks, limit);
  }
  return mismatch(*code_->info.parameters, arguments);
}

std::int64_t CpuKernel::max_resident_blocks(std::int64_t threads, std::int64_t dynamic_shared_bytes) const {
  const LaunchShape shape = {.block = {threads, 1, 1}, .shared_bytes = dynamic_shared_bytes};
  return over_limit(shape, &code_->info, device_) ? 0 : resident_blocks_per_core * device_.identity.units;
}

CpuModule::CpuModule(const Binary& binary, const DeviceInfo& device, Retire retire)
    : image_(std::make_shared<Image>(binary.image)), retire_(std::move(retire)) {
  for (const KernelInfo& info : binary.kernels) kernels_.try_emplace(info.name, native_code(image_, info), device);
  for (const auto& [name, lowered] : binary.symbols) {
    const auto& variable = *static_cast<const warpfit_cpu::Variable*>(image_->find(lowered));
    symbols_[name] = {{reinterpret_cast<std::uintptr_t>(variable.address)}, variable.size};
  }
}

Kernel& CpuModule::kernel(const std::string& name) {
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) throw refused("the module has no kernel " + name);
  return found->second;
}

Module::Symbol CpuModule::symbol(const std::string& name) {
  const auto found = symbols_.find(name);
  if (found == symbols_.end()) throw refused("the module has no symbol " + name);
  return found->second;
}

}  // namespace warpfit::cpu
