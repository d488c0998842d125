cotenant_library(daemon LINKS ct_config ct_store ct_launch ct_external ct_knowledge ct_registry ct_wire ct_kernels
                                ct_sensors ct_trace ct_energy ct_verilog ct_variants
                                ${COTENANT_NETTLE})
