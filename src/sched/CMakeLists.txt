cotenant_library(sched LINKS ct_core)
# Its pivots are most of a decision, and only this level vectorises them.
set_source_files_properties(timetable.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
