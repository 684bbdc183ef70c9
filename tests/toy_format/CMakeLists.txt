# The tests of the kernels, on a library whose list of block formats is the one in this folder. The files
# that read the list are compiled again with their own flags, and the linker takes them before the library's.
add_executable(toy_format_tests list_test.cpp)
target_link_libraries(toy_format_tests PRIVATE kernel_test_objects)
add_dependencies(test-programs toy_format_tests)

function(compile_again target)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/src/kernels/")
  add_library(toy_${target} OBJECT ${ARGN})
  target_include_directories(toy_${target} PRIVATE . $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_options(toy_${target} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_OPTIONS>)
  target_compile_definitions(toy_${target} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  set_target_properties(toy_${target} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_sources(toy_format_tests PRIVATE $<TARGET_OBJECTS:toy_${target}>)
endfunction()

compile_again(rvvgemm formats/format.cpp rvv/kernels.cpp ime/kernels.cpp)
compile_again(rvvgemm_generic portable/backend.cpp)
if(TARGET rvvgemm_avx2)
  compile_again(rvvgemm_avx2 portable/backend.cpp)
endif()
if(TARGET rvvgemm_assembly)
  compile_again(rvvgemm_assembly rvv/stage.cpp rvv/tiles_slabs.cpp rvv/tiles_gguf_row.cpp ime/stage.cpp ime/tiles.cpp)
endif()

set(filter --gtest_filter=Gguf.*)
add_test(NAME ${build}.toy_formats COMMAND toy_format_tests ${filter})
if(CMAKE_CROSSCOMPILING)
  add_test(NAME ${build}.toy_formats.vlen128
    COMMAND "${RVVGEMM_QEMU}" -cpu rv64,v=true,vext_spec=v1.0,vlen=128 $<TARGET_FILE:toy_format_tests> ${filter})
endif()
