add_subdirectory(designs)
add_subdirectory(shell)
add_subdirectory(driver)
add_subdirectory(daemon)
