function(web_script_test name script)
  add_test(NAME Http.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:cotenant> ${name})
  set_tests_properties(Http.${name} PROPERTIES LABELS web SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

foreach(name Starting Tokens Requests Health)
  web_script_test(${name} server_test.py)
endforeach()
web_script_test(Prometheus prometheus_test.py)
