// The C++ wrapper over graph.h, whose contracts hold here too. Failures throw cotenant::Error.
// Inputs and constants are numbers or contiguous ranges, as for a farm.
#pragma once

#include <cotenant/graph.h>

#include <cotenant/farm.hpp>

namespace cotenant {

struct GraphOptions {
  std::uint32_t depth = 0;              // the most items under way; 0: 4
  std::string device{};                 // for the stages that name none
  std::chrono::nanoseconds deadline{};  // of each item, from its push; 0: none
  bool drop_late = false;               // cancel what is left of an item at its deadline
};

class Graph {
 public:
  // It lasts until its graph takes the next.
  class Item {
   public:
    std::uint64_t number() const { return info_.number; }
    bool late() const { return info_.late != 0; }
    std::chrono::nanoseconds latency() const {
      return std::chrono::nanoseconds(info_.finished_ns - info_.pushed_ns);
    }

    // The first stage that failed, if any did.
    const std::optional<Error>& failure() const { return failure_; }

    // Throws if its stage failed, or one that it depends on. Outputs count in the order added.
    template <typename T>
    std::span<const T> output(std::size_t index = 0) const {
      cotenant_memory memory{};
      detail::check(cotenant_graph_output(graph_->handle_.get(), index, &memory));
      graph_->check_type(graph_->outputs_[index], detail::element_type<T>());
      return {static_cast<const T*>(memory.data), memory.bytes / sizeof(T)};
    }

    // Likewise.
    cotenant_job_info stage(std::size_t index) const {
      cotenant_job_info info{};
      info.size = sizeof info;
      detail::check(cotenant_graph_stage(graph_->handle_.get(), index, &info));
      return info;
    }

   private:
    friend class Graph;
    const Graph* graph_ = nullptr;
    cotenant_graph_item info_{sizeof info_, 0, 0, 0, 0};
    std::optional<Error> failure_;
  };

  explicit Graph(const Client& client, const GraphOptions& options = {}) {
    const cotenant_graph_options plain{sizeof plain,
                                       options.drop_late ? std::uint32_t{COTENANT_DROP_LATE} : 0U,
                                       options.depth,
                                       0,
                                       detail::or_null(options.device),
                                       options.deadline.count()};
    cotenant_graph* graph = nullptr;
    detail::check(cotenant_graph_create(client.connection_.get(), &plain, &graph));
    handle_ = {graph, {client.connection_}};
  }

  // Of kernels that each take one argument and write one, with one input and one output.
  static Graph pipeline(const Client& client, const std::vector<Kernel>& kernels,
                        const GraphOptions& options = {}) {
    Graph graph(client, options);
    const auto name = [](std::size_t place) { return "value_" + std::to_string(place); };
    graph.input(name(0)).output(name(kernels.size()));
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      std::vector values{name(i), name(i + 1)};
      if (kernels[i].signature().starts_with("out ")) std::swap(values[0], values[1]);
      if (kernels[i].signature().starts_with("inout ")) values = {name(i) + ">" + name(i + 1)};
      graph.stage(kernels[i], values);
    }
    return graph;
  }

  Graph& input(const std::string& value) {
    detail::check(cotenant_graph_add_input(handle_.get(), value.c_str()));
    inputs_.push_back(value);
    return *this;
  }

  Graph& output(const std::string& value) {
    detail::check(cotenant_graph_add_output(handle_.get(), value.c_str()));
    outputs_.push_back(value);
    return *this;
  }

  template <typename T>
  Graph& constant(const std::string& value, const T& contents) {
    const detail::FarmArgument argument = detail::farm_argument(contents);
    detail::check(cotenant_graph_add_constant(handle_.get(), value.c_str(), argument.memory.data,
                                              argument.memory.bytes));
    unchecked_constants_.emplace_back(value, argument.type);
    return *this;
  }

  // Its jobs have the kernel's options.
  Graph& stage(const Kernel& kernel, const std::vector<std::string>& values) {
    std::vector<const char*> names;
    names.reserve(values.size());
    for (const std::string& value : values) names.push_back(value.c_str());
    const cotenant_job_options options = kernel.plain_options();
    detail::check(cotenant_graph_add_stage(handle_.get(), kernel.handle_, names.data(),
                                           names.size(), &options));
    return *this;
  }

  void check() {
    detail::check(cotenant_graph_check(handle_.get()));
    for (const auto& [value, type] : unchecked_constants_) check_type(value, type);
    unchecked_constants_.clear();
  }

  // The device on which that value stays; empty if it passes through the host.
  std::string home(const std::string& value) {
    check();
    const char* device = cotenant_graph_home(handle_.get(), value.c_str());
    return device != nullptr ? device : "";
  }

  bool has_room() const { return cotenant_graph_has_room(handle_.get()) != 0; }
  std::size_t under_way() const { return under_way_; }

  template <typename... Inputs>
  void push(const Inputs&... inputs) {
    check();
    std::vector<cotenant_memory> memories;
    for (const detail::FarmArgument& one :
         std::vector<detail::FarmArgument>{detail::farm_argument(inputs)...}) {
      if (memories.size() < inputs_.size()) check_type(inputs_[memories.size()], one.type);
      memories.push_back(one.memory);
    }
    detail::check(cotenant_graph_push(handle_.get(), memories.data(), memories.size(), nullptr));
    ++under_way_;
  }

  // The oldest item, once it has ended. One that failed throws only when it is asked for an output.
  Item take() { return *take_within(COTENANT_FOREVER); }
  std::optional<Item> take_for(std::chrono::nanoseconds timeout) {
    return take_within(std::max<std::int64_t>(timeout.count(), 0));
  }

  // `source()` gives a std::optional of one input or a std::tuple of several, until that is empty.
  // It is not called while the graph is full. `sink` gets each Item in order.
  template <typename Source, typename Sink>
  void stream(Source source, Sink sink) {
    while (true) {
      while (under_way_ > 0) {
        const std::optional<Item> ended = take_within(has_room() ? 0 : COTENANT_FOREVER);
        if (!ended) break;
        sink(*ended);
      }
      const auto next = source();
      if (!next) break;
      std::apply([&](const auto&... inputs) { push(inputs...); }, detail::references_to(*next));
    }
    while (under_way_ > 0) sink(take());
  }

 private:
  std::optional<Item> take_within(std::int64_t timeout_ns) {
    Item item;
    item.graph_ = this;
    const cotenant_status status = cotenant_graph_wait(handle_.get(), timeout_ns, &item.info_);
    if (status == COTENANT_TIMEOUT) return std::nullopt;
    if (item.info_.pushed_ns == 0) detail::check(status);
    if (status != COTENANT_OK) item.failure_.emplace(status, cotenant_last_error());
    --under_way_;
    return item;
  }

  // A structure has no type, and is taken for its bytes.
  void check_type(const std::string& value, const std::string& type) const {
    const char* wanted = cotenant_graph_type(handle_.get(), value.c_str());
    if (wanted != nullptr && !type.empty() && type != wanted)
      throw Error(COTENANT_INVALID, "value '" + value + "' holds " + wanted + ", not " + type);
  }

  std::unique_ptr<cotenant_graph, detail::Freer<cotenant_graph, cotenant_graph_destroy>> handle_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::vector<std::pair<std::string, std::string>> unchecked_constants_;
  std::size_t under_way_ = 0;
};

}  // namespace cotenant
