if(NOT TARGET opencv_peer)
  return()
endif()
cotenant_test(vision_test SOURCES opencv_test.cpp locate_test.cpp
              LINKS test_support ct_kernels opencv_peer LABELS vision)
