// Waves on a square membrane whose edge is held still.

// Each cell is pulled toward the mean height of its four neighbours.
__kernel void accelerate(__global float* speed, __global const float* height, int side) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1) return;
  const int i = y * side + x;
  speed[i] += 0.25f * (height[i - 1] + height[i + 1] + height[i - side] + height[i + side] - 4 * height[i]);
}

__kernel void advance(__global float* height, __global const float* speed, int cells) {
  const int i = get_global_id(0);
  if (i < cells) height[i] += speed[i];
}

// The highest crest of each column. A thread walks down a few neighbouring columns at once.
#define COLUMNS 1
__kernel void crests(__global float* crest, __global const float* height, int side) {
  for (int first = get_global_id(0) * COLUMNS; first < side; first += get_global_size(0) * COLUMNS) {
    float highest[COLUMNS];
    for (int k = 0; k < COLUMNS; ++k) highest[k] = -INFINITY;
    for (int y = 0; y < side; ++y) {
      for (int k = 0; k < COLUMNS; ++k) {
        if (first + k < side) highest[k] = fmax(highest[k], height[y * side + first + k]);
      }
    }
    for (int k = 0; k < COLUMNS; ++k) {
      if (first + k < side) crest[first + k] = highest[k];
    }
  }
}
