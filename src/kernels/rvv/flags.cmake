# The compiler flags of the RVV files.
#
# RVV_KEEP_ORDER is for the loops that are scheduled by hand. They are written for an in-order core
# and use every vector register, so a compiler that moves their instructions stalls or spills. Check a
# change with scripts/speed, and read the mix for vmv4r.v and vs4r.v.
set(RVVGEMM_KERNEL_CLANG "" CACHE STRING "A Clang, 19 or later, to compile the RVV files with")

set(RVV_OPTIONS_GNU -O2 -fno-stack-protector -fno-tree-vectorize)
set(RVV_KEEP_ORDER_GNU
  # Instructions stay in the order of the source,
  -fno-schedule-insns -fno-schedule-insns2 -fno-tree-ter -fno-tree-sink
  # pointers advance where the source advances them,
  -fno-ivopts -fno-tree-slsr -fno-tree-reassoc
  # and sums stay in their registers.
  -fno-forward-propagate -fno-tree-coalesce-vars)

# These two analyses take an eighth of the time to compile such loops, and do not make them faster.
set(RVV_QUICKER_GNU -fno-tree-vrp -fno-tree-pta)

set(RVV_OPTIONS_Clang -O2 -fno-stack-protector -fno-vectorize -fno-slp-vectorize -mtune=spacemit-x60)
set(RVV_KEEP_ORDER_Clang
  -mllvm=-enable-misched=false -mllvm=-enable-post-misched=false -mllvm=-disable-lsr)

set(RVV_OLDEST_GNU 14)
set(RVV_OLDEST_Clang 19)
if(NOT RVV_OLDEST_${CMAKE_CXX_COMPILER_ID} OR
   CMAKE_CXX_COMPILER_VERSION VERSION_LESS RVV_OLDEST_${CMAKE_CXX_COMPILER_ID})
  message(FATAL_ERROR "The RVV kernels need GCC 14 or Clang 19 or later, and this is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Install g++-14 and set CXX=g++-14.")
endif()

# A back end of hand-scheduled files. Debian has no static OpenMP runtime for Clang on riscv64, so with
# RVVGEMM_KERNEL_CLANG only these files change compiler.
function(rvvgemm_scheduled_back_end name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;OPTIONS")
  if(NOT RVVGEMM_KERNEL_CLANG)
    rvvgemm_back_end(${name} SOURCES ${ARG_SOURCES} OPTIONS ${ARG_OPTIONS}
      ${RVV_OPTIONS_${CMAKE_CXX_COMPILER_ID}} ${RVV_KEEP_ORDER_${CMAKE_CXX_COMPILER_ID}} ${RVV_QUICKER_${CMAKE_CXX_COMPILER_ID}})
    return()
  endif()
  find_program(RVVGEMM_KERNEL_CLANG_PATH "${RVVGEMM_KERNEL_CLANG}" REQUIRED)
  foreach(source IN LISTS ARG_SOURCES)
    string(MAKE_C_IDENTIFIER ${source} stem)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}_${stem}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS ${source} DEPFILE "${object}.d"
      COMMAND "${RVVGEMM_KERNEL_CLANG_PATH}" --target=riscv64-linux-gnu
              "$<$<BOOL:${CMAKE_SYSROOT}>:--sysroot=${CMAKE_SYSROOT}>" -std=c++20 -fPIC
              ${RVVGEMM_WARNINGS} ${ARG_OPTIONS} ${RVV_OPTIONS_Clang} ${RVV_KEEP_ORDER_Clang}
              "-I${CMAKE_CURRENT_SOURCE_DIR}"
              "-I${CMAKE_CURRENT_SOURCE_DIR}/include" -MD -MF "${object}.d"
              -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${object}"
      COMMENT "Building ${source} with ${RVVGEMM_KERNEL_CLANG}" COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(rvvgemm PRIVATE "${object}")
  endforeach()
endfunction()
