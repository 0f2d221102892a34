// Prints the CPU time of one CUDA launch, in microseconds, on a runtime that does nothing. The kernel takes five
// pointers and three numbers, and the program has a thousand allocations. See capture_cost.py and
// substitution_bench.cpp.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

struct Dimensions {
  unsigned x = 1, y = 1, z = 1;
};

extern "C" {
void* __cudaRegisterFatBinary(const void* wrapper);
void __cudaRegisterFunction(void*, const void* stub, char*, const char* name, int, void*, void*, void*, void*, int*);
int cudaMalloc(void** address, std::size_t bytes);
int cudaLaunchKernel(const void* stub, Dimensions grid, Dimensions block, void** arguments, std::size_t shared,
                     void* stream);
}

int main() {
  constexpr std::array<std::uint64_t, 2> empty_fat_binary = {0x00100001BA55ED50, 0};
  const struct {
    std::uint32_t magic;
    const void* data;
  } wrapper = {0x466243B1, empty_fat_binary.data()};
  const char* name = "touch";
  __cudaRegisterFunction(__cudaRegisterFatBinary(&wrapper), name, nullptr, name, 0, nullptr, nullptr, nullptr, nullptr,
                         nullptr);

  std::vector<void*> arrays(1000);
  for (void*& array : arrays) cudaMalloc(&array, 1024);
  std::uint64_t size = 256;
  std::uint64_t step = 0;
  std::array<void*, 8> arguments = {&arrays[100], &arrays[300], &arrays[500], &arrays[700],
                                    &arrays[900], &size,        &size,        &step};

  constexpr int launches = 1000000;
  const std::clock_t start = std::clock();
  for (; step < launches; ++step) cudaLaunchKernel(name, {}, {}, arguments.data(), 0, nullptr);
  std::printf("%f\n", 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / launches);
}
