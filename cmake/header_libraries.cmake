# CLI11, nlohmann/json and fmt, from their headers alone, so that the build machine's packages serve
# a cross build too. Each is linked into a folder of its own: /usr/include as a whole would hide the
# target's C library.
add_library(rvvtune_headers INTERFACE)
set(links "${PROJECT_BINARY_DIR}/headers")
file(MAKE_DIRECTORY "${links}")

function(rvvtune_header_library folder header package)
  find_path(RVVGEMM_${folder}_INCLUDE ${folder}/${header} PATHS /usr/include /usr/local/include
            NO_CMAKE_FIND_ROOT_PATH)
  if(NOT RVVGEMM_${folder}_INCLUDE)
    message(FATAL_ERROR "${folder}/${header} was not found. Install ${package}, or run scripts/install.")
  endif()
  file(CREATE_LINK "${RVVGEMM_${folder}_INCLUDE}/${folder}" "${links}/${folder}" SYMBOLIC)
endfunction()

rvvtune_header_library(CLI CLI.hpp libcli11-dev)
rvvtune_header_library(nlohmann json.hpp nlohmann-json3-dev)
rvvtune_header_library(fmt format.h libfmt-dev)

target_include_directories(rvvtune_headers SYSTEM INTERFACE "${links}")
