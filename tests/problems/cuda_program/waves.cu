// Waves on a square membrane, in plain CUDA. Its blocks are far too small for a GPU. Usage: waves [SIDE [STEPS]]
#include <cstdio>
#include <cstdlib>

__global__ void accelerate(float* speed, const float* height, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1) return;
  const int i = y * side + x;
  speed[i] += 0.25f * (height[i - 1] + height[i + 1] + height[i - side] + height[i + side] - 4 * height[i]);
}

__global__ void advance(float* height, const float* speed, int cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < cells) height[i] += speed[i];
}

int main(int argc, char** argv) {
  const int side = argc > 1 ? std::atoi(argv[1]) : 2048;
  const int steps = argc > 2 ? std::atoi(argv[2]) : 500;
  const int cells = side * side;
  const size_t bytes = cells * sizeof(float);
  float* host = static_cast<float*>(std::calloc(cells, sizeof(float)));
  float* height = nullptr;
  float* speed = nullptr;
  cudaMalloc(&height, bytes);
  cudaMalloc(&speed, bytes);
  cudaMemcpy(speed, host, bytes, cudaMemcpyHostToDevice);
  for (int i = 0; i < cells; ++i) host[i] = (i % 17) / 16.0f;
  cudaMemcpy(height, host, bytes, cudaMemcpyHostToDevice);

  for (int step = 0; step < steps; ++step) {
    accelerate<<<dim3((side + 3) / 4, (side + 1) / 2), dim3(4, 2)>>>(speed, height, side);
    advance<<<(cells + 15) / 16, 16>>>(height, speed, cells);
  }
  if (cudaMemcpy(host, height, bytes, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  double squares = 0;
  for (int i = 0; i < cells; ++i) squares += host[i] * host[i];
  std::printf("mean square height %.6f\n", squares / cells);
}
