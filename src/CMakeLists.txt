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

rvvtune_part(input rvvtune_base)
rvvtune_part(workload rvvtune_input)
rvvtune_part(machine rvvtune_workload)
rvvtune_part(measure rvvtune_machine)
rvvtune_part(simulate rvvtune_measure)
rvvtune_part(tuner rvvtune_measure)
rvvtune_part(forward rvvtune_measure)
rvvtune_part(report "rvvtune_tuner;rvvtune_forward")
rvvtune_part(compare rvvtune_report)
rvvtune_part(export rvvtune_report)
rvvtune_part(cli "rvvtune_compare;rvvtune_export;rvvtune_simulate")

# None of the tool's own code is in a sample, and less optimisation halves its build.
foreach(part precompiled input workload machine measure simulate tuner forward)
  target_compile_options(rvvtune_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
foreach(part report compare export cli)
  target_compile_options(rvvtune_${part} PRIVATE $<$<CONFIG:Release>:-Og>)
endforeach()

rvvtune_embed_configs(rvvtune_input)

if(CMAKE_EXE_LINKER_FLAGS MATCHES "-static( |$)")
  target_compile_definitions(rvvtune_measure PRIVATE RVVGEMM_STATIC_PROGRAM)
  target_compile_definitions(rvvtune_cli PRIVATE RVVGEMM_STATIC_PROGRAM)
  target_link_options(rvvtune_cli INTERFACE  # see cli/frame_registry.cpp
    LINKER:--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info)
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

# main() is in the part cli, so that CLI11 is compiled once.
add_executable(rvvgemm-tune "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(rvvgemm-tune PRIVATE rvvtune_cli)
target_link_options(rvvgemm-tune PRIVATE LINKER:--build-id=sha1)
set_target_properties(rvvgemm-tune PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
