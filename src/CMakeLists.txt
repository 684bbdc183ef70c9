# rvvgemm-tune. Each part links only to parts before it, which is the direction of dependence.
include(../cmake/header_libraries.cmake)
include(../cmake/embed_configs.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# A part is all the sources of its folder. The libraries' headers take longer to compile than anything in
# it, so they are precompiled, and by default it is compiled as one unit.
function(rvvtune_part name below)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(rvvtune_${name} STATIC ${sources})
  target_link_libraries(rvvtune_${name} PUBLIC ${below})
  set_target_properties(rvvtune_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_precompile_headers(rvvtune_${name} REUSE_FROM rvvtune_precompiled)
endfunction()

add_library(rvvtune_base INTERFACE)
target_include_directories(rvvtune_base INTERFACE .)
target_link_libraries(rvvtune_base INTERFACE rvvgemm_internals rvvgemm_sglang rvvtune_headers
                      OpenMP::OpenMP_CXX)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(rvvtune_precompiled OBJECT "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(rvvtune_precompiled PRIVATE rvvtune_base)
target_precompile_headers(rvvtune_precompiled PRIVATE <algorithm> <chrono> <filesystem> <fstream> <functional>
  <map> <random> <set> <sstream> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)

rvvtune_part(replay rvvtune_base)
set_target_properties(rvvtune_replay PROPERTIES DISABLE_PRECOMPILE_HEADERS ON) # they are for -O1
target_compile_options(rvvtune_replay PRIVATE -fno-semantic-interposition)
rvvtune_part(emulate rvvtune_base)
set_target_properties(rvvtune_emulate PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_compile_options(rvvtune_emulate PRIVATE -O2 -fno-tree-vectorize) # it works on live vector registers
rvvtune_part(input rvvtune_base)
rvvtune_part(checkpoint rvvtune_input)
rvvtune_part(models rvvtune_checkpoint)
rvvtune_part(workload rvvtune_models)
rvvtune_part(machine "rvvtune_workload;rvvtune_emulate")
rvvtune_part(measure rvvtune_machine)
rvvtune_part(result rvvtune_measure)
rvvtune_part(simulate "rvvtune_result;rvvtune_replay")
rvvtune_part(tuner rvvtune_result)
rvvtune_part(forward rvvtune_result)
rvvtune_part(userkernel rvvtune_simulate)
rvvtune_part(report "rvvtune_tuner;rvvtune_forward")
rvvtune_part(compare rvvtune_report)
rvvtune_part(export rvvtune_report)
rvvtune_part(run "rvvtune_compare;rvvtune_userkernel")
rvvtune_part(cli "rvvtune_run;rvvtune_export")

# None of the tool's own code is in a sample, and less optimisation halves its build. The replay
# is left at the highest level, since a modelled search spends most of its time there.
foreach(part precompiled input checkpoint workload machine measure simulate tuner forward)
  target_compile_options(rvvtune_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
foreach(part models result userkernel report compare export run cli)
  target_compile_options(rvvtune_${part} PRIVATE $<$<CONFIG:Release>:-Og>)
endforeach()

rvvtune_embed_configs(rvvtune_input)

if(CMAKE_EXE_LINKER_FLAGS MATCHES "-static( |$)")
  target_compile_definitions(rvvtune_measure PRIVATE RVVGEMM_STATIC_PROGRAM)
else()
  target_link_libraries(rvvtune_measure PRIVATE ${CMAKE_DL_LIBS})
endif()

cmake_path(RELATIVE_PATH RVVGEMM_SUPPORT_DIR BASE_DIRECTORY "${CMAKE_INSTALL_BINDIR}" OUTPUT_VARIABLE support)
target_compile_definitions(rvvtune_simulate PRIVATE RVVGEMM_SUPPORT_FROM_BIN="${support}")

set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
set(kernel_compiler "${compiler}")
if(RVVGEMM_KERNEL_CLANG)
  get_filename_component(kernel_compiler "${RVVGEMM_KERNEL_CLANG}" NAME)
endif()
target_compile_definitions(rvvtune_report PRIVATE RVVGEMM_VERSION="${PROJECT_VERSION}"
  RVVGEMM_COMPILER="${compiler}" RVVGEMM_KERNEL_COMPILER="${kernel_compiler}")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64")
  add_library(rvvtune_probe STATIC simulate/guest/probe_main.cpp)
  target_link_libraries(rvvtune_probe PUBLIC rvvtune_emulate)
  add_executable(rvvgemm-tune-probe "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(rvvgemm-tune-probe PRIVATE rvvtune_probe)
  set_target_properties(rvvgemm-tune-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  add_dependencies(rvvtune_simulate rvvgemm-tune-probe)
endif()

# main() is in the part cli, so that CLI11 is compiled once.
add_executable(rvvgemm-tune "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(rvvgemm-tune PRIVATE rvvtune_cli)
target_link_options(rvvgemm-tune PRIVATE LINKER:--build-id=sha1)
set_target_properties(rvvgemm-tune PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
