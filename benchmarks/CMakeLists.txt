# engine-rest builds this itself, for riscv64. The target is for clang-tidy.
if(RVVGEMM_GGML_SOURCE)
  add_library(engine_rest OBJECT EXCLUDE_FROM_ALL engine_rest.cpp)
  target_include_directories(engine_rest SYSTEM PRIVATE "${RVVGEMM_GGML_SOURCE}/include")
  target_include_directories(engine_rest PRIVATE ../src)
endif()

add_executable(search-replay EXCLUDE_FROM_ALL search_replay.cpp)
target_link_libraries(search-replay PRIVATE rvvtune_search)
set_target_properties(search-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# For model-accuracy: the published sweep's GEMM, and the program that models it and ggml.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64")
  add_executable(sweep-gemm EXCLUDE_FROM_ALL accuracy/sweep_gemm.cpp)
  target_link_libraries(sweep-gemm PRIVATE rvvtune_probe)
  # The sweep's own flags. Its GCC 13 did not vectorise loops for RVV.
  target_compile_options(sweep-gemm PRIVATE -O3 -march=rv64gcv -fno-tree-vectorize)
  set_target_properties(sweep-gemm PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()
add_executable(accuracy-model EXCLUDE_FROM_ALL accuracy/main.cpp)
target_link_libraries(accuracy-model PRIVATE rvvtune_search)
set_target_properties(accuracy-model PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
