"""Tunes a CUDA kernel on NumPy's arrays, on the first GPU or else on the processor, and looks the winner up again."""

import numpy as np

import warpfit

SOURCE = """
__global__ void twice(float* y, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}
"""

n = 100_000
x = np.random.default_rng(0).random(n, dtype=np.float32)
y = np.zeros_like(x)

result = warpfit.tune(
    SOURCE,
    kernel="twice",
    args=[y, x, np.int32(n)],
    size={"n": n},
    parameters={"BLOCK": [64, 128, 256]},
    grid=["ceil_div(n, BLOCK)"],
    block=["BLOCK"],
)
print(result.best, "after", len(result.trials), "trials")
print(warpfit.lookup("twice", size={"n": n}, device=result.device))
