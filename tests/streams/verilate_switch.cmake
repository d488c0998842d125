# Writes one source that includes all that Verilator does, whose names differ between releases.
file(REMOVE_RECURSE model)
execute_process(COMMAND ${VERILATOR} --cc -Wno-fatal --top-module stream_switch --Mdir model ${RTL}
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB parts model/*.cpp)
list(APPEND parts verilated.cpp verilated_threads.cpp)
list(TRANSFORM parts REPLACE "(.+)" "#include \"\\1\"\n")
file(WRITE verilated_switch.cpp ${parts})
