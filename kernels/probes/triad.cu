// Streams two arrays into a third: bound by memory bandwidth.
#include "probe.h"

#define TRIAD_PARAMETERS                         \
  PROBE_PARAMETERS                               \
  PROBE_ARRAY("scratch f32 a", 16777216, 524288) \
  PROBE_ARRAY("scratch f32 b", 16777216, 524288) \
  PROBE_ARRAY("scratch f32 sums", 16777216, 524288)

// Moved by one instruction.
struct alignas(16) TriadQuad {
  float x, y, z, w;
};

COTENANT_SETUP(triad) {
  probe_fill(group, 2);
  probe_fill(group, 3, COTENANT_COUNT(2));
}

COTENANT_KERNEL_GRID(triad, 1024, 256, TRIAD_PARAMETERS) {
  const uint32_t seed = probe_seed(group);
  const uint64_t quads = COTENANT_COUNT(4) / 4;
  TriadQuad* sums = COTENANT_ARG(TriadQuad, 4);
  COTENANT_FOR_EACH(i, quads) {
    const TriadQuad a = COTENANT_ARG(const TriadQuad, 2)[i];
    const TriadQuad b = COTENANT_ARG(const TriadQuad, 3)[i];
    sums[i] = {a.x + 2 * b.x, a.y + 2 * b.y, a.z + 2 * b.z, a.w + 2 * b.w};
  }
  probe_digest(group, seed, quads,
               [=](uint64_t i) { return sums[i].x + sums[i].y + sums[i].z + sums[i].w; });
}
