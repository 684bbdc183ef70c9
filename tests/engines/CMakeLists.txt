# What the tests in this folder run or preload. RVVGEMM_GGML_ROOT is a tree with ggml's libraries, from scripts/engines.
add_library(fake_k1 MODULE fake_k1.cpp "${PROJECT_SOURCE_DIR}/src/emulate/vmadot.cpp")
target_include_directories(fake_k1 PRIVATE "${PROJECT_SOURCE_DIR}/src")
add_library(other_ggml MODULE other_ggml.cpp)
add_library(other_openmp MODULE other_openmp.cpp)
add_custom_target(engine-test-programs DEPENDS fake_k1 other_ggml other_openmp)

if(NOT CMAKE_CROSSCOMPILING)
  file(GLOB ggml "${RVVGEMM_GGML_ROOT}/usr/lib/*/libggml.so" "${RVVGEMM_GGML_ROOT}/usr/lib/*/libggml-base.so")
  add_executable(ggml_weights_test ggml_weights_test.cpp)
  target_include_directories(ggml_weights_test SYSTEM PRIVATE "${RVVGEMM_GGML_SOURCE}/include")
  # The tree's C library is newer than this machine's, and serves only when the program runs.
  target_link_options(ggml_weights_test PRIVATE LINKER:--allow-shlib-undefined LINKER:--no-as-needed)
  target_link_libraries(ggml_weights_test PRIVATE GTest::gtest_main rvvtune_test_options ${ggml})
  add_dependencies(engine-test-programs ggml_weights_test)
endif()
set_target_properties(fake_k1 other_ggml other_openmp PROPERTIES UNITY_BUILD OFF)
