// Prints the CPU time of one CUDA launch, in microseconds, on a runtime that does nothing. See capture_cost.py.
#include <cstddef>
#include <cstdio>
#include <ctime>

struct Dimensions {
  unsigned x = 1, y = 1, z = 1;
};

extern "C" {
void __cudaRegisterFunction(void*, const void* stub, char*, const char* name, int, void*, void*, void*, void*, int*);
int cudaLaunchKernel(const void* stub, Dimensions grid, Dimensions block, void** arguments, std::size_t shared,
                     void* stream);
}

int main() {
  constexpr int launches = 1000000;
  const char* name = "touch";
  __cudaRegisterFunction(nullptr, name, nullptr, name, 0, nullptr, nullptr, nullptr, nullptr, nullptr);
  const std::clock_t start = std::clock();
  for (int i = 0; i < launches; ++i) cudaLaunchKernel(name, {}, {}, nullptr, 0, nullptr);
  std::printf("%f\n", 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / launches);
}
