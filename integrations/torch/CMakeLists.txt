# rvvgemm._native. It uses none of PyTorch's headers, so one build serves every release of PyTorch.
find_package(Python REQUIRED COMPONENTS Development.Module)
find_package(pybind11 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(_native MODULE ${sources})
set_target_properties(_native PROPERTIES CXX_VISIBILITY_PRESET hidden)
separate_arguments(openmp UNIX_COMMAND "${OpenMP_CXX_FLAGS}")
target_compile_options(_native PRIVATE ${openmp})
# The archives go by their files, which leaves OpenMP's runtime out. The module gets PyTorch's.
target_link_libraries(_native PRIVATE rvvgemm_adapter pybind11::headers
  $<TARGET_FILE:rvvgemm_sglang> $<TARGET_FILE:rvvgemm>)
add_dependencies(_native rvvgemm_sglang)
rvvgemm_hide_symbols(_native)
if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION rvvgemm)
endif()
