// A built kernel: a shared object for CPU slots or an FPGA image, and the slot that it expects.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace ct::artico3 {

// How `artico3 run` tells the library what it has built and chosen.
inline constexpr const char* kKernelsVariable = "COTENANT_ARTICO3_KERNELS";
inline constexpr const char* kSlotsVariable = "COTENANT_ARTICO3_SLOTS";
inline constexpr const char* kFpgaVariable = "COTENANT_ARTICO3_FPGA";

// Beside the program, with a file of each kernel's name.
inline constexpr const char* kKernelsFolder = "kernels.d";

// In the order of their banks. Registers have none.
enum class Role : std::uint8_t { constant, in, inout, out, reg };

struct Shape {
  std::uint32_t banks = 0;
  std::uint32_t bank_words = 0;
  std::uint32_t registers = 0;

  std::uint32_t words() const { return banks * bank_words; }
  bool operator==(const Shape&) const = default;
};

// Refuses what no slot could hold.
Result<Shape> shape_of(std::uint64_t bytes, std::uint64_t banks, std::uint64_t registers);

struct HlsParameter {
  Role role = Role::in;
  std::string name;
};

struct Code {
  std::string name;
  std::string image;
  bool on_fpga = false;
  Shape shape;                           // as build.cfg has it
  std::vector<HlsParameter> parameters;  // on a CPU, as declared
};

Result<Code> parse_code(std::string name, std::string image);

// The slots that run `code` for a program that has created the kernel as `created`. A CPU slot
// takes whatever shape the program believes in, if the kernel's ports fit that.
Result<Shape> fit_slot(const Code& code, const Shape& created);

// The last argument of embedded/slot.c. `constants` are the program's constant ports, sorted.
std::vector<std::uint32_t> place_parameters(const Code& code, const Shape& slot,
                                            std::span<const std::string> constants);

}  // namespace ct::artico3
