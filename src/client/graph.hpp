// What a cotenant_graph handle stands for: items, whose stages become jobs as their values are
// ready.
#pragma once

#include <cotenant/graph.h>

#include <list>

#include "client/graph_plan.hpp"

struct cotenant_graph {
  static ct::Result<std::unique_ptr<cotenant_graph>> create(cotenant_client& client,
                                                            const cotenant_graph_options& options);

  cotenant_graph(cotenant_client& client, const cotenant_graph_options& options);
  cotenant_graph(const cotenant_graph&) = delete;
  cotenant_graph& operator=(const cotenant_graph&) = delete;
  ~cotenant_graph();

  // As the C functions of these names.
  ct::Result<void> add_input(std::string_view name);
  ct::Result<void> add_output(std::string_view name);
  ct::Result<void> add_constant(std::string_view name, std::span<const std::byte> contents);
  ct::Result<void> add_stage(cotenant_kernel& kernel, std::span<const char* const> names,
                             cotenant_job_options options);
  ct::Result<void> check() { return plan_.check(); }
  const char* type(std::string_view name) const;
  const char* home(std::string_view name) const;
  bool has_room() const { return items_.size() < depth_; }
  ct::Result<void> push(std::span<const cotenant_memory> inputs, const std::uint64_t* groups);
  ct::Result<void> wait(ct::Nanos timeout, cotenant_graph_item& info);
  ct::Result<void> output(std::size_t index, cotenant_memory& memory) const;
  ct::Result<void> stage(std::size_t index, cotenant_job_info& info) const;

 private:
  using Plan = ct::client::GraphPlan;

  struct Storage {
    ct::client::OwnedBuffer buffer;  // kept from item to item, so it may be larger
    std::uint64_t bytes = 0;
  };

  struct Step {
    std::uint64_t groups = 0;
    cotenant_job* job = nullptr;  // while it runs
    bool has_ended = false;
    std::optional<ct::Error> error;
    std::size_t cause = 0;  // the stage whose own error that is
    cotenant_job_info info{};
  };

  struct Item {
    std::vector<Storage> storage;  // by value
    std::vector<Step> steps;       // by stage
    std::size_t ended = 0;         // steps
    std::uint64_t losses = 0;      // of the graph, when its buffers were made
    std::uint64_t number = 0;
    ct::Nanos pushed{};
    ct::Nanos finished{};
    bool is_dropped = false;
  };

  const Storage& storage_of(const Item& item, std::size_t value) const;
  ct::Result<void> settle_constants();
  ct::Result<void> prepare(Item& item, std::span<const cotenant_memory> inputs,
                           const std::uint64_t* groups);
  ct::Result<void> reserve(Item& item, std::size_t value, std::uint64_t bytes);
  void start_what_is_ready(Item& item);
  ct::Result<cotenant_job*> submit(const Item& item, std::size_t stage);
  void end(Item& item, std::size_t stage, std::optional<ct::Error> error);
  // Whether a job ended within the time.
  bool collect(ct::Nanos timeout);
  // Returns the time until the next is due.
  ct::Nanos drop_late_items();

  cotenant_client& client_;
  std::string device_;
  std::size_t depth_;
  ct::Nanos deadline_;
  bool drops_late_;
  Plan plan_;
  std::vector<std::size_t> inputs_;  // values, as are the next two's keys
  std::vector<std::size_t> outputs_;
  std::map<std::size_t, Storage> constants_;

  std::list<Item> items_;  // under way, the oldest first
  std::list<Item> taken_;  // one at most
  std::list<Item> spare_;
  std::uint64_t pushed_ = 0;
  std::uint64_t losses_ = 0;  // of a device or the daemon, and so of what stayed there
  std::optional<std::uint64_t> constants_settled_at_;
};
