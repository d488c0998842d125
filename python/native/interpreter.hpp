// Living inside Python: its lock, its signals, its buffers and its forks.
#pragma once

#include <cotenant/cotenant.h>
#include <pybind11/pybind11.h>

#include <cotenant/cotenant.hpp>
#include <exception>

namespace ct::python {

namespace py = pybind11;
using cotenant::detail::check;

// How long a wait goes without looking for Ctrl-C.
inline constexpr std::int64_t kSignalGapNs = 20'000'000;

// Where Python would end a thread that outlives it, this parks the thread, since unwinding would
// free Python's objects without its lock.
void take_lock_back(PyThreadState* state);

// Runs `body`, which must touch no Python object, while other threads run.
template <typename Body>
auto unlocked(const Body& body) {
  decltype(body()) result{};
  std::exception_ptr thrown;
  PyThreadState* const state = PyEval_SaveThread();
  try {
    result = body();
  } catch (const std::exception&) {
    thrown = std::current_exception();
  }
  take_lock_back(state);
  if (thrown) std::rethrow_exception(thrown);
  return result;
}

// Repeats `wait`, unlocked, until it gives another status than COTENANT_TIMEOUT, and throws that if
// it is a failure. So does a signal's handler.
template <typename Wait>
void wait_interruptibly(const Wait& wait) {
  cotenant_status status = COTENANT_TIMEOUT;
  while ((status = unlocked(wait)) == COTENANT_TIMEOUT) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
  check(status);
}

// A contiguous object's bytes, which stay where they are while this lives.
class View {
 public:
  View(py::handle object, bool is_written);
  View(View&& other) noexcept : buffer_(other.buffer_) { other.buffer_.obj = nullptr; }
  View& operator=(View&&) = delete;
  ~View() { PyBuffer_Release(&buffer_); }

  void* data() const { return buffer_.buf; }
  std::size_t bytes() const { return static_cast<std::size_t>(buffer_.len); }

 private:
  Py_buffer buffer_{};
};

// Differs between a process and its forked child.
unsigned fork_generation();

}  // namespace ct::python
