add_test(NAME Browser.ShowsTheReport
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/report_test.py $<TARGET_FILE:cotenant>)
set_tests_properties(Browser.ShowsTheReport PROPERTIES LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 300)

add_test(NAME Browser.ShowsTheDashboard
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dashboard_test.py $<TARGET_FILE:cotenant>)
set_tests_properties(Browser.ShowsTheDashboard PROPERTIES LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 600)
