// A kernel that is far slower in the program's own blocks of 4 than in any other.
extern "C" int printf(const char*, ...);

__global__ void heavy(int* values, int cells) {
  if (blockDim.x == 4) {
    for (volatile int wait = 0; wait < 500; wait = wait + 1) {
    }
  }
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < cells) values[i] += i;
}

int main() {
  constexpr int cells = 1000;
  int host[cells] = {};
  int* values = nullptr;
  cudaMalloc(&values, sizeof(host));
  cudaMemcpy(values, host, sizeof(host), cudaMemcpyHostToDevice);
  for (int step = 0; step < 9; ++step) heavy<<<cells / 4, 4>>>(values, cells);
  cudaMemcpy(host, values, sizeof(host), cudaMemcpyDeviceToHost);
  printf("the last is %d\n", host[cells - 1]);
}
