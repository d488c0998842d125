#include "artico3/execution.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::artico3 {
namespace {

// A job keeps its slot to the end, so it must be short enough for other tenants to get a turn.
constexpr Nanos kJobTime = std::chrono::milliseconds(2);
constexpr std::size_t kMaxJobWords = std::size_t{1} << 18U;

// On a CPU the group has run once for each member. Leaves the agreed words with the first.
void vote_on_received(const Accelerator& members) {
  const std::span<std::uint32_t> agreed = members[0]->received();
  const auto agrees = [&](Instance* other) {
    return std::ranges::equal(other->received(), agreed);
  };
  if (std::all_of(members.begin() + 1, members.end(), agrees)) return;
  for (std::size_t i = 0; i < agreed.size(); ++i)
    agreed[i] = read_voted(members, [&](const Instance& member) { return member.received()[i]; });
}

}  // namespace

Execution::Execution(Program& program, const Shape& created, std::vector<Port> ports,
                     std::size_t rounds)
    : program_(&program), created_(created), ports_(std::move(ports)), rounds_(rounds) {}

Result<Execution> Execution::plan(Program& program, const Shape& created, std::vector<Port> ports,
                                  std::size_t rounds) {
  Execution execution(program, created, std::move(ports), rounds);
  if (execution.count({Role::constant, Role::in, Role::inout}) == 0) {
    return fail(COTENANT_INVALID,
                "it has no constant, input or inout port; add one with artico3_alloc");
  }
  std::vector<std::string> constants;
  for (const Port& port : execution.ports_) {
    if (port.role == Role::constant) constants.push_back(port.name);
    if (rounds == 0 || execution.slice(port, 0).size() <= created.bank_words) continue;
    return fail(COTENANT_INVALID, "port '{}' has {} words for a round, but a bank holds {}; {}",
                printable(port.name), execution.slice(port, 0).size(), created.bank_words,
                port.role == Role::constant ? "make the banks larger" : "use more rounds");
  }
  if (!program.code.on_fpga)
    execution.places_ = place_parameters(program.code, program.slot, constants);
  return execution;
}

std::uint32_t Execution::count(std::initializer_list<Role> roles) const {
  return std::ranges::count_if(
      ports_, [&](const Port& port) { return std::ranges::count(roles, port.role) > 0; });
}

std::span<std::uint32_t> Execution::slice(const Port& port, std::size_t round) const {
  if (port.role == Role::constant) return port.words;
  if (round >= rounds_) return {};
  const std::size_t words = port.words.size() / rounds_;
  return port.words.subspan(round * words, words);
}

// An FPGA runs a whole group in one job, and votes itself.
std::span<Instance* const> Execution::runners(const Accelerator& members) const {
  return std::span(members).first(program_->code.on_fpga ? 1 : members.size());
}

cotenant_a3_plan Execution::plan_wave(std::size_t accelerators, bool sends_constants) const {
  const std::uint32_t bank = created_.bank_words;
  cotenant_a3_plan plan{.later_offset = bank * count({Role::constant}),
                        .later_words = bank * count({Role::in, Role::inout})};
  plan.first_offset = sends_constants ? 0 : plan.later_offset;
  plan.first_words = plan.later_offset + plan.later_words - plan.first_offset;
  if (const std::uint32_t read = count({Role::inout, Role::out}); read > 0)
    plan.received_words = program_->slot.words() - bank * (created_.banks - read);

  const std::size_t by_time = kJobTime / std::max(program_->round_time, Nanos(1));
  const std::size_t by_size = kMaxJobWords / std::max({plan.later_words, plan.received_words, 1U});
  const std::size_t whole_batches = (rounds_ - next_round_) / accelerators;
  plan.rounds = std::max<std::size_t>(std::min({by_time, by_size, whole_batches}), 1);
  return plan;
}

