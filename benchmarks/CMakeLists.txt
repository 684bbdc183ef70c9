# engine-rest builds this itself, for riscv64. The target is for clang-tidy.
if(RVVGEMM_GGML_SOURCE)
  add_library(engine_rest OBJECT EXCLUDE_FROM_ALL engine_rest.cpp)
  target_include_directories(engine_rest SYSTEM PRIVATE "${RVVGEMM_GGML_SOURCE}/include")
  target_include_directories(engine_rest PRIVATE ../src)
endif()

add_executable(search-replay EXCLUDE_FROM_ALL search_replay.cpp)
target_link_libraries(search-replay PRIVATE rvvtune_search)
set_target_properties(search-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# For model-accuracy: the published sweep's GEMM in the model, and the routines that it traces.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64")
  add_executable(sweep-probe EXCLUDE_FROM_ALL sweep/routines.cpp)
  target_include_directories(sweep-probe PRIVATE ../src)
  # The sweep's own flags. Its GCC 13 did not vectorise loops for RVV.
  target_compile_options(sweep-probe PRIVATE -O3 -march=rv64gcv -fno-tree-vectorize)
  set_target_properties(sweep-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()
add_executable(sweep-model EXCLUDE_FROM_ALL sweep/gemm.cpp sweep/main.cpp)
target_include_directories(sweep-model PRIVATE .)
target_link_libraries(sweep-model PRIVATE rvvtune_search)
set_target_properties(sweep-model PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# For ggml-cycles, which links it.
if(RVVGEMM_GGML_SOURCE)
  add_library(ggml_cycles STATIC EXCLUDE_FROM_ALL ggml_cycles.cpp)
  target_include_directories(ggml_cycles SYSTEM PRIVATE "${RVVGEMM_GGML_SOURCE}/include")
  target_link_libraries(ggml_cycles PRIVATE rvvgemm)
endif()
