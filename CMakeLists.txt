cmake_minimum_required(VERSION 3.22)
project(rvvgemm VERSION 1.0.0 LANGUAGES CXX
  DESCRIPTION "RISC-V Vector kernels for the linear layers of LLMs, and their tuner")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

option(RVVGEMM_TOOL "Build rvvgemm-tune" ${PROJECT_IS_TOP_LEVEL})
option(RVVGEMM_INSTALL "Add the rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(RVVGEMM_TESTS "Build the tests" OFF)
option(RVVGEMM_TORCH "Build the Python package's module, as pip does" OFF)
set(RVVGEMM_GGML_SOURCE "" CACHE PATH "The sources of llama.cpp or ggml, to build libggml-rvvgemm.so for")
option(RVVGEMM_WERROR "Treat warnings as errors" OFF)
option(RVVGEMM_SANITIZE "Build with ASan and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(RVVGEMM_WARNINGS -Wall -Wextra -Wshadow -Wconversion)
if(RVVGEMM_WERROR)
  list(APPEND RVVGEMM_WARNINGS -Werror)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

add_compile_options(${RVVGEMM_WARNINGS})
if(RVVGEMM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)  # ASan misses a wrong index that stays within an allocation
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
# For what the installed tool runs.
set(RVVGEMM_SUPPORT_DIR "${CMAKE_INSTALL_LIBEXECDIR}/rvvgemm-tune")

add_subdirectory(src/kernels)
if(RVVGEMM_TOOL)
  add_subdirectory(src)
  add_subdirectory(benchmarks)
  include(cmake/kit.cmake)
  include(cmake/simulated_program.cmake)
endif()
if(RVVGEMM_GGML_SOURCE OR RVVGEMM_TORCH)
  add_subdirectory(integrations)
endif()
if(RVVGEMM_INSTALL)
  include(cmake/install.cmake)
endif()
if(RVVGEMM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