Result<void> Execution::gather(const Share& share, const cotenant_a3_plan& plan) const {
  SharedWords& sent = share.members[0]->sent();
  CT_TRY(sent.resize(plan.first_words + std::size_t{plan.rounds - 1} * plan.later_words));
  auto bank = sent.words().begin();
  for (std::size_t batch = 0; batch < plan.rounds; ++batch) {
    for (const Port& port : ports_) {
      const bool is_resident = port.role == Role::constant && (batch > 0 || plan.first_offset > 0);
      if (is_resident || port.role == Role::out) continue;
      const auto end = bank + created_.bank_words;
      std::fill(std::ranges::copy(slice(port, share.first + batch * share.step), bank).out, end, 0);
      bank = end;
    }
  }
  return {};
}

Result<void> Execution::start(const Share& share, const cotenant_a3_plan& plan) const {
  CT_TRY(gather(share, plan));
  const std::uint32_t redundancy =
      program_->code.on_fpga ? std::min(share.members.size(), kMaxVoters) : 1;
  for (Instance* runner : runners(share.members))
    CT_TRY(runner->start(plan, share.members[0]->sent(), places_, redundancy));
  return {};
}

Result<void> Execution::finish(const Share& share, const cotenant_a3_plan& plan) {
  const Accelerator& members = share.members;
  Result<cotenant_job_info> ended;
  for (Instance* runner : runners(members)) {
    // Each is waited for even after a failure, since its buffers may be used again.
    auto info = runner->finish();
    if (ended) ended = std::move(info);
  }
  CT_TRY(ended);
  if (!is_filler(share)) program_->round_time = Nanos(ended->busy_ns) / plan.rounds;
  if (!program_->code.on_fpga) {
    vote_on_received(members);
    return {};
  }
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i < kMaxVoters) members[i]->errors += ended->mismatches[i];
    if (i > 0) members[i]->copy_state(*members[0]);
  }
  return {};
}

void Execution::scatter(const Share& share, const cotenant_a3_plan& plan) const {
  for (std::size_t batch = 0; batch < plan.rounds; ++batch) {
    auto bank = share.members[0]->received().begin() + batch * plan.received_words;
    for (const Port& port : ports_) {
      if (port.role != Role::inout && port.role != Role::out) continue;
      const std::span<std::uint32_t> words = slice(port, share.first + batch * share.step);
      std::copy_n(bank, words.size(), words.begin());
      bank += created_.bank_words;
    }
  }
}

Result<void> Execution::run_shares(std::span<const Share> shares, const cotenant_a3_plan& plan) {
  for (const Share& share : shares) CT_TRY(start(share, plan));
  Result<void> outcome;
  for (const Share& share : shares) {
    const Result<void> finished = finish(share, plan);
    if (finished) scatter(share, plan);
    if (outcome) outcome = finished;
  }
  return outcome;
}

// Spare accelerators run on zeros, which a kernel may count on, as when it sums into a register.
// But zeros can also make it divide by zero or index by -1, which only a CPU minds.
Result<void> Execution::run_filler(std::span<const Share> shares, const cotenant_a3_plan& plan) {
  if (program_->survives_filler) {
    Result<void> ran = run_shares(shares, plan);
    if (ran || program_->code.on_fpga || ran.error().status != COTENANT_KERNEL_FAILED) return ran;
    program_->survives_filler = false;
    fmt::print(stderr,
               "artico3: kernel '{}' crashed on the zeros that a spare accelerator gets in a short "
               "batch. Its spare accelerators now stay idle, and all kernels' static variables "
               "start afresh\n",
               program_->code.name);
  }
  for (const Share& share : shares) {
    CT_TRY(gather(share, plan));
    for (Instance* member : share.members)
      member->write_memory(plan.first_offset, share.members[0]->sent().words());
  }
  return {};
}

Result<void> Execution::run_wave(std::span<const Accelerator> accelerators, bool sends_constants) {
  const cotenant_a3_plan plan = plan_wave(accelerators.size(), sends_constants);
  std::vector<Share> shares;
  shares.reserve(accelerators.size());
  for (const Accelerator& members : accelerators)
    shares.push_back({members, next_round_ + shares.size(), accelerators.size()});
  const std::size_t busy = std::min(shares.size(), rounds_ - next_round_);
  CT_TRY(run_shares(std::span(shares).first(busy), plan));
  CT_TRY(run_filler(std::span(shares).subspan(busy), plan));
  next_round_ += busy * plan.rounds;
  return {};
}

}  // namespace ct::artico3
