// The native convention: one run for each group.
#include <algorithm>
#include <cstring>
#include <utility>

#include "device/fpga/call.hpp"

namespace ct::fpga {
namespace {

// Long enough to hide the saving of a slot full of scratch, on a board.
constexpr Nanos kChunkDuration = std::chrono::milliseconds(2);
constexpr std::uint64_t kMaxNativeChunkGroups = 4096;
constexpr std::uint64_t kMaxWithheldBytes = 4U << 20U;  // of `inout` results, in one chunk

class NativeCall final : public Call {
 public:
  NativeCall(const Work& work, std::uint64_t binding)
      : work_(work),
        kernel_(static_cast<FpgaKernel&>(*work.kernel)),
        design_(kernel_.program()->design()),
        parameters_(kernel_.declaration().signature.parameters),
        banks_(banks_of(kernel_.declaration(), design_.registers)),
        inputs_(input_banks()),
        scratch_(scratch_banks()),
        occupant_{.binding = binding},
        memory_(design_.words()) {}

  Result<void> check() const {
    const std::uint64_t bank_bytes = 4 * std::uint64_t{design_.bank_words};
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const std::uint64_t bytes = elements(i, 0) * size_of(parameters_[i].type);
      if (!banks_[i] || bytes <= bank_bytes) continue;
      return fail(COTENANT_LIMIT,
                  "argument '{}' has {} bytes for a group, and a bank of the FPGA design holds {}; "
                  "{}",
                  parameters_[i].name, bytes, bank_bytes,
                  is_sliced(parameters_[i].access) ? "use more groups, or another device"
                                                   : "pass less, or use another device");
    }
    if (work_.layout.whole_groups() > UINT32_MAX && (has(Role::index) || has(Role::groups))) {
      return fail(COTENANT_LIMIT, "the FPGA design counts at most {} groups; split the job",
                  UINT32_MAX);
    }
    return {};
  }

