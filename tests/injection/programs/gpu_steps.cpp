// A plug-in of plugin_host that makes the calls of a CUDA or HIP compiler's host code, so that a test can give it any
// PTX and any names. Its kernels take (int* to, int* from, int amount). Settings: threads, block, shared, amount, to
// and from.
#include <cstdint>
#include <cstring>
#include <deque>

#include "tests/injection/programs/steps.hpp"

#ifdef AS_HIP
#define API(name) hip##name
#define HIDDEN_API(name) __hip##name
#else
#define API(name) cuda##name
#define HIDDEN_API(name) __cuda##name
#endif

struct Dim {
  unsigned x = 1, y = 1, z = 1;
};
struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};
struct LaunchConfig {
  Dim grid;
  Dim block;
  std::size_t shared_bytes;
  void* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

extern "C" {
void* HIDDEN_API(RegisterFatBinary)(const void* wrapper);
void HIDDEN_API(UnregisterFatBinary)(void* module);
void HIDDEN_API(RegisterFunction)(void* module, const void* stub, const char*, const char* name, int, void*, void*,
                                  void*, void*, int*);
void HIDDEN_API(RegisterVar)(void* module, const void* shadow, const char*, const char* name, int, std::size_t bytes,
                             int constant, int);
int API(Malloc)(void** address, std::size_t bytes);
int API(Memcpy)(void* to, const void* from, std::size_t bytes, int kind);
int API(MemcpyToSymbol)(const void* shadow, const void* from, std::size_t bytes, std::size_t offset, int kind);
int API(LaunchKernel)(const void* stub, Dim grid, Dim block, void** arguments, std::size_t shared, void* stream);
int API(LaunchKernelExC)(const LaunchConfig* config, const void* stub, void** arguments);
int API(StreamCreate)(void** stream);
int API(StreamBeginCapture)(void* stream, int mode);
int API(StreamEndCapture)(void* stream, void** graph);
int API(SetDevice)(int device);
int API(DeviceReset)();
int API(GetLastError)();
int cudaLaunchCooperativeKernel_ptsz(const void*, Dim, Dim, void**, std::size_t, void*);
int hipLaunchCooperativeKernel_spt(const void*, Dim, Dim, void**, unsigned, void*);
int hipModuleLoadData(void** module, const void* image);
int hipModuleGetFunction(void** function, void* module, const char* name);
int hipModuleLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**,
                          void**);
int hipExtModuleLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, std::size_t, void*,
                             void**, void**, void*, void*, unsigned);
}

namespace {

class GpuSteps {
 public:
  GpuSteps() { allocate_buffers(); }
  GpuSteps(const GpuSteps&) = delete;
  GpuSteps& operator=(const GpuSteps&) = delete;
  ~GpuSteps() { HIDDEN_API(UnregisterFatBinary)(module_); }

  void step(const std::string& key, const std::string& value) {
    if (key == "build") register_module(file_text(value));
    if (key == "kernel") register_kernel(value);
    if (key == "constant" || key == "variable") register_variable(value, key == "constant");
    if (key == "set") set_variable(std::stoi(value));
    if (key == "launch") launch_and_print(value);
    if (key == "launch_in_threads") launch_in_threads([this] { return own_launcher(); });
    if (key == "begin_graph") begin_graph();
    if (key == "end_graph") std::printf("graph %d\n", API(StreamEndCapture)(graph_stream_, &graph_));
    if (key == "fail") API(SetDevice)(99);
    if (key == "last_error") std::printf("last error %d\n", API(GetLastError)());
    if (key == "reset" && API(DeviceReset)() == 0) allocate_buffers();
    if (key == "fork") fork_and_exit();
    settings_.values[key] = value;
  }

 private:
  static constexpr int by_address = 4;
  static constexpr std::size_t buffer_bytes = 4096;

  struct Wrapper {
    std::uint32_t magic = 0x466243B1;
    std::uint32_t version = 1;
    const char* data = nullptr;
  };

  static char* allocate(std::size_t bytes) {
    void* address = nullptr;
    API(Malloc)(&address, bytes);
    return static_cast<char*>(address);
  }

  void allocate_buffers() {
    buffers_ = {
        {"a", allocate(buffer_bytes)}, {"b", allocate(buffer_bytes)}, {"large", allocate(1000000)}, {"null", nullptr}};
    buffers_["part"] = buffers_["a"] + buffer_bytes / 2;
  }

