// A real daemon with the kernels of kernels.c, and a client of it.
#pragma once

#include <atomic>
#include <cotenant/cotenant.hpp>

#include "tests/daemon/kernels.h"
#include "tests/support/command.hpp"

namespace ct::test {

using cotenant::Buffer;
using cotenant::Client;
using cotenant::Future;
using Numbers = Buffer<std::int32_t>;
using Counts = Buffer<std::uint32_t>;

// For memory that a running kernel reads or writes.
inline std::atomic_ref<std::int32_t> live(const Numbers& buffer, std::size_t index = 0) {
  return std::atomic_ref(buffer[index]);
}

struct Failure {
  cotenant_status status = COTENANT_OK;
  std::string message;
};

Failure failure_of(const std::function<void()>& action);
inline Failure failure_of(const Future& job) {
  return failure_of([&] { job.get(); });
}

inline auto fails_with(cotenant_status status, const std::string& words) {
  return testing::FieldsAre(status, testing::HasSubstr(words));
}

// A job of `gated` that has entered its one group, and stays until `open`.
struct Gated {
  explicit Gated(const Client& client, const std::string& kernel = "gated");
  void open() const { live(gate) = 0; }

  Numbers gate;
  Numbers entered;
  Future job;
};

// What a process holds.
struct Footprint {
  std::size_t descriptors = 0;
  std::size_t shared_mappings = 0;
  std::size_t descendants = 0;
  bool operator==(const Footprint&) const = default;
};

Footprint footprint_of(pid_t pid);

// Whether the process comes back to `before`, which may count descriptors that were about to close.
testing::AssertionResult shrinks_to(pid_t pid, const Footprint& before);

// Of the processes below `ancestor`, those with this name; all if it is empty.
std::vector<pid_t> descendants_of(pid_t ancestor, const std::string& name = {});

// A forked copy of the test, which ends with what `body` returns, or is killed with this object.
class ChildProcess {
 public:
  explicit ChildProcess(const std::function<int()>& body);
  ~ChildProcess() { kill(); }

  void kill();
  int finish();

 private:
  pid_t pid_;
};

class DaemonTest : public CommandTest {
 protected:
  void SetUp() override { serve({"--cpu-slots", "2", "--no-gpu"}); }

  // With a client, and the kernels added for the CPU.
  void serve(const Arguments& options, std::vector<std::string> environment = {});

  Client connect(bool daemon_fed = false) const {
    return Client({.socket = path("socket"), .daemon_fed = daemon_fed});
  }
  const Client& client() const { return client_.value(); }
  Json ask(const std::string& topic) const { return Json::parse(client().query(topic)); }

  // The state of the only job of this kernel that `ps` lists, and how many slots it holds.
  bool comes_to(const std::string& kernel, const std::string& state, int slots) const;

  // No job is left, and every slot is free and works.
  void expect_healthy() const;

  static std::string test_kernels();

 private:
  std::optional<Client> client_;
};

}  // namespace ct::test
