// Which FPGA a command means.
#pragma once

#include <bit>
#include <string>

#include "client/control.hpp"
#include "core/text.hpp"

namespace ct::cli {

// `name` is "fpga" for all, or such as "fpga1".
inline Result<wire::DeviceMask> select_fpgas(const client::Control& control,
                                             const std::string& name) {
  const Result<wire::DeviceMask> fpgas = control.select("fpga");
  if (!fpgas) {
    return fail(COTENANT_NOT_FOUND,
                "the daemon has no FPGA; start it with --fpga BOARD, or --fpga sim");
  }
  CT_ASSIGN(const wire::DeviceMask named, control.select(to_lower(name).c_str()));
  if ((named & *fpgas) != 0) return named;
  return fail(COTENANT_INVALID, "{} is no FPGA; see `cotenant devices`", printable(name));
}

inline Result<DeviceIndex> select_fpga(const client::Control& control, const std::string& name) {
  CT_ASSIGN(const wire::DeviceMask named, select_fpgas(control, name));
  if (std::has_single_bit(named)) return static_cast<DeviceIndex>(std::countr_zero(named));
  return fail(COTENANT_INVALID, "the daemon has several FPGAs; choose one with --on");
}

}  // namespace ct::cli
