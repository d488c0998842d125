// The functions of graph.h.
#include <cotenant/graph.h>

#include "client/c_boundary.hpp"
#include "client/graph.hpp"

using namespace ct::client;
using ct::Result;

cotenant_status cotenant_graph_create(cotenant_client* client,
                                      const cotenant_graph_options* options,
                                      cotenant_graph** graph) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_create", client, graph));
    CT_ASSIGN(const auto chosen, read_sized(options));
    CT_ASSIGN(auto made, cotenant_graph::create(*client, chosen));
    *graph = made.release();
    return {};
  });
}

void cotenant_graph_destroy(cotenant_graph* graph) { delete graph; }

cotenant_status cotenant_graph_add_input(cotenant_graph* graph, const char* value) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_add_input", graph, value));
    return graph->add_input(value);
  });
}

cotenant_status cotenant_graph_add_output(cotenant_graph* graph, const char* value) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_add_output", graph, value));
    return graph->add_output(value);
  });
}

cotenant_status cotenant_graph_add_constant(cotenant_graph* graph, const char* value,
                                            const void* data, size_t bytes) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_add_constant", graph, value));
    if (bytes != 0) CT_TRY(require("cotenant_graph_add_constant", data));
    return graph->add_constant(value, {static_cast<const std::byte*>(data), bytes});
  });
}

cotenant_status cotenant_graph_add_stage(cotenant_graph* graph, cotenant_kernel* kernel,
                                         const char* const* values, size_t count,
                                         const cotenant_job_options* options) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_add_stage", graph, kernel));
    if (count != 0) CT_TRY(require("cotenant_graph_add_stage", values));
    CT_ASSIGN(const auto chosen, read_sized(options));
    return graph->add_stage(*kernel, {values, count}, chosen);
  });
}

cotenant_status cotenant_graph_check(cotenant_graph* graph) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_check", graph));
    return graph->check();
  });
}

const char* cotenant_graph_type(const cotenant_graph* graph, const char* value) {
  return graph == nullptr || value == nullptr ? nullptr : graph->type(value);
}

const char* cotenant_graph_home(const cotenant_graph* graph, const char* value) {
  return graph == nullptr || value == nullptr ? nullptr : graph->home(value);
}

int cotenant_graph_has_room(const cotenant_graph* graph) {
  return graph != nullptr && graph->has_room() ? 1 : 0;
}

cotenant_status cotenant_graph_push(cotenant_graph* graph, const cotenant_memory* inputs,
                                    size_t count, const uint64_t* groups) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_push", graph));
    if (count != 0) CT_TRY(require("cotenant_graph_push", inputs));
    return graph->push({inputs, count}, groups);
  });
}

cotenant_status cotenant_graph_wait(cotenant_graph* graph, int64_t timeout_ns,
                                    cotenant_graph_item* item) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_wait", graph));
    cotenant_graph_item info{};
    Result<void> outcome = graph->wait(timeout_of(timeout_ns), info);
    if (item != nullptr) write_sized(info, *item);
    return outcome;
  });
}

cotenant_status cotenant_graph_output(const cotenant_graph* graph, size_t output,
                                      cotenant_memory* memory) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_output", graph, memory));
    return graph->output(output, *memory);
  });
}

cotenant_status cotenant_graph_stage(const cotenant_graph* graph, size_t stage,
                                     cotenant_job_info* info) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_graph_stage", graph));
    cotenant_job_info own{};
    Result<void> outcome = graph->stage(stage, own);
    if (info != nullptr) write_sized(own, *info);
    return outcome;
  });
}