  ChunkLimits limits() const override {
    std::uint64_t withheld = 1;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].access == Access::inout) withheld += slice(i, 0).size();
    }
    return {.max_groups = std::min(kMaxNativeChunkGroups, kMaxWithheldBytes / withheld),
            .duration = kChunkDuration};
  }

  Result<void> prepare(Accelerator& accelerator) override {
    Words& saved = kernel_.scratch(accelerator.leader());
    if (scratch_.count == 0 || !saved.empty()) return {};
    Words scratch(scratch_.count);
    if (has(Role::setup)) {
      accelerator.set_occupant({});
      CT_ASSIGN(const WordRange block, take_slots(accelerator));
      CT_ASSIGN(const std::int32_t status, run_once(accelerator, std::nullopt, block));
      if (status != 0) return fail(COTENANT_KERNEL_FAILED, "its setup failed with code {}", status);
      CT_TRY(accelerator.receive(scratch_.first, scratch));
      if (accelerator.is_disputed())
        return fail(COTENANT_MISMATCH, "the replicas disagreed in its setup; run it again");
    }
    saved = std::move(scratch);
    return {};
  }

  Result<std::int32_t> run(Accelerator& accelerator, GroupRange groups) override {
    WordRange block = inputs_;
    if (!accelerator.is_occupied_by(occupant_)) {
      std::ranges::fill(memory_, 0);
      pack(0, Access::constant);
      std::ranges::copy(kernel_.scratch(accelerator.leader()), scratch_.of(memory_).begin());
      CT_ASSIGN(block, take_slots(accelerator));
    }
    accelerator.set_occupant({});
    withheld_.clear();
    std::uint64_t group = groups.first;
    std::int32_t status = 0;
    for (; group < groups.end(); ++group) {
      pack(group, Access::in);
      pack(group, Access::inout);
      CT_ASSIGN(status, run_once(accelerator, group, std::exchange(block, inputs_)));
      if (status != 0) break;
      CT_TRY(collect(accelerator, group));
    }
    // Saved after every chunk, so that the slot may be reset or loaded at any time between them.
    Words scratch(scratch_.count);
    CT_TRY(accelerator.receive(scratch_.first, scratch));
    if (!accelerator.is_disputed()) kernel_.scratch(accelerator.leader()) = std::move(scratch);
    release_withheld({groups.first, group - groups.first});
    // A replica that was outvoted may be wrong in its constants or scratch, so all start afresh.
    if (!accelerator.members_differed()) accelerator.set_occupant(occupant_);
    return status;
  }

 private:
  using Role = Register::Role;

  bool has(Role role) const {
    return std::ranges::count(design_.registers, role, &Register::role) > 0;
  }

  WordRange input_banks() const {
    WordRange range;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Access access = parameters_[i].access;
      if (access == Access::constant && banks_[i]) range.first += design_.bank_words;
      if (access == Access::in || access == Access::inout) range.count += design_.bank_words;
    }
    return range;
  }

  WordRange scratch_banks() const {
    const auto banks = static_cast<std::uint32_t>(kernel_.declaration().scratch.size());
    if (banks == 0) return {};
    return {*banks_[parameters_.size()] * design_.bank_words, banks * design_.bank_words};
  }

  std::uint64_t elements(std::size_t i, std::uint64_t group) const {
    const ArgLayout& layout = work_.layout.args[i];
    return group + 1 == work_.layout.groups ? layout.last_count : layout.count;
  }

  std::span<std::byte> slice(std::size_t i, std::uint64_t group) const {
    return {address_of(work_.args[i]) + group * work_.layout.args[i].stride,
            static_cast<std::size_t>(elements(i, group) * size_of(parameters_[i].type))};
  }

  WordRange bank(std::size_t i) const {
    return {*banks_[i] * design_.bank_words, design_.bank_words};
  }

  void pack(std::uint64_t group, Access access) {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].access != access || !banks_[i]) continue;
      const auto bytes = std::as_writable_bytes(bank(i).of(memory_));
      std::fill(std::ranges::copy(slice(i, group), bytes.begin()).out, bytes.end(), std::byte{});
    }
  }

  // Clears the slots of all but `memory_`, and returns the block that the first run must send.
  // Without a hold register, scratch arrives intact only in the block of the run that uses it.
  Result<WordRange> take_slots(Accelerator& accelerator) const {
    const bool all_at_once = !design_.has_hold && scratch_.count != 0;
    const WordRange block = all_at_once ? WordRange{0, design_.words()} : inputs_;
    CT_TRY(accelerator.overwrite(memory_, block));
    return block;
  }

  // With no group, for the setup, which sees none of the job.
  std::uint32_t value_of(const Register& entry, std::optional<std::uint64_t> group) const {
    const std::size_t i = entry.parameter;
    if (entry.role == Role::count && i >= parameters_.size()) {
      const Parameter& scratch = kernel_.declaration().scratch[i - parameters_.size()];
      return static_cast<std::uint32_t>(scratch.row_elements);
    }
    if (!group) return entry.role == Role::setup || entry.role == Role::groups ? 1 : 0;
    if (entry.role == Role::count) return static_cast<std::uint32_t>(elements(i, *group));
    if (entry.role == Role::index)
      return static_cast<std::uint32_t>(work_.layout.around.before + *group);
    if (entry.role == Role::groups) return static_cast<std::uint32_t>(work_.layout.whole_groups());
    std::uint32_t value = 0;
    if (entry.role == Role::value) std::memcpy(&value, slice(i, 0).data(), slice(i, 0).size());
    return value;
  }

  Result<std::int32_t> run_once(Accelerator& accelerator, std::optional<std::uint64_t> group,
                                WordRange block) {
    registers_.clear();
    for (std::uint32_t index = 0; index < design_.registers.size(); ++index) {
      const Register& entry = design_.registers[index];
      if (entry.role != Role::none) registers_.push_back({index, value_of(entry, group)});
    }
    CT_TRY(accelerator.run(registers_, block.first, block.of(memory_)));
    for (std::uint32_t index = 0; index < design_.registers.size(); ++index) {
      if (design_.registers[index].role != Role::status) continue;
      CT_ASSIGN(const std::uint32_t status, accelerator.read_register(index));
      if (status != 0) return static_cast<std::int32_t>(status);
    }
    return 0;
  }

  Result<void> collect(Accelerator& accelerator, std::uint64_t group) {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (!is_written(parameters_[i].access)) continue;
      const std::span<std::byte> result = slice(i, group);
      const auto words = bank(i).of(memory_).first((result.size() + 3) / 4);
      CT_TRY(accelerator.receive(bank(i).first, words));
      const auto bytes = std::as_bytes(words).first(result.size());
      if (parameters_[i].access == Access::out) {
        std::ranges::copy(bytes, result.begin());
      } else {
        withheld_.insert(withheld_.end(), bytes.begin(), bytes.end());
      }
    }
    return {};
  }

  void release_withheld(GroupRange groups) const {
    const std::byte* next = withheld_.data();
    for (std::uint64_t group = groups.first; group < groups.end(); ++group) {
      for (std::size_t i = 0; i < parameters_.size(); ++i) {
        if (parameters_[i].access != Access::inout) continue;
        const std::span<std::byte> result = slice(i, group);
        std::copy_n(next, result.size(), result.begin());
        next += result.size();
      }
    }
  }

  const Work& work_;
  FpgaKernel& kernel_;
  const Design& design_;
  const std::vector<Parameter>& parameters_;
  std::vector<std::optional<std::uint32_t>> banks_;
  WordRange inputs_;  // the `in` and `inout` banks
  WordRange scratch_;
  Occupant occupant_;

  Words memory_;  // laid out as the slot's
  std::vector<RegisterValue> registers_;
  std::vector<std::byte> withheld_;  // results for `inout` arguments, until the chunk is whole
};

}  // namespace

Result<std::unique_ptr<Call>> native_call(const Work& work, std::uint64_t binding) {
  auto call = std::make_unique<NativeCall>(work, binding);
  CT_TRY(call->check());
  return call;
}

}  // namespace ct::fpga
