# The build step of cotenant_verilate_shells. Its one source includes all that Verilator writes,
# whose names differ between releases.
set(name shell_${SLOTS})
file(REMOVE_RECURSE ${name})
execute_process(
  COMMAND ${VERILATOR} --cc -O3 --x-assign fast --x-initial 0 -Wno-fatal -Wno-lint -Wno-style
          --top-module shell -GSLOTS=${SLOTS} --prefix Vshell${SLOTS} --Mdir ${name} ${RTL}
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB parts RELATIVE ${CMAKE_CURRENT_BINARY_DIR} ${name}/*.cpp)
list(TRANSFORM parts REPLACE "(.+)" "#include \"\\1\"\n")
file(WRITE ${name}.cpp ${parts} "#include \"fpga/sim/verilated_shell.hpp\"

template <>
std::unique_ptr<ct::fpga::ShellModel> ct::fpga::make_shell_model<${SLOTS}>(std::uint32_t slots) {
  return std::make_unique<VerilatedShell<Vshell${SLOTS}, ${SLOTS}>>(slots);
}
")
