// One client of the daemon, which submits its jobs on time and checks their outputs.
#pragma once

#include <atomic>
#include <cotenant/cotenant.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "replay/job.hpp"
#include "replay/material.hpp"

namespace ct::replay {

// Jobs start at different positions of their material, so that one job's output is not another's.
inline constexpr std::uint64_t kStartPositions = 8;

// A round is prepare, run, verify. Whatever costs time is done in the first and the last, unless
// the outputs exceed the allowance: then buffers are checked and replaced during the run.
// Failures of the connection throw cotenant::Error; those of one job are its outcome.
class Tenant {
 public:
  struct Reports {
    std::span<Outcome> outcomes;  // by the index of the job
    std::atomic<std::uint64_t>* ended = nullptr;
    std::function<void(const std::string&)> problem;
  };

  // `materials` and whatever `reports` refers to must outlive it.
  Tenant(const std::string& socket, const std::string& label, std::span<const Material> materials,
         Reports reports);

  // Takes those of `jobs` that belong to `process`. One job's outputs are always allowed.
  void prepare(std::span<const Job> jobs, std::uint32_t process, std::uint64_t allowance_bytes);

  // Returns when its last job has ended.
  void run(Nanos start);

  void verify();

 private:
  using Memory = cotenant::Buffer<std::byte>;

  // What the jobs of one material share.
  struct Inputs {
    std::optional<cotenant::Kernel> kernel;
    std::uint64_t groups = 0;
    std::vector<Memory> buffers;  // by parameter; none for those that are written
  };

  struct Entry {
    Job job;
    std::size_t index = 0;
    std::uint64_t output_bytes = 0;
    std::optional<Memory> outputs;  // all written arguments, end to end
    cotenant::Future future;
    Nanos submitted{};
    std::optional<Nanos> given_up;  // when it was cancelled
  };

  void prepare_inputs();
  bool prepare_next();
  std::vector<cotenant_arg> arguments(const Entry& entry) const;
  void submit(Entry& entry);
  Nanos cancel_those_due();
  void collect_ended(bool all);
  void collect(Entry& entry);
  void record_failure(const Entry& entry, const cotenant::Error& error);
  void check_oldest();
  void idle(Nanos until);
  void report(const Entry& entry, const std::string& problem) const;

  cotenant::Client client_;
  std::span<const Material> materials_;
  Reports reports_;
  std::vector<Inputs> inputs_;  // by material

  std::vector<Entry> entries_;  // by arrival
  std::size_t prepared_ = 0;    // entries before this one have had their outputs poisoned
  std::deque<Entry*> running_;
  std::deque<Entry*> unchecked_;
  std::multimap<Nanos, Entry*> to_cancel_;  // submitted jobs, by when
  std::uint64_t allowance_bytes_ = 0;
  std::uint64_t held_bytes_ = 0;
  Nanos start_{};
  Nanos last_sweep_{};
};

}  // namespace ct::replay
