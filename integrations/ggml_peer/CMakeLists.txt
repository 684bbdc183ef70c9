# The program that --simulate traces for --peer ggml. The tool configures this project from its kit, with the sources
# of the user's ggml in GGML. The options are llama.cpp's own for a build on the board.
cmake_minimum_required(VERSION 3.22)
project(traced_ggml C CXX ASM)

set(BUILD_SHARED_LIBS OFF CACHE BOOL "")
set(GGML_NATIVE OFF CACHE BOOL "")
set(GGML_LLAMAFILE ON CACHE BOOL "")
set(OpenMP_gomp_LIBRARY "${CMAKE_CURRENT_SOURCE_DIR}/../../probe.a" CACHE STRING "It has the simulator's OpenMP")
if(GGML_CPU_RISCV64_SPACEMIT)
  set(GGML_RV_ZBA ON CACHE BOOL "")
  string(APPEND CMAKE_C_FLAGS " -Xassembler \"${CMAKE_CURRENT_SOURCE_DIR}/vmadot.s\"")
  string(APPEND CMAKE_CXX_FLAGS " -Xassembler \"${CMAKE_CURRENT_SOURCE_DIR}/vmadot.s\"")
endif()
add_subdirectory("${GGML}" ggml EXCLUDE_FROM_ALL)

add_executable(traced traced.cpp)
target_compile_features(traced PRIVATE cxx_std_20)
target_include_directories(traced PRIVATE .. ../../include)
# No product calls the parts of OpenMP that the simulator lacks. src/CMakeLists.txt has the reason for --wrap.
target_link_libraries(traced PRIVATE ggml-cpu ggml-base "${OpenMP_gomp_LIBRARY}" -static -Wl,--unresolved-symbols=ignore-in-object-files,--wrap=__register_frame_info)
