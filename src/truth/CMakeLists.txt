cotenant_library(truth LINKS ct_formats)
target_include_directories(ct_truth SYSTEM PRIVATE ${COTENANT_EIGEN})

foreach(preset pynq-z1 zcu102 alveo-u250 h100)
  string(MAKE_C_IDENTIFIER preset_${preset} function)
  cotenant_embed(ct_truth ${function} ${PROJECT_SOURCE_DIR}/platforms/${preset}.yaml)
endforeach()
cotenant_embed(ct_truth h100_observations ${PROJECT_SOURCE_DIR}/examples/observations/h100.csv)
