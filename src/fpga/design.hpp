// What goes into a slot, and the image that carries it: a header of text, an empty line, and then
// the binary parts that the header lists.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/kernel_image.hpp"

namespace ct::fpga {

inline constexpr std::uint32_t kImageVersion = 1;

enum class Convention : std::uint8_t {
  native,   // one start for each group, with its arguments in the banks that `banks_of` gives
  artico3,  // as in artico3_call.h
  stream,   // takes frames from the switch, and runs no jobs
};

// What the driver does with a kernel's register, in the native convention.
struct Register {
  enum class Role : std::uint8_t {
    none,    // the kernel's own
    count,   // written: the elements in this group's slice of `parameter`
    value,   // written: `parameter`, a constant of one word at most, which then has no bank
    index,   // written: the group's
    groups,  // written: how many the job has
    status,  // zeroed before a start, and read after it, as for COTENANT_FAIL
    setup,   // written: 1 for the start that fills fresh scratch, and otherwise 0
  };

  Role role = Role::none;
  std::uint32_t parameter = 0;  // the caller's, then the scratch ones

  bool operator==(const Register&) const = default;
};

struct Design {
  std::string name;
  std::string parameters;  // as COTENANT_KERNEL takes them
  Convention convention = Convention::native;
  std::uint32_t banks = 0;
  std::uint32_t bank_words = 0;
  std::vector<Register> registers;
  bool has_hold = false;  // see kHoldRegister

  std::string simulation;                       // a shared object, as in slot_abi.h; or empty
  std::string part;                             // that the bitstreams are for
  std::map<SlotIndex, std::string> bitstreams;  // partial, in the swapped order

  std::uint32_t words() const { return banks * bank_words; }
  bool operator==(const Design&) const = default;
};

Result<Declaration> declaration_of(const Design& design);

// The bank of each parameter, the scratch ones too; none for one that a register carries. Banks go
// to constants, inputs, `inout`, outputs and scratch in turn, and within each in declared order.
// Elements are packed into a bank's words little-endian.
std::vector<std::optional<std::uint32_t>> banks_of(const Declaration& declaration,
                                                   const std::vector<Register>& registers);

// Such as "count(x)" or "status".
Result<Register> parse_register(std::string_view text, const Declaration& declaration);
std::string to_string(const Register& role, const Declaration& declaration);

// Whether its parameters, banks and registers agree, and fit a slot.
Result<void> check_design(const Design& design);

// It must have passed check_design.
std::string to_image(const Design& design);
Result<Design> parse_image(std::string_view image);

}  // namespace ct::fpga
