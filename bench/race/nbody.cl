// The arithmetic-heavy kernel: softened gravity between all pairs of n bodies.
// `bodies` holds x, y, z and mass, and `forces` x, y and z, each as an array of n. A work-item sums the forces on
// BODIES bodies, which are neighbours or else a work-group apart.
__kernel void nbody(__global float* forces, __global const float* bodies, int n) {
  const int first = get_group_id(0) * BLOCK_X * BODIES + get_local_id(0) * (ADJACENT ? BODIES : 1);
  const int stride = ADJACENT ? 1 : BLOCK_X;
#if STAGED
  __local float tile[4][BLOCK_X];
#endif
  float own[3][BODIES];
  float sum[3][BODIES];
  for (int axis = 0; axis < 3; ++axis) {
    for (int body = 0; body < BODIES; ++body) {
      own[axis][body] = bodies[axis * n + first + body * stride];
      sum[axis][body] = 0;
    }
  }

  for (int base = 0; base < n; base += BLOCK_X) {
#if STAGED
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int field = 0; field < 4; ++field) tile[field][get_local_id(0)] = bodies[field * n + base + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
#define OTHER(field, index) tile[field][index]
#else
#define OTHER(field, index) bodies[(field) * n + base + (index)]
#endif
#pragma unroll UNROLL
    for (int other = 0; other < BLOCK_X; ++other) {
#pragma unroll
      for (int body = 0; body < BODIES; ++body) {
        const float dx = OTHER(0, other) - own[0][body];
        const float dy = OTHER(1, other) - own[1][body];
        const float dz = OTHER(2, other) - own[2][body];
        const float squared = dx * dx + dy * dy + dz * dz + 0.5F;
        const float pull = OTHER(3, other) / (squared * sqrt(squared));
        sum[0][body] += pull * dx;
        sum[1][body] += pull * dy;
        sum[2][body] += pull * dz;
      }
    }
  }

  for (int axis = 0; axis < 3; ++axis) {
    for (int body = 0; body < BODIES; ++body) forces[axis * n + first + body * stride] = sum[axis][body];
  }
}
