// One warp adds up each row of a table.
__global__ void row_sums(float* sums, const float* table, int rows, int cols) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= rows) return;
  float sum = 0;
  for (int col = threadIdx.x % 32; col < cols; col += 32) sum += table[row * cols + col];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(0xffffffff, sum, lanes);
  if (threadIdx.x % 32 == 0) sums[row] = sum;
}
