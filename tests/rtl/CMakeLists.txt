add_subdirectory(designs)
