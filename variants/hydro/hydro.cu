// One forward-Euler stage of the Euler equations of an ideal gas, for a batch of sub-grids of SUBGRID^3 cells:
// piecewise-parabolic reconstruction, HLLC fluxes, and the update.
//
// blockIdx.z picks the sub-grid and blockIdx.y the axis. Every array is a box, SUBGRID long in two directions and of
// its own length along the axis. Those that the host sees are in the order of bricks.cuh; in scratch, x runs fastest.
#include "hydro/bricks.cuh"

constexpr int side = SUBGRID;
constexpr int lines = side * side;
constexpr int fields = 5;  // Density, three momenta, total energy.
constexpr double adiabatic_index = 1.4;

struct Cells {
  double cell[side * lines][fields];
};

// The scheme works axis by axis, so ghost cells at edges and corners would never be read and are not sent.
struct Input {
  Cells own;
  double ghosts[3][2][ghost_layers * lines][fields];  // By axis, then the low and the high end.
};

struct Scratch {
  double faces[3][2][fields][(side + 2) * lines];  // Primitive values at both faces of cells -1 to side.
  double fluxes[3][fields][(side + 1) * lines];    // Through the low face of cells 0 to side.
};

// Conserved: density, momenta, energy. Primitive: density, velocities, pressure. Either way, turned so that [1] is
// along the axis.
struct State {
  double value[fields];
};

__device__ inline int turned(int field, int axis) {
  return field == 0 || field == 4 ? field : 1 + (field - 1 + axis) % 3;
}

// A place on a line of cells along an axis.
struct Position {
  int stride;
  int inner;
  int along;
  int outer;

  __device__ Position(int axis, int index, int length)
      : stride(axis == 0 ? 1 : (axis == 1 ? side : lines)),
        inner(index % stride),
        along(index / stride % length),
        outer(index / stride / length) {}

  // The index of cell `at` of this line, in a box of that length.
  __device__ int index(int at, int length) const { return inner + stride * (at + length * outer); }

  // The same in the order of bricks, among `layers` layers of a sub-grid that start at `first_layer`.
  __device__ int brick_index(int axis, int at, int first_layer, int layers) const {
    const int across = inner + stride * outer;
    const int low = across % side;
    const int high = across / side;
    return cell_in_layers(side, axis, first_layer, layers, axis == 0 ? at : low,
                          axis == 1   ? at
                          : axis == 0 ? low
                                      : high,
                          axis == 2 ? at : high);
  }
};

__device__ inline int thread_item() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__device__ inline State load_primitive(const Input& input, int axis, const Position& line, int at) {
  const bool own = at >= 0 && at < side;
  // A ghost cell is one of the last or the first layers of a neighbour.
  const int index =
      line.brick_index(axis, (at + side) % side, at < 0 ? side - ghost_layers : 0, own ? side : ghost_layers);
  const double* cell = own ? input.own.cell[index] : input.ghosts[axis][at < 0 ? 0 : 1][index];
  double u[fields];
#pragma unroll
  for (int f = 0; f < fields; ++f) u[f] = cell[turned(f, axis)];
  const double volume = 1 / u[0];
  const double kinetic = 0.5 * volume * (u[1] * u[1] + u[2] * u[2] + u[3] * u[3]);
  return {{u[0], u[1] * volume, u[2] * volume, u[3] * volume, (adiabatic_index - 1) * (u[4] - kinetic)}};
}

// The monotonised central slope.
__device__ inline double limited_slope(double before, double here, double after) {
  const double left = here - before;
  const double right = after - here;
  if (left * right <= 0) return 0;
  return copysign(fmin(0.5 * fabs(left + right), 2 * fmin(fabs(left), fabs(right))), left);
}

// Colella and Woodward's parabola through the middle of five cells, flattened until it has no extremum inside.
__device__ inline void parabola_ends(double a, double b, double c, double d, double e, double& low, double& high) {
  const double slope = limited_slope(b, c, d);
  const double fall = 0.5 * (c - b) + (slope - limited_slope(a, b, c)) * (1.0 / 6);
  const double rise = 0.5 * (d - c) - (limited_slope(c, d, e) - slope) * (1.0 / 6);
  const bool extremum = fall * rise <= 0;
  low = extremum ? c : c - (fabs(fall) > 2 * fabs(rise) ? 2 * rise : fall);
  high = extremum ? c : c + (fabs(rise) > 2 * fabs(fall) ? 2 * fall : rise);
}

