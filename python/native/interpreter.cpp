#include "interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

namespace ct::python {

void take_lock_back(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {  // only the unwinding of pthread_exit
    while (true) ::pause();
  }
}

View::View(py::handle object, bool is_written) {
  if (PyObject_GetBuffer(object.ptr(), &buffer_, is_written ? PyBUF_WRITABLE : PyBUF_SIMPLE) != 0)
    throw py::error_already_set();
}

unsigned fork_generation() {
  static unsigned forks = 0;
  [[maybe_unused]] static const int registered =
      ::pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace ct::python
