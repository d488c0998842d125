// The graph that both breadth-first searches take.
#pragma once

#include "../common.h"

#define GRAPH_PARAMETERS \
  "in u32 start, in u32 nodes[256][2], in u32 edges[4096], out u32 level_counts[10]"

constexpr uint32_t kGraphNodes = 256;
constexpr uint32_t kGraphEdges = 4096;
constexpr uint32_t kGraphLevels = 10;  // deeper nodes are not counted

// A checked copy: the caller can change its own buffers while the search runs.
struct Graph {
  uint16_t first_edge[kGraphNodes];
  uint16_t end_edge[kGraphNodes];
  uint8_t targets[kGraphEdges];
  uint8_t start;
  bool bad_index;
  bool bad_range;
};

// `graph` is shared by the block. Every thread gets the same answer: a BuiltinFailure, or 0.
COTENANT_FUNCTION int32_t load_graph(const cotenant_group* group, Graph& graph) {
  const uint32_t* nodes = COTENANT_ARG(const uint32_t, 1);
  const uint32_t* edges = COTENANT_ARG(const uint32_t, 2);
  if (COTENANT_THREAD == 0) {
    const uint32_t start = *COTENANT_ARG(const uint32_t, 0);
    graph.start = start;
    graph.bad_index = start >= kGraphNodes;
    graph.bad_range = false;
  }
  COTENANT_SYNC();
  COTENANT_FOR_EACH(node, kGraphNodes) {
    const uint32_t first = nodes[2 * node];
    const uint32_t end = nodes[2 * node + 1];
    if (first > end || end > kGraphEdges) graph.bad_range = true;
    graph.first_edge[node] = first;
    graph.end_edge[node] = end;
  }
  COTENANT_FOR_EACH(edge, kGraphEdges) {
    const uint32_t target = edges[edge];
    if (target >= kGraphNodes) graph.bad_index = true;
    graph.targets[edge] = target;
  }
  COTENANT_SYNC();
  if (graph.bad_index) return kBadIndex;
  return graph.bad_range ? kBadRange : 0;
}
