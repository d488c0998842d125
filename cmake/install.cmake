include(CMakePackageConfigHelpers)

install(TARGETS cotenant)
install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cotenant-locate TYPE BIN)
install(TARGETS libcotenant libartico3 EXPORT cotenant)
install(DIRECTORY include/cotenant include/artico3 TYPE INCLUDE)
install(PROGRAMS examples/policies/shortest_first.py DESTINATION ${CMAKE_INSTALL_DATADIR}/cotenant/policies)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cotenant)
install(EXPORT cotenant NAMESPACE cotenant:: FILE cotenant-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(cotenant-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cotenant-config-version.cmake DESTINATION ${package_folder})

# Relative to the file itself, since the prefix can be chosen as late as `cmake --install`.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT cotenant.pc @ONLY CONTENT [[
Name: cotenant
Description: Client library for sharing CPU and GPU slots
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@to_headers@
Libs: -L${pcfiledir}/.. -lcotenant
]])
install(FILES ${PROJECT_BINARY_DIR}/cotenant.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
