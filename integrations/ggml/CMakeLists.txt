# libggml-rvvgemm.so. It takes ggml's functions from the engine that loads it, so it links no ggml.
cmake_path(ABSOLUTE_PATH RVVGEMM_GGML_SOURCE BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE ggml)
if(EXISTS "${ggml}/ggml/src")  # in llama.cpp's sources
  set(ggml "${ggml}/ggml")
endif()
if(NOT EXISTS "${ggml}/src/ggml-backend-impl.h")
  message(FATAL_ERROR "RVVGEMM_GGML_SOURCE: ${ggml} has no src/ggml-backend-impl.h. "
    "Name the sources that your llama.cpp was built from; ggml's installed headers are not enough. "
    "To build without the back end, set it to nothing.")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${ggml}/CMakeLists.txt")
file(STRINGS "${ggml}/CMakeLists.txt" version REGEX "^set\\(GGML_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)

# As ggml's own build finds it.
set(RVVGEMM_GGML_COMMIT "" CACHE STRING "The commit that the engine reports, where its sources do not tell")
set(commit "${RVVGEMM_GGML_COMMIT}")
if(NOT commit)
  execute_process(COMMAND git rev-parse --short HEAD WORKING_DIRECTORY "${ggml}"
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ggml-rvvgemm MODULE ${sources})
target_include_directories(ggml-rvvgemm SYSTEM PRIVATE "${ggml}/include" "${ggml}/src")
target_compile_definitions(ggml-rvvgemm PRIVATE RVVGEMM_GGML_VERSION="${version}" RVVGEMM_GGML_COMMIT="${commit}")
target_link_libraries(ggml-rvvgemm PRIVATE rvvgemm_adapter rvvgemm ${CMAKE_DL_LIBS})
set_target_properties(ggml-rvvgemm PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
rvvgemm_hide_symbols(ggml-rvvgemm)
# A program without ggml may inherit it through LD_PRELOAD, and ggml keeps pointers into it for good.
target_link_options(ggml-rvvgemm PRIVATE LINKER:-z,lazy LINKER:-z,nodelete)
# The tool builds this one for itself. Here it gets the project's warnings and lint.
add_library(ggml-peer OBJECT EXCLUDE_FROM_ALL ../ggml_peer/peer.cpp)
target_include_directories(ggml-peer PRIVATE ..)
target_include_directories(ggml-peer SYSTEM PRIVATE "${ggml}/include")
if(RVVGEMM_INSTALL)
  install(TARGETS ggml-rvvgemm LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" OPTIONAL)
endif()
