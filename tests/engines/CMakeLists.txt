# What the tests in this folder load into the engine.
add_library(other_ggml MODULE other_ggml.cpp)
add_library(in_ggml_test MODULE in_ggml_test.cpp)
target_link_libraries(in_ggml_test PRIVATE GTest::gtest_main rvvtune_test_options)
foreach(target other_ggml in_ggml_test)
  target_include_directories(${target} SYSTEM PRIVATE "${RVVGEMM_GGML_SOURCE}/include" "${RVVGEMM_GGML_SOURCE}/src")
endforeach()
set_target_properties(other_ggml in_ggml_test PROPERTIES UNITY_BUILD OFF)
add_custom_target(engine-test-programs DEPENDS fake_chip other_ggml in_ggml_test ggml-peer)