  void register_module(const std::string& ptx) {
    ptx_ = ptx;
    const std::uint64_t header[] = {0x00100001BA55ED50, ptx.size() + 1};
    const std::string& fat_binary =
        texts_.emplace_back(std::string(reinterpret_cast<const char*>(header), sizeof(header)) + ptx);
    module_ = HIDDEN_API(RegisterFatBinary)(&wrappers_.emplace_back(Wrapper{.data = fat_binary.c_str()}));
  }

  // The addresses of the names serve as the host's stubs and shadows.
  void register_kernel(const std::string& name) {
    stub_ = texts_.emplace_back(name).c_str();
    HIDDEN_API(RegisterFunction)(module_, stub_, stub_, stub_, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
  }

  void register_variable(const std::string& name, bool is_constant) {
    shadow_ = texts_.emplace_back(name).c_str();
    HIDDEN_API(RegisterVar)(module_, shadow_, shadow_, shadow_, 0, sizeof(int), is_constant ? 1 : 0, 0);
  }

  void set_variable(int value) const { API(MemcpyToSymbol)(shadow_, &value, sizeof(value), 0, by_address); }

  void begin_graph() {
    API(StreamCreate)(&graph_stream_);
    API(StreamBeginCapture)(graph_stream_, 0);
  }

  int launch(const std::string& how, char* to, int amount) const {
    char* from = buffers_.at(settings_.text("from"));
    void* arguments[] = {static_cast<void*>(&to), static_cast<void*>(&from), &amount};
    const Dim block = {settings_.number("block")};
    const Dim grid = {settings_.number("threads") / block.x};
    const unsigned shared = settings_.number("shared");
    constexpr int priority_attribute = 8;
    const LaunchAttribute priority = {priority_attribute, {}};
    const LaunchConfig config = {grid, block, shared, nullptr, &priority, how == "with_attribute" ? 1U : 0U};
    if (how == "with_config" || how == "with_attribute") return API(LaunchKernelExC)(&config, stub_, arguments);
#ifdef AS_HIP
    if (how == "cooperative") return hipLaunchCooperativeKernel_spt(stub_, grid, block, arguments, shared, nullptr);
#else
    if (how == "cooperative") return cudaLaunchCooperativeKernel_ptsz(stub_, grid, block, arguments, shared, nullptr);
#endif
    if (how.ends_with("from_module")) return launch_from_module(how == "from_module", grid.x, block.x, arguments);
    return API(LaunchKernel)(stub_, grid, block, arguments, shared, how == "into_graph" ? graph_stream_ : nullptr);
  }

  int launch_from_module(bool counts_blocks, unsigned grid, unsigned block, void** arguments) const {
    void* module = nullptr;
    void* function = nullptr;
    hipModuleLoadData(&module, ptx_.c_str());
    hipModuleGetFunction(&function, module, stub_);
    if (counts_blocks) return hipModuleLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, nullptr, arguments, nullptr);
    return hipExtModuleLaunchKernel(function, grid * block, 1, 1, block, 1, 1, 0, nullptr, arguments, nullptr, nullptr,
                                    nullptr, 0);
  }

  static Results read(const char* buffer) {
    Results results{};
    API(Memcpy)(results.data(), buffer, sizeof(results), by_address);
    return results;
  }

  void launch_and_print(const std::string& how) const {
    char* to = buffers_.at(settings_.text("to"));
    const int code = launch(how, to, static_cast<int>(settings_.number("amount")));
    print_results(code, read(to));
  }

  std::function<Results(int)> own_launcher() const {
    return [this, to = allocate(buffer_bytes)](int amount) {
      launch("", to, amount);
      return read(to);
    };
  }

  Settings settings_;
  std::map<std::string, char*> buffers_;
  std::deque<std::string> texts_;
  std::deque<Wrapper> wrappers_;
  std::string ptx_;
  void* module_ = nullptr;
  const char* stub_ = nullptr;
  const char* shadow_ = nullptr;
  void* graph_stream_ = nullptr;
  void* graph_ = nullptr;
};

}  // namespace

extern "C" void step(const char* key, const char* value) {
  static GpuSteps steps;
  steps.step(key, value);
}
