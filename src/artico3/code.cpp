#include "artico3/code.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "fpga/contract.hpp"
#include "fpga/design.hpp"

namespace ct::artico3 {
namespace {

constexpr std::string_view kHlsMarker = "cotenant-artico3/1 ";  // see A3_KERNEL
constexpr std::string_view kTags[] = {"a3const_t", "a3in_t", "a3inout_t", "a3out_t", "a3reg_t"};

Result<HlsParameter> parse_hls_parameter(std::string_view text) {
  std::optional<Role> role;
  std::string_view word;
  for (std::string_view rest = trim(text); !rest.empty();) {
    word = take_until(rest, ' ');
    if (const auto* tag = std::ranges::find(kTags, word); tag != std::end(kTags))
      role = static_cast<Role>(tag - std::begin(kTags));
  }
  if (role && is_identifier(word)) return HlsParameter{*role, std::string(word)};
  return fail(COTENANT_INVALID,
              "A3_KERNEL has the parameter '{}'; each must be a3const_t, a3in_t, a3inout_t, "
              "a3out_t or a3reg_t, and then a name",
              printable(trim(text)));
}

std::uint32_t count_of(const Code& code, Role role) {
  return std::ranges::count(code.parameters, role, &HlsParameter::role);
}

Result<void> read_hls_line(Code& code) {
  // A prototype leaves a line too, before the definition's.
  const std::size_t start = code.image.rfind(kHlsMarker);
  if (start == std::string::npos)
    return fail(COTENANT_INVALID, "it has no A3_KERNEL; build it with `cotenant artico3 build`");
  std::string_view rest = std::string_view(code.image).substr(start + kHlsMarker.size());
  rest = rest.substr(0, rest.find(')'));
  const auto number = [&] { return parse_unsigned(take_until(rest, ' ')).value_or(0); };
  const std::uint64_t bytes = number();
  const std::uint64_t banks = number();
  const std::uint64_t registers = number();
  take_until(rest, '(');
  while (!rest.empty()) {
    CT_ASSIGN(code.parameters.emplace_back(), parse_hls_parameter(take_until(rest, ',')));
  }
  CT_ASSIGN(code.shape,
            shape_of(bytes, banks, std::max<std::uint64_t>(registers, count_of(code, Role::reg))));
  return {};
}

// Positions in the declaration, in the order of their registers or banks.
std::vector<std::size_t> ordered(const Code& code, Role role,
                                 std::span<const std::string> constants) {
  std::vector<std::size_t> declared;
  for (std::size_t i = 0; i < code.parameters.size(); ++i) {
    if (code.parameters[i].role == role) declared.push_back(i);
  }
  const auto name_of = [&](std::size_t i) -> const std::string& { return code.parameters[i].name; };
  std::vector<std::size_t> sorted = declared;
  std::ranges::sort(sorted, {}, name_of);
  // ARTICo³ wires a kernel's constants as declared, though it sends the program's by name. A
  // program with the kernel's own names for them cannot mean to have them swapped.
  const bool as_declared =
      role == Role::constant && !std::ranges::equal(sorted, constants, {}, name_of);
  return as_declared ? declared : sorted;
}

}  // namespace

Result<Shape> shape_of(std::uint64_t bytes, std::uint64_t banks, std::uint64_t registers) {
  constexpr std::uint64_t kMaxBytes = 4 * fpga::kMaxSlotWords;
  if (bytes == 0 || bytes > kMaxBytes) {
    return fail(COTENANT_INVALID, "a slot has 1 to {} bytes of memory, not {}", kMaxBytes, bytes);
  }
  if (banks == 0 || banks > (bytes + 3) / 4) {
    return fail(COTENANT_INVALID, "{} bytes make 1 to {} banks, not {}", bytes, (bytes + 3) / 4,
                banks);
  }
  if (registers > fpga::kMaxKernelRegisters + 1) {
    return fail(COTENANT_INVALID, "a slot has up to {} registers, not {}",
                fpga::kMaxKernelRegisters + 1, registers);
  }
  return Shape{static_cast<std::uint32_t>(banks),
               static_cast<std::uint32_t>((bytes + 4 * banks - 1) / (4 * banks)),
               static_cast<std::uint32_t>(registers)};
}

Result<Code> parse_code(std::string name, std::string image) {
  Code code{.name = std::move(name), .image = std::move(image)};
  code.on_fpga = code.image.starts_with(kFpgaImageMarker);
  if (!code.on_fpga) {
    CT_TRY(read_hls_line(code));
    return code;
  }
  CT_ASSIGN(const fpga::Design design, fpga::parse_image(code.image));
  if (design.convention != fpga::Convention::artico3)
    return fail(COTENANT_INVALID,
                "it is no ARTICo3 design; build it with `cotenant artico3 build`");
  code.shape = {design.banks, design.bank_words,
                static_cast<std::uint32_t>(design.registers.size())};
  return code;
}

Result<Shape> fit_slot(const Code& code, const Shape& created) {
  const Shape& built = code.shape;
  const std::uint32_t ports = code.parameters.size() - count_of(code, Role::reg);
  if (!code.on_fpga && ports <= created.banks)
    return Shape{created.banks, created.bank_words, built.registers};
  if (ports > built.banks) {
    return fail(COTENANT_INVALID,
                "its A3_KERNEL has {} ports, but it was created with {} banks; give each a bank",
                ports, created.banks);
  }
  const bool lines_up = created.words() == built.words() ||
                        (created.bank_words == built.bank_words && created.banks < built.banks);
  if (lines_up) return built;
  return fail(COTENANT_INVALID,
              "it was created with {} banks of {} words, but built with {} of {}; make "
              "artico3_kernel_create agree with MemBytes and MemBanks in build.cfg",
              created.banks, created.bank_words, built.banks, built.bank_words);
}

std::vector<std::uint32_t> place_parameters(const Code& code, const Shape& slot,
                                            std::span<const std::string> constants) {
  std::vector<std::uint32_t> places(1 + code.parameters.size());
  places[0] = slot.registers;
  std::uint32_t next = 0;
  for (const std::size_t i : ordered(code, Role::reg, constants)) places[1 + i] = next++;
  next = 0;
  for (const Role role : {Role::constant, Role::in, Role::inout, Role::out}) {
    if (role == Role::out) next = slot.banks - count_of(code, role);
    for (const std::size_t i : ordered(code, role, constants))
      places[1 + i] = slot.registers + next++ * slot.bank_words;
  }
  return places;
}

}  // namespace ct::artico3
