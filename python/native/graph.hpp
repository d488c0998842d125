// A graph on Python's arrays, which are copied in and out.
#pragma once

#include <cotenant/graph.h>

#include "work.hpp"

namespace ct::python {

class Graph {
 public:
  // Of `options`, the device and the deadline count.
  Graph(const SharedConnection& connection, const Options& options, std::uint32_t depth,
        bool drops_late);

  void add_input(const std::string& value) const;
  void add_output(const std::string& value) const;
  void add_constant(const std::string& value, py::handle array) const;
  void add_stage(const Kernel& kernel, const std::vector<std::string>& values,
                 const Options& options) const;
  void check() const;
  const char* home(const std::string& value) const;

  bool has_room() const { return cotenant_graph_has_room(get()) != 0; }
  void push(const py::list& arrays, const std::vector<std::uint64_t>& groups) const;
  // The oldest item's lateness, nanoseconds, status and message, if it has ended.
  py::object take(bool blocks) const;
  // Throws the failure of that output of the item last taken.
  void read(std::size_t output, py::handle array) const;
  void close() { handle_.reset(); }

 private:
  cotenant_graph* get() const;

  SharedConnection connection_;
  Owned<cotenant_graph, cotenant_graph_destroy> handle_;
};

}  // namespace ct::python
