#include "fpga/design.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "fpga/artico3_call.h"
#include "fpga/contract.hpp"

namespace ct::fpga {
namespace {

using Role = Register::Role;

constexpr std::string_view kRoleNames[] = {"none",   "count",  "value", "index",
                                           "groups", "status", "setup"};

constexpr bool names_parameter(Role role) { return role == Role::count || role == Role::value; }

std::vector<Parameter> all_parameters(const Declaration& declaration) {
  std::vector<Parameter> all = declaration.signature.parameters;
  all.insert(all.end(), declaration.scratch.begin(), declaration.scratch.end());
  return all;
}

int bank_class(Access access) {
  constexpr Access order[] = {Access::constant, Access::in, Access::inout, Access::out};
  return static_cast<int>(std::ranges::find(order, access) - std::begin(order));
}

// 0 if the caller may choose any size.
std::uint64_t most_bytes(const Parameter& parameter, const Signature& signature) {
  if (parameter.extent < 0) return parameter.row_bytes();
  return parameter.row_bytes() *
         signature.extents[static_cast<std::size_t>(parameter.extent)].capacity;
}

Result<void> check_native(const Design& design, const Declaration& declaration) {
  const std::vector<Parameter> parameters = all_parameters(declaration);
  for (const Register& entry : design.registers) {
    if (!names_parameter(entry.role)) continue;
    if (entry.parameter >= parameters.size())
      return fail(COTENANT_INVALID, "a register names a parameter that it does not have");
    const Parameter& carried = parameters[entry.parameter];
    const bool fits =
        carried.access == Access::constant && carried.extent < 0 && carried.row_bytes() <= 4;
    if (entry.role == Role::value && !fits) {
      return fail(COTENANT_INVALID,
                  "a register carries only a `const` parameter of up to 4 bytes, which '{}' is not",
                  carried.name);
    }
  }
  const auto banks = banks_of(declaration, design.registers);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<std::uint32_t> bank = banks[i];
    if (!bank) continue;
    if (*bank >= design.banks) {
      return fail(COTENANT_INVALID, "its {} banks leave none for '{}'", design.banks,
                  parameters[i].name);
    }
    const std::uint64_t bytes = most_bytes(parameters[i], declaration.signature);
    if (bytes > 4 * std::uint64_t{design.bank_words}) {
      return fail(COTENANT_LIMIT, "'{}' takes up to {} in a group, and a bank holds {}",
                  parameters[i].name, format_bytes(bytes),
                  format_bytes(4 * std::uint64_t{design.bank_words}));
    }
  }
  return {};
}

Result<void> check_parts(const Design& design, const Declaration& declaration) {
  if (design.banks > kMaxSlotWords ||
      std::uint64_t{design.banks} * design.bank_words > kMaxSlotWords) {
    return fail(COTENANT_LIMIT,
                "{} banks of {} words exceed the 64 KiB of a slot; make groups smaller",
                design.banks, design.bank_words);
  }
  if (design.banks > 0 && design.bank_words == 0)
    return fail(COTENANT_INVALID, "its banks have no words");
  if (design.registers.size() > kMaxKernelRegisters)
    return fail(COTENANT_LIMIT, "a slot has at most {} registers", kMaxKernelRegisters);
  if (!design.bitstreams.empty()) {
    if (design.bitstreams.rbegin()->first >= kMaxFabricSlots)
      return fail(COTENANT_LIMIT, "slots are numbered 0 to {}", kMaxFabricSlots - 1);
  }
  if (design.part != printable(design.part) || design.part.find('\n') != std::string::npos)
    return fail(COTENANT_INVALID, "'{}' is no name for a part", printable(design.part));
  if (design.convention == Convention::artico3 && design.parameters != COTENANT_A3_PARAMETERS)
    return fail(COTENANT_INVALID, "an ARTICo3 design takes ({})", COTENANT_A3_PARAMETERS);
  if (design.convention != Convention::native) return {};
  return check_native(design, declaration);
}

}  // namespace

Result<Declaration> declaration_of(const Design& design) {
  if (!is_identifier(design.name) || design.parameters.find_first_of("()\n") != std::string::npos) {
    return fail(COTENANT_INVALID, "'{}({})' is no kernel's name and parameter list",
                printable(design.name), printable(design.parameters));
  }
  return find_declaration(fmt::format("cotenant-kernel/{} {} 1x1 ({})", COTENANT_KERNEL_ABI,
                                      design.name, design.parameters),
                          design.name);
}

std::vector<std::optional<std::uint32_t>> banks_of(const Declaration& declaration,
                                                   const std::vector<Register>& registers) {
  const std::vector<Parameter> parameters = all_parameters(declaration);
  std::vector<std::optional<std::uint32_t>> banks(parameters.size());
  std::uint32_t next = 0;
  for (int wanted = 0; wanted <= bank_class(Access::scratch); ++wanted) {
    for (std::uint32_t i = 0; i < parameters.size(); ++i) {
      const bool in_register = std::ranges::count(registers, Register{Role::value, i}) > 0;
      if (bank_class(parameters[i].access) == wanted && !in_register) banks[i] = next++;
    }
  }
  return banks;
}

Result<Register> parse_register(std::string_view text, const Declaration& declaration) {
  std::string_view rest = trim(text);
  const std::string word = to_lower(trim(take_until(rest, '(')));
  const auto* known = std::ranges::find(kRoleNames, word);
  const auto role = static_cast<Role>(known - std::begin(kRoleNames));
  if (known == std::end(kRoleNames) || names_parameter(role) != rest.ends_with(')') ||
      names_parameter(role) == rest.empty()) {
    return fail(COTENANT_INVALID,
                "'{}' is no role for a register; use count(NAME), value(NAME), index, groups, "
                "status, setup or none",
                printable(text));
  }
  if (!names_parameter(role)) return Register{role};
  const std::string_view name = trim(take_until(rest, ')'));
  const std::vector<Parameter> parameters = all_parameters(declaration);
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end())
    return fail(COTENANT_INVALID, "'{}' names no parameter of the kernel", printable(text));
  return Register{role, static_cast<std::uint32_t>(found - parameters.begin())};
}

std::string to_string(const Register& role, const Declaration& declaration) {
  const std::string_view word = kRoleNames[raw(role.role)];
  if (!names_parameter(role.role)) return std::string(word);
  return fmt::format("{}({})", word, all_parameters(declaration).at(role.parameter).name);
}

Result<void> check_design(const Design& design) {
  CT_ASSIGN(const Declaration declaration, declaration_of(design));
  const Result<void> checked = check_parts(design, declaration);
  if (checked) return {};
  return fail(checked.error().status, "kernel '{}': {}", design.name, checked.error().message);
}

}  // namespace ct::fpga
