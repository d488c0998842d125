cotenant_library(artico3 LINKS ct_fpga ct_os ct_client)

# It has the client library inside, so that `artico3 run` has one file to unpack.
set_source_files_properties(api.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(libartico3 SHARED api.cpp)
add_library(cotenant::artico3 ALIAS libartico3)
target_link_libraries(libartico3 PRIVATE ct_artico3)
target_include_directories(libartico3 INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/artico3>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/artico3>)
target_link_options(libartico3 PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libartico3 PROPERTIES OUTPUT_NAME artico3 EXPORT_NAME artico3)

add_subdirectory(project)
