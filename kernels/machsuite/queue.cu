// Breadth-first search with a queue. The threads share out the part of it that is one level.
#include "graph.h"

COTENANT_KERNEL(queue, GRAPH_PARAMETERS) {
  COTENANT_SHARED Graph graph;
  COTENANT_SHARED uint32_t visits[kGraphNodes];
  COTENANT_SHARED uint8_t waiting[kGraphNodes];
  COTENANT_SHARED uint32_t tail;
  if (const int32_t failure = load_graph(group, graph)) COTENANT_FAIL(failure);

  COTENANT_FOR_EACH(node, kGraphNodes) {
    visits[node] = node == graph.start ? 1 : 0;
  }
  if (COTENANT_THREAD == 0) {
    waiting[0] = graph.start;
    tail = 1;
  }
  uint32_t head = 0;
  for (uint32_t level = 0; level < kGraphLevels; ++level) {
    COTENANT_SYNC();
    const uint32_t count = tail - head;
    COTENANT_SYNC();
    if (COTENANT_THREAD == 0) COTENANT_ARG(uint32_t, 3)[level] = count;
    COTENANT_FOR_EACH(i, count) {
      const uint8_t node = waiting[head + i];
      for (uint32_t edge = graph.first_edge[node]; edge < graph.end_edge[node]; ++edge) {
        // Only its first visitor queues a node, so the queue cannot overflow.
        const uint8_t target = graph.targets[edge];
        if (fetch_add(&visits[target], 1) == 0) waiting[fetch_add(&tail, 1)] = target;
      }
    }
    head += count;
  }
}
