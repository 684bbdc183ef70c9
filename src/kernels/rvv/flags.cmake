# The compiler flags of the RVV files. Their loops are scheduled by hand for an in-order core, and
# use every vector register: a compiler that moved their instructions would spill.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
  set(RVV_OPTIONS -O2 -fno-tree-vectorize -fno-schedule-insns -fno-schedule-insns2 -fno-tree-ter
                  -fno-tree-sink -fno-stack-protector)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
  set(RVV_OPTIONS -O2 -fno-vectorize -fno-slp-vectorize -fno-stack-protector -mtune=spacemit-x60
                  "SHELL:-mllvm -enable-misched=false" "SHELL:-mllvm -enable-post-misched=false")
else()
  message(FATAL_ERROR "The RVV kernels need GCC 14 or Clang 19 or later, and this is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Install g++-14 and set CXX=g++-14.")
endif()
