add_subdirectory(designs)
add_subdirectory(shell)
