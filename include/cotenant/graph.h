/* A graph of kernels, through which items flow. A pipeline is a graph that is a line.
 *
 * Stages are joined by named values. Each value has one source: an input, a constant or a stage.
 * Add them in any order, then push items and wait for each in turn. The graph has no thread, and
 * starts stages only during its calls. One thread at a time may use it.
 */
#ifndef COTENANT_GRAPH_H
#define COTENANT_GRAPH_H

#include <cotenant/farm.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cotenant_graph cotenant_graph;

enum { COTENANT_DROP_LATE = 1 /* cancel what is left of an item at its deadline */ };

typedef struct cotenant_graph_options {
  uint32_t size;
  uint32_t flags;
  uint32_t depth;      /* the most items under way; 0: 4 */
  uint32_t reserved;   /* 0 */
  const char* device;  /* for the stages that name none; NULL: see docs/graphs.md */
  int64_t deadline_ns; /* of each item, from its push; 0: none */
} cotenant_graph_options;

/* `options` may be NULL. Destroy the graph before its client. */
COTENANT_API cotenant_status cotenant_graph_create(cotenant_client* client,
                                                   const cotenant_graph_options* options,
                                                   cotenant_graph** graph);

/* Cancels what is left, without waiting. */
COTENANT_API void cotenant_graph_destroy(cotenant_graph* graph);

/* Building. Inputs, outputs and stages are each numbered from 0, as they are added. */

COTENANT_API cotenant_status cotenant_graph_add_input(cotenant_graph* graph, const char* value);
COTENANT_API cotenant_status cotenant_graph_add_output(cotenant_graph* graph, const char* value);

/* The same for all items. It is copied now, and goes to its device once. */
COTENANT_API cotenant_status cotenant_graph_add_constant(cotenant_graph* graph, const char* value,
                                                         const void* data, size_t bytes);

/* `values` has a name for each parameter. An `inout` one has two, as in "before>after", and nothing
 * else may use the first. `options` may be NULL, and has no deadline. */
COTENANT_API cotenant_status cotenant_graph_add_stage(cotenant_graph* graph,
                                                      cotenant_kernel* kernel,
                                                      const char* const* values, size_t count,
                                                      const cotenant_job_options* options);

/* Refuses a cycle, or a value without a source. If it passes, nothing more can be added. The first
 * push does this too. */
COTENANT_API cotenant_status cotenant_graph_check(cotenant_graph* graph);

/* Such as "f32"; NULL if no stage uses that value. */
COTENANT_API const char* cotenant_graph_type(const cotenant_graph* graph, const char* value);

/* Running */

/* Whether an item can be pushed. If not, wait for one first. */
COTENANT_API int cotenant_graph_has_room(const cotenant_graph* graph);

/* Copies the inputs and starts an item; sizes may differ from item to item. `groups` is NULL, or
 * has a number for each stage, which unless it is 0 replaces that of the stage's options. Without
 * room, it gives COTENANT_LIMIT. */
COTENANT_API cotenant_status cotenant_graph_push(cotenant_graph* graph,
                                                 const cotenant_memory* inputs, size_t count,
                                                 const uint64_t* groups);

/* Times are nanoseconds of CLOCK_MONOTONIC. */
typedef struct cotenant_graph_item {
  uint32_t size;
  uint32_t late;   /* 1 if it ended after its deadline, or was dropped */
  uint64_t number; /* from 0, as pushed */
  int64_t pushed_ns;
  int64_t finished_ns;
} cotenant_graph_item;

/* Takes the oldest item and returns its first failure, if any; or else COTENANT_TIMEOUT. A stage
 * that fails stops those that depend on it. Other stages and items go on. `item` may be NULL. */
COTENANT_API cotenant_status cotenant_graph_wait(cotenant_graph* graph, int64_t timeout_ns,
                                                 cotenant_graph_item* item);

/* These are about the item last taken, whose memory lasts until another is. Each returns the
 * outcome of that stage, or of the one that writes that output. */
COTENANT_API cotenant_status cotenant_graph_output(const cotenant_graph* graph, size_t output,
                                                   cotenant_memory* memory);
COTENANT_API cotenant_status cotenant_graph_stage(const cotenant_graph* graph, size_t stage,
                                                  cotenant_job_info* info);

/* After the check: the device on which that value stays, or NULL if it passes through the host. */
COTENANT_API const char* cotenant_graph_home(const cotenant_graph* graph, const char* value);

#ifdef __cplusplus
}
#endif
#endif
