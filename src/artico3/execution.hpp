// One artico3_kernel_execute: deals rounds out to logical accelerators, and gathers their output.
//
// It goes in waves. A wave is one job on every accelerator, of as many batches as make that job
// worth its dispatch. Between waves, slots may change.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "artico3/instance.hpp"
#include "artico3/voter.hpp"
#include "core/ids.hpp"

namespace ct::artico3 {

struct Port {
  Role role = Role::in;
  std::string name;
  std::span<std::uint32_t> words;  // for all rounds
};

// A group's members by rising slot, or one slot alone.
using Accelerator = std::vector<Instance*>;

// The word that the accelerator's members agree on, given each one's. Counts their errors.
template <typename WordOf>
std::uint32_t read_voted(const Accelerator& members, const WordOf& word_of) {
  std::array<std::uint32_t, kMaxVoters> words{};
  const std::size_t voters = std::min(members.size(), kMaxVoters);
  for (std::size_t i = 0; i < voters; ++i) words[i] = word_of(*members[i]);
  const Verdict verdict = vote(std::span(words).first(voters));
  for (std::size_t i = 0; i < voters; ++i) members[i]->errors += verdict.blamed >> i & 1U;
  return verdict.word;
}

// A kernel that has been loaded, and what its executions have shown.
struct Program {
  Code code;
  Shape slot;
  Nanos round_time = Nanos::max();
  bool survives_filler = true;
};

class Execution {
 public:
  // `ports` are in the order of their banks. Their words and `program` must outlive it.
  static Result<Execution> plan(Program& program, const Shape& created, std::vector<Port> ports,
                                std::size_t rounds);

  bool done() const { return next_round_ == rounds_; }

  // Blocks. After a failure the buffers and the slots hold anything.
  Result<void> run_wave(std::span<const Accelerator> accelerators, bool sends_constants);

 private:
  // What one accelerator does in a wave: rounds first, first + step and so on, or else filler.
  struct Share {
    const Accelerator& members;
    std::size_t first;
    std::size_t step;
  };

  Execution(Program& program, const Shape& created, std::vector<Port> ports, std::size_t rounds);

  std::uint32_t count(std::initializer_list<Role> roles) const;
  std::span<std::uint32_t> slice(const Port& port, std::size_t round) const;
  std::span<Instance* const> runners(const Accelerator& members) const;
  cotenant_a3_plan plan_wave(std::size_t accelerators, bool sends_constants) const;
  bool is_filler(const Share& share) const { return share.first >= rounds_; }

  Result<void> gather(const Share& share, const cotenant_a3_plan& plan) const;
  Result<void> start(const Share& share, const cotenant_a3_plan& plan) const;
  Result<void> finish(const Share& share, const cotenant_a3_plan& plan);
  void scatter(const Share& share, const cotenant_a3_plan& plan) const;
  Result<void> run_shares(std::span<const Share> shares, const cotenant_a3_plan& plan);
  Result<void> run_filler(std::span<const Share> shares, const cotenant_a3_plan& plan);

  Program* program_;
  Shape created_;
  std::vector<Port> ports_;
  std::vector<std::uint32_t> places_;
  std::size_t rounds_;
  std::size_t next_round_ = 0;
};

}  // namespace ct::artico3
