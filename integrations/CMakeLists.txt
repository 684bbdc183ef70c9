# The adapters for engines. They see the library's public headers alone.
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB sources CONFIGURE_DEPENDS adapter/*.cpp)
add_library(rvvgemm_adapter OBJECT ${sources})
target_include_directories(rvvgemm_adapter PUBLIC . ../src/kernels/include)
# The flag without the library: each adapter decides how it gets the engine's runtime.
separate_arguments(openmp UNIX_COMMAND "${OpenMP_CXX_FLAGS}")
target_compile_options(rvvgemm_adapter PUBLIC ${openmp})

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
