// The Lennard-Jones force on each atom from its listed neighbours.
#include "../common.h"

COTENANT_KERNEL(knn,
                "in f64 x[256], in f64 y[256], in f64 z[256], in i32 neighbours[256][16], "
                "out f64 force_x[256], out f64 force_y[256], out f64 force_z[256]") {
  constexpr uint32_t kAtoms = 256;
  constexpr uint32_t kNeighbours = 16;
  const double* x = COTENANT_ARG(const double, 0);
  const double* y = COTENANT_ARG(const double, 1);
  const double* z = COTENANT_ARG(const double, 2);
  // Read as unsigned, a negative index is too large.
  const uint32_t* neighbours = COTENANT_ARG(const uint32_t, 3);

  // There is no barrier, so a thread may fail on its own.
  COTENANT_FOR_EACH(atom, kAtoms) {
    double force_x = 0;
    double force_y = 0;
    double force_z = 0;
    for (uint32_t i = 0; i < kNeighbours; ++i) {
      const uint32_t other = neighbours[atom * kNeighbours + i];
      if (other >= kAtoms) COTENANT_FAIL(kBadIndex);
      const double dx = x[atom] - x[other];
      const double dy = y[atom] - y[other];
      const double dz = z[atom] - z[other];
      const double inverse2 = 1 / (dx * dx + dy * dy + dz * dz);
      const double inverse6 = inverse2 * inverse2 * inverse2;
      const double strength = inverse2 * inverse6 * (1.5 * inverse6 - 2);
      force_x += dx * strength;
      force_y += dy * strength;
      force_z += dz * strength;
    }
    COTENANT_ARG(double, 4)[atom] = force_x;
    COTENANT_ARG(double, 5)[atom] = force_y;
    COTENANT_ARG(double, 6)[atom] = force_z;
  }
}
