# rvvgemm-tune. Its parts are listed in the direction of dependence, which tests/structure checks.
include(../cmake/header_libraries.cmake)
include(../cmake/embed_configs.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# A library of all the sources in some folders.
function(rvvtune_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PARTS;NEEDS;OPTIONS")
  list(TRANSFORM ARG_PARTS APPEND "/*.cpp" REGEX "^[a-z]+$")
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_PARTS})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_NEEDS})
  target_compile_options(${name} PRIVATE ${ARG_OPTIONS})
  rvvgemm_join_units(${name} 100000 50000 "/src/(checkpoint|models)/[^/]*$")
endfunction()

add_library(rvvtune_base INTERFACE)
target_include_directories(rvvtune_base INTERFACE .)
target_link_libraries(rvvtune_base INTERFACE rvvgemm_internals rvvtune_headers OpenMP::OpenMP_CXX)

# Format strings are checked as they are compiled, which every build for a PC does and a board can be spared.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64")
  target_compile_definitions(rvvtune_base INTERFACE FMT_CONSTEVAL=)
endif()

# A board is timed and not modelled, and nothing runs --simulate under QEMU. The tests of a native build use the model.
set(simulator simulate/tools.cpp)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64" OR RVVGEMM_RISCV64_SIMULATES OR (RVVGEMM_TESTS AND NOT CMAKE_CROSSCOMPILING))
  set(simulator simulate)
  set(replay rvvtune_replay)
  # A modelled search spends most of its time in tracing and replaying, so those are fully optimised.
  rvvtune_library(rvvtune_replay PARTS replay trace NEEDS rvvtune_measure OPTIONS -fno-semantic-interposition)
else()
  target_compile_definitions(rvvtune_base INTERFACE RVVGEMM_NO_SIMULATOR)
endif()
# It works on live vector registers.
rvvtune_library(rvvtune_emulate PARTS emulate NEEDS rvvtune_base OPTIONS -O2 -fno-tree-vectorize)

# None of the remaining code is in a sample, and less optimisation halves its build. The first library
# fills buffers larger than the caches, which under ASan takes minutes with no optimisation at all.
rvvtune_library(rvvtune_measure PARTS input checkpoint models workload machine measure result
  NEEDS rvvtune_emulate OPTIONS $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitize>:-Og>)
rvvtune_library(rvvtune_search PARTS ${simulator} tuner forward userkernel llama
  NEEDS rvvtune_measure ${replay} OPTIONS $<$<CONFIG:Release>:-O1>)
rvvtune_library(rvvtune_run PARTS report compare export output run cli NEEDS rvvtune_search OPTIONS $<$<CONFIG:Release>:-Og>)
# main() and CLI11, which the tests do without.
rvvtune_library(rvvtune_cli PARTS cli/main/*.cpp NEEDS rvvtune_run OPTIONS $<$<CONFIG:Release>:-Og>)

set_source_files_properties(input/fmt_library.cpp PROPERTIES COMPILE_OPTIONS -fno-inline SKIP_UNITY_BUILD_INCLUSION ON)
rvvtune_embed_configs(rvvtune_measure)

if(CMAKE_EXE_LINKER_FLAGS MATCHES "-static( |$)")
  target_compile_definitions(rvvtune_base INTERFACE RVVGEMM_STATIC_PROGRAM)
else()
  target_link_libraries(rvvtune_measure PRIVATE ${CMAKE_DL_LIBS})
endif()

cmake_path(RELATIVE_PATH RVVGEMM_SUPPORT_DIR BASE_DIRECTORY "${CMAKE_INSTALL_BINDIR}" OUTPUT_VARIABLE support)
target_compile_definitions(rvvtune_search PRIVATE RVVGEMM_SUPPORT_FROM_BIN="${support}")

set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
set(kernel_compiler "${compiler}")
if(RVVGEMM_KERNEL_CLANG)
  get_filename_component(kernel_compiler "${RVVGEMM_KERNEL_CLANG}" NAME)
endif()
target_compile_definitions(rvvtune_run PRIVATE RVVGEMM_VERSION="${PROJECT_VERSION}"
  RVVGEMM_COMPILER="${compiler}" RVVGEMM_KERNEL_COMPILER="${kernel_compiler}")

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64")
  add_library(rvvtune_probe STATIC simulate/guest/probe_main.cpp simulate/guest/openmp.cpp)
  set_target_properties(rvvtune_probe PROPERTIES UNITY_BUILD OFF)  # ggml's program takes its OpenMP, and not its main
  target_link_libraries(rvvtune_probe PUBLIC rvvtune_base)
  # A traced program throws nothing, and is spared the millions of instructions that index its unwinding tables.
  target_link_options(rvvtune_probe INTERFACE LINKER:--wrap=__register_frame_info)
  add_executable(rvvgemm-tune-probe "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(rvvgemm-tune-probe PRIVATE rvvtune_probe)
  set_target_properties(rvvgemm-tune-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  if(CMAKE_CROSSCOMPILING)  # then the program is there for --simulate, which traces the probe
    add_dependencies(rvvtune_search rvvgemm-tune-probe)
  endif()
endif()

# The target whole-tool adds what only --kernel needs.
add_executable(rvvgemm-tune "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(rvvgemm-tune PRIVATE rvvtune_cli)
target_link_options(rvvgemm-tune PRIVATE LINKER:--build-id=sha1)
set_target_properties(rvvgemm-tune PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_custom_target(whole-tool)
add_dependencies(whole-tool rvvgemm-tune)
