#pragma once

__host__ __device__ inline float limited(float slope) { return slope > 0.5f ? 0.5f : slope; }
