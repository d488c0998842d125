// Breadth-first search that sweeps over all nodes once for each level.
#include "graph.h"

COTENANT_KERNEL(bulk, GRAPH_PARAMETERS) {
  constexpr uint8_t kUnreached = 0xff;
  COTENANT_SHARED Graph graph;
  COTENANT_SHARED uint8_t levels[kGraphNodes];
  COTENANT_SHARED uint32_t counts[kGraphLevels];
  if (const int32_t failure = load_graph(group, graph)) COTENANT_FAIL(failure);

  COTENANT_FOR_EACH(node, kGraphNodes) {
    levels[node] = node == graph.start ? 0 : kUnreached;
  }
  COTENANT_FOR_EACH(level, kGraphLevels) {
    counts[level] = 0;
  }
  COTENANT_SYNC();
  for (uint32_t level = 0; level < kGraphLevels; ++level) {
    COTENANT_FOR_EACH(node, kGraphNodes) {
      if (levels[node] != level) continue;
      fetch_add(&counts[level], 1);
      // Threads that reach one node at once all write the same level.
      for (uint32_t edge = graph.first_edge[node]; edge < graph.end_edge[node]; ++edge) {
        const uint8_t target = graph.targets[edge];
        if (levels[target] == kUnreached) levels[target] = level + 1;
      }
    }
    COTENANT_SYNC();
  }
  COTENANT_FOR_EACH(level, kGraphLevels) {
    COTENANT_ARG(uint32_t, 3)[level] = counts[level];
  }
}
