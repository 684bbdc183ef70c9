# The adapters for engines. They see the library's public headers alone.
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB sources CONFIGURE_DEPENDS adapter/*.cpp)
add_library(rvvgemm_adapter OBJECT ${sources})
target_include_directories(rvvgemm_adapter PUBLIC . ../src/kernels/include)

# Exports only what exports.map names, so that two adapters in one process do not meet.
function(rvvgemm_hide_symbols target)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endfunction()

if(RVVGEMM_GGML_SOURCE)
  add_subdirectory(ggml)
endif()
if(RVVGEMM_TORCH)
  add_subdirectory(torch)
endif()
