// The ARTICo³ convention of fpga/artico3_call.h: some rounds, on what the last call left behind.
#include "fpga/artico3_call.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "device/fpga/call.hpp"

namespace ct::fpga {
namespace {

// A call cannot be paused, and rounds that move no words are bounded by nothing else.
constexpr std::uint32_t kMaxRounds = 1U << 20U;

// Whoever knows a stamp is given the banks that it names, so it must not be guessable.
std::uint64_t new_stamp() {
  thread_local std::random_device source;
  return std::uint64_t{source()} << 32U | source() | 1U;
}

class Artico3Call final : public Call {
 public:
  explicit Artico3Call(const Work& work)
      : work_(work),
        design_(program_of(*work.kernel)->design()),
        registers_(design_.registers.size()),
        memory_(design_.words()) {}

  // The client could change its memory under us, so the plan is copied before it is checked.
  Result<void> read_plan() {
    if (work_.layout.groups != 1)
      return fail(COTENANT_INVALID, "an ARTICo3 call is one group, not {}", work_.layout.groups);
    std::memcpy(&plan_, argument(kPlan).data(), sizeof plan_);
    if ((plan_.flags & ~std::uint32_t{COTENANT_A3_RESET}) != 0 || plan_.reserved != 0) {
      return fail(COTENANT_VERSION,
                  "the ARTICo3 plan has flags that this release does not know; use its library");
    }
    CT_TRY(check_block(plan_.first_offset, plan_.first_words));
    CT_TRY(check_block(plan_.later_offset, plan_.later_words));
    CT_TRY(check_block(0, plan_.received_words));
    const std::uint64_t rounds = plan_.rounds;
    CT_TRY(
        check_size(kSent, rounds == 0 ? 0 : plan_.first_words + (rounds - 1) * plan_.later_words));
    CT_TRY(check_size(kReceived, rounds * plan_.received_words));
    if (rounds > kMaxRounds)
      return fail(COTENANT_LIMIT, "an ARTICo3 call has at most {} rounds; split it", kMaxRounds);
    return check_size(kState, sizeof header_ / 4 + registers_.size() + memory_.size());
  }

  ChunkLimits limits() const override { return {.max_groups = 1}; }

  Result<std::int32_t> run(Accelerator& accelerator, GroupRange /*groups*/) override {
    read_state();
    CT_TRY(restore(accelerator));
    const WordRange results{design_.words() - plan_.received_words, plan_.received_words};
    const std::uint32_t* sent = argument(kSent).data();
    std::uint32_t* received = argument(kReceived).data();
    for (std::uint32_t round = 0; round < plan_.rounds; ++round) {
      const WordRange block = block_of(round);
      CT_ASSIGN(header_.cycles, accelerator.run({}, block.first, {sent, block.count}));
      sent += block.count;
      CT_TRY(accelerator.receive(results.first, results.of(memory_)));
      received = std::ranges::copy(results.of(memory_), received).out;
      header_.values = results.count == 0 ? header_.values + block.count : 0;
    }
    CT_TRY(save(accelerator, plan_.rounds == 0 ? 0 : results.first));
    write_state();
    return 0;
  }

 private:
  enum Position : std::uint8_t { kPlan, kSent, kReceived, kState };

  std::span<std::uint32_t> argument(Position position) const {
    return {reinterpret_cast<std::uint32_t*>(address_of(work_.args[position])),
            static_cast<std::size_t>(work_.layout.args[position].count)};
  }

  Result<void> check_block(std::uint64_t offset, std::uint64_t words) const {
    if (offset + words <= design_.words()) return {};
    return fail(COTENANT_INVALID,
                "the ARTICo3 plan moves {} words at word {}, and the design has {}; give "
                "artico3_kernel_create the MemBytes and MemBanks that it was built with",
                words, offset, design_.words());
  }

  Result<void> check_size(Position position, std::uint64_t words) const {
    const std::uint64_t given = argument(position).size();
    if (given == words || (given > words && position != kState)) return {};
    return fail(COTENANT_INVALID,
                "argument '{}' of the ARTICo3 call has {} words where its plan and design need {}; "
                "give artico3_kernel_create the sizes that the design was built with",
                work_.kernel->declaration().signature.parameters[position].name, given, words);
  }

  WordRange block_of(std::uint32_t round) const {
    return round == 0 ? WordRange{plan_.first_offset, plan_.first_words}
                      : WordRange{plan_.later_offset, plan_.later_words};
  }

  void read_state() {
    const std::uint32_t* next = argument(kState).data();
    std::memcpy(&header_, next, sizeof header_);
    next += sizeof header_ / 4;
    for (std::uint32_t index = 0; index < registers_.size(); ++index)
      registers_[index] = {index, *next++};
    std::copy_n(next, memory_.size(), memory_.begin());
  }

  void write_state() const {
    std::uint32_t* next = argument(kState).data();
    std::memcpy(next, &header_, sizeof header_);
    next += sizeof header_ / 4;
    for (const RegisterValue& entry : registers_) *next++ = entry.value;
    std::ranges::copy(memory_, next);
  }

  Result<void> restore(Accelerator& accelerator) {
    Occupant claimed;
    std::memcpy(&claimed.stamp, header_.stamp, sizeof claimed.stamp);
    was_kept_ = accelerator.is_occupied_by(claimed);
    const bool resets = (plan_.flags & COTENANT_A3_RESET) != 0;
    accelerator.set_occupant({});
    if (!was_kept_) {
      CT_TRY(accelerator.overwrite(memory_, plan_.rounds == 0 ? WordRange{} : block_of(0)));
    } else if (resets) {
      CT_TRY(accelerator.reset());
    }
    if (resets) {
      header_.values = 0;
      return {};
    }
    // Saving the banks was a read, which zeroed it.
    if (header_.values != 0) CT_TRY(accelerator.restore_values(header_.values));
    return accelerator.write_registers(registers_);
  }

  // The slot may be another's by the next call, so all that the rounds may have changed is read.
  Result<void> save(Accelerator& accelerator, std::uint32_t unread_words) {
    CT_TRY(accelerator.receive(0, std::span(memory_).first(unread_words)));
    for (RegisterValue& entry : registers_) {
      CT_ASSIGN(entry.value, accelerator.read_register(entry.index));
    }
    // Banks may have changed unread in the run that an overwrite without a hold register starts.
    const bool is_known = plan_.rounds != 0 || was_kept_ || design_.has_hold;
    // Replicas that differ are all given the voted banks next time.
    const Occupant occupant{.stamp = is_known && !accelerator.members_differed() ? new_stamp() : 0};
    accelerator.set_occupant(occupant);
    std::memcpy(header_.stamp, &occupant.stamp, sizeof occupant.stamp);
    return {};
  }

  const Work& work_;
  const Design& design_;
  cotenant_a3_plan plan_{};
  cotenant_a3_state header_{};
  std::vector<RegisterValue> registers_;
  Words memory_;
  bool was_kept_ = false;  // the slots still held the state
};

}  // namespace

Result<std::unique_ptr<Call>> artico3_call(const Work& work) {
  auto call = std::make_unique<Artico3Call>(work);
  CT_TRY(call->read_plan());
  return call;
}

}  // namespace ct::fpga