extern "C" __global__ void reconstruct(Scratch* __restrict__ scratch, const Input* __restrict__ input) {
  const int item = thread_item();
  if (item >= (side + 2) * lines) return;
  const int axis = static_cast<int>(blockIdx.y);
  const Position line(axis, item, side + 2);
  State w[5];
#pragma unroll
  for (int k = 0; k < 5; ++k) w[k] = load_primitive(input[blockIdx.z], axis, line, line.along - ghost_layers + k);

  auto& faces = scratch[blockIdx.z].faces[axis];
#pragma unroll
  for (int f = 0; f < fields; ++f) {
    parabola_ends(w[0].value[f], w[1].value[f], w[2].value[f], w[3].value[f], w[4].value[f], faces[0][f][item],
                  faces[1][f][item]);
  }
}

// The HLLC flux on the side of the contact that holds primitive state `w`, whose outer wave moves at `wave`.
__device__ inline State upwind_flux(const State& w, double wave, double contact, bool supersonic) {
  const double density = w.value[0];
  const double speed = w.value[1];
  const double pressure = w.value[4];
  const double squares = speed * speed + w.value[2] * w.value[2] + w.value[3] * w.value[3];
  const double energy = pressure * (1 / (adiabatic_index - 1)) + 0.5 * density * squares;

  const double u = supersonic ? speed : contact;
  const double p = pressure + density * (wave - speed) * (u - speed);
  const double inverse_gap = supersonic ? 0 : 1 / (wave - contact);
  const double mass = u * (supersonic ? density : density * (wave - speed) * inverse_gap);
  const double e = supersonic ? energy : (energy * (wave - speed) + p * u - pressure * speed) * inverse_gap;
  return {{mass, mass * u + p, mass * w.value[2], mass * w.value[3], (e + p) * u}};
}

__device__ inline State hllc_flux(const State& left, const State& right) {
  const double sound_left = sqrt(adiabatic_index * left.value[4] / left.value[0]);
  const double sound_right = sqrt(adiabatic_index * right.value[4] / right.value[0]);
  const double slowest = fmin(left.value[1] - sound_left, right.value[1] - sound_right);
  const double fastest = fmax(left.value[1] + sound_left, right.value[1] + sound_right);
  const double swept_left = left.value[0] * (slowest - left.value[1]);
  const double swept_right = right.value[0] * (fastest - right.value[1]);
  const double contact = (right.value[4] - left.value[4] + swept_left * left.value[1] - swept_right * right.value[1]) /
                         (swept_left - swept_right);

  const bool from_left = contact >= 0;
  State upwind;
#pragma unroll
  for (int f = 0; f < fields; ++f) upwind.value[f] = from_left ? left.value[f] : right.value[f];
  return upwind_flux(upwind, from_left ? slowest : fastest, contact, from_left ? slowest >= 0 : fastest <= 0);
}

extern "C" __global__ void flux(Scratch* scratch) {
  const int item = thread_item();
  if (item >= (side + 1) * lines) return;
  const int axis = static_cast<int>(blockIdx.y);
  const Position line(axis, item, side + 1);
  Scratch& mine = scratch[blockIdx.z];
  State left;
  State right;
#pragma unroll
  for (int f = 0; f < fields; ++f) {
    left.value[f] = mine.faces[axis][1][f][line.index(line.along, side + 2)];
    right.value[f] = mine.faces[axis][0][f][line.index(line.along + 1, side + 2)];
  }
  const State through = hllc_flux(left, right);
#pragma unroll
  for (int f = 0; f < fields; ++f) mine.fluxes[axis][turned(f, axis)][item] = through.value[f];
}

extern "C" __global__ void update(Cells* __restrict__ output, const Input* __restrict__ input,
                                  const Scratch* __restrict__ scratch, double dt_over_dx) {
  const int cell = thread_item();
  if (cell >= side * lines) return;
  const int place = cell_in_subgrid(side, cell % side, cell / side % side, cell / lines);
#pragma unroll
  for (int f = 0; f < fields; ++f) {
    double inflow = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const Position line(axis, cell, side);
      const double* fluxes = scratch[blockIdx.z].fluxes[axis][f];
      inflow += fluxes[line.index(line.along, side + 1)] - fluxes[line.index(line.along + 1, side + 1)];
    }
    output[blockIdx.z].cell[place][f] = input[blockIdx.z].own.cell[place][f] + dt_over_dx * inflow;
  }
}
