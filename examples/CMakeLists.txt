# cmake -S examples -B build/example [-DTUNED_HEADER=FILE] [-DRVVGEMM_GIT=URL]
cmake_minimum_required(VERSION 3.22)
project(tuned_linear LANGUAGES C CXX)  # the library is in C++

set(TUNED_HEADER "${PROJECT_SOURCE_DIR}/../results/k1-qwen2.5-1.5b-bf16.h" CACHE FILEPATH
    "A header from rvvgemm-tune")
set(RVVGEMM_GIT "" CACHE STRING "A repository to fetch the library from, in place of an installed one")
set(RVVGEMM_GIT_TAG main CACHE STRING "Its branch, tag or commit")

if(RVVGEMM_GIT)
  include(FetchContent)
  FetchContent_Declare(rvvgemm GIT_REPOSITORY "${RVVGEMM_GIT}" GIT_TAG "${RVVGEMM_GIT_TAG}")
  FetchContent_MakeAvailable(rvvgemm)
else()
  find_package(rvvgemm 1.0 REQUIRED)
endif()

configure_file("${TUNED_HEADER}" tuned.h COPYONLY)
add_executable(tuned_linear tuned_linear.c)
target_include_directories(tuned_linear PRIVATE "${PROJECT_BINARY_DIR}")
target_link_libraries(tuned_linear PRIVATE rvvgemm::rvvgemm)
