#include "worker/crash.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <vector>

namespace ct::worker {
namespace {

wire::WorkerArea* worker_area = nullptr;
thread_local wire::SlotArea* own_slot = nullptr;

// Returns if the thread is no slot's, such as one that a kernel started or forked.
void report_and_park(int cause) {
  if (own_slot == nullptr) return;
  own_slot->crash.store(cause);
  worker_area->daemon.ring(wire::kWorkerDoorbellFd);
  while (true) ::pause();
}

void on_fault(int signal) {
  report_and_park(signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// exit() destroys its own thread's objects first, so this stops it before it destroys the statics
// that other kernels are using.
struct ExitGuard {
  ~ExitGuard() { report_and_park(wire::kCalledExit); }
};

}  // namespace

void install_crash_handlers(wire::WorkerArea& area) {
  worker_area = &area;
  struct sigaction action {};
  action.sa_handler = on_fault;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS}) {
    ::sigaction(signal, &action, nullptr);
  }
  ::pthread_atfork(nullptr, nullptr, [] { own_slot = nullptr; });
}

void blame_this_thread_on(wire::SlotArea& slot) {
  // The handler needs a stack of its own when the fault is that the kernel overflowed its one.
  thread_local std::vector<char> handler_stack(std::size_t{64} << 10U);
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  ::sigaltstack(&stack, nullptr);
  thread_local const ExitGuard guard;
  own_slot = &slot;
}

}  // namespace ct::worker
