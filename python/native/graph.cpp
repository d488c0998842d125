#include "graph.hpp"

#include <algorithm>

namespace ct::python {

Graph::Graph(const SharedConnection& connection, const Options& options, std::uint32_t depth,
             bool drops_late)
    : connection_(connection) {
  const cotenant_graph_options plain{.size = sizeof plain,
                                     .flags = drops_late ? std::uint32_t{COTENANT_DROP_LATE} : 0U,
                                     .depth = depth,
                                     .device = or_null(options.device),
                                     .deadline_ns = options.deadline_ns};
  cotenant_graph* graph = nullptr;
  python::check(cotenant_graph_create(connection->get(), &plain, &graph));
  handle_ = {graph, {connection}};
}

cotenant_graph* Graph::get() const {
  connection_->get();  // refuses a forked child
  return handle_.get();
}

void Graph::add_input(const std::string& value) const {
  python::check(cotenant_graph_add_input(get(), value.c_str()));
}

void Graph::add_output(const std::string& value) const {
  python::check(cotenant_graph_add_output(get(), value.c_str()));
}

void Graph::add_constant(const std::string& value, py::handle array) const {
  const View view(array, false);
  python::check(unlocked([&] {
    return cotenant_graph_add_constant(get(), value.c_str(), view.data(), view.bytes());
  }));
}

void Graph::add_stage(const Kernel& kernel, const std::vector<std::string>& values,
                      const Options& options) const {
  std::vector<const char*> names;
  names.reserve(values.size());
  for (const std::string& value : values) names.push_back(value.c_str());
  const cotenant_job_options plain = options.for_job(0);
  python::check(cotenant_graph_add_stage(get(), kernel.get(), names.data(), names.size(), &plain));
}

void Graph::check() const { python::check(cotenant_graph_check(get())); }

const char* Graph::home(const std::string& value) const {
  return cotenant_graph_home(get(), value.c_str());
}

void Graph::push(const py::list& arrays, const std::vector<std::uint64_t>& groups) const {
  std::vector<View> views;
  std::vector<cotenant_memory> inputs;
  for (const py::handle array : arrays) {
    const View& view = views.emplace_back(array, false);
    inputs.push_back({view.data(), view.bytes()});
  }
  python::check(unlocked(
      [&] { return cotenant_graph_push(get(), inputs.data(), inputs.size(), groups.data()); }));
}

py::object Graph::take(bool blocks) const {
  cotenant_graph_item item{.size = sizeof item};
  cotenant_status status = COTENANT_TIMEOUT;
  wait_interruptibly([&] {
    status = cotenant_graph_wait(get(), blocks ? kSignalGapNs : 0, &item);
    // An item's own failure is no failure of the wait.
    return item.pushed_ns != 0 || (status == COTENANT_TIMEOUT && !blocks) ? COTENANT_OK : status;
  });
  if (status == COTENANT_TIMEOUT) return py::none();
  return py::make_tuple(item.late != 0, item.finished_ns - item.pushed_ns, static_cast<int>(status),
                        py::bytes(status == COTENANT_OK ? "" : cotenant_last_error()));
}

void Graph::read(std::size_t output, py::handle array) const {
  const View view(array, true);
  cotenant_memory memory{};
  python::check(cotenant_graph_output(get(), output, &memory));
  unlocked([&] {
    return std::copy_n(static_cast<const std::byte*>(memory.data),
                       std::min(memory.bytes, view.bytes()), static_cast<std::byte*>(view.data()));
  });
}

}  // namespace ct::python
