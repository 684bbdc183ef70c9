# librvvgemm. It needs OpenMP and nothing else.
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(RVVGEMM_TUNED_HEADER "" CACHE FILEPATH "A header from rvvgemm-tune to build into the library")
set(RVVGEMM_USER_KERNEL "" CACHE FILEPATH "A tile of your own to build into the library")
set(RVVGEMM_USER_MACROS "" CACHE FILEPATH "The header of its macros, from rvvgemm-tune")

file(GLOB sources CONFIGURE_DEPENDS cpu/*.cpp formats/*.cpp driver/*.cpp api/*.cpp)
add_library(rvvgemm ${sources} rvv/kernels.cpp ime/kernels.cpp ime2/kernels.cpp)
add_library(rvvgemm::rvvgemm ALIAS rvvgemm)
target_include_directories(rvvgemm
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> 
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
# Once installed it names the runtimes that it was built for, so a project in C alone can link it.
set(RVVGEMM_RUNTIMES ${OpenMP_CXX_LIB_NAMES} stdc++ m CACHE INTERNAL "")
target_link_libraries(rvvgemm PRIVATE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>
                      INTERFACE "$<INSTALL_INTERFACE:${RVVGEMM_RUNTIMES}>")
set_target_properties(rvvgemm PROPERTIES UNITY_BUILD OFF)
# These take longer to parse than most of its files do. Unlike joined units, they leave the generated code as it is.
target_precompile_headers(rvvgemm PRIVATE <algorithm> <array> <cmath> <optional> <span> <string_view>)
# Lets the driver's functions be inlined into each other in position-independent code.
target_compile_options(rvvgemm PRIVATE -fno-semantic-interposition)
# A fused product would quantise a few weights to other levels than ggml does.
target_compile_options(rvvgemm PRIVATE -ffp-contract=off)
target_compile_options(rvvgemm PRIVATE $<$<CONFIG:Sanitize>:-Og>)

# Sets `out` to the whole path of the file that `option` names.
function(rvvgemm_users_file option out)
  get_filename_component(path "${${option}}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "${option}: there is no file ${path}")
  endif()
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

if(RVVGEMM_TUNED_HEADER)
  rvvgemm_users_file(RVVGEMM_TUNED_HEADER header)
  configure_file("${header}" "${CMAKE_CURRENT_BINARY_DIR}/tuned/built_in_header.h" COPYONLY)
  set_source_files_properties(driver/built_in_tuning.cpp PROPERTIES
    COMPILE_DEFINITIONS RVVGEMM_HAS_TUNED_HEADER
    INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/tuned")
endif()

# What the tool and the tests see besides the public API: formats, kernel rows, plans and the walk.
add_library(rvvgemm_internals INTERFACE)
target_include_directories(rvvgemm_internals INTERFACE .)
target_link_libraries(rvvgemm_internals INTERFACE rvvgemm)

# A back end is built with its own flags, and always optimised: it relies on inlining, both for speed
# and so that no function with its instructions is shared with other files through the linker.
function(rvvgemm_back_end name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;OPTIONS")
  add_library(${name} OBJECT ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE . include)
  target_compile_options(${name} PRIVATE ${ARG_OPTIONS})
  if(RVVGEMM_SANITIZE)  # Higher levels, and ASan's inline checks, make unrolled tiles very slow to compile.
    target_compile_options(${name} PRIVATE -O1
      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  endif()
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_sources(rvvgemm PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# Its vectors of 32 bytes never leave the file, so their calling convention does not matter.
rvvgemm_back_end(rvvgemm_generic SOURCES portable/backend.cpp
  OPTIONS -O3 -ffp-contract=off -Wno-psabi)

set(user_options -O3)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(user_options -O3 -mavx2 -mfma -mf16c)
  rvvgemm_back_end(rvvgemm_avx2 SOURCES portable/backend.cpp
    OPTIONS -O3 -mavx2 -mfma -mf16c -ffp-contract=off -DRVVGEMM_AVX2_BUILD)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64")
  include(rvv/flags.cmake)
  set(v -march=rv64gcv_zicbop)
  set(zvfh -march=rv64gcv_zicbop_zvfh)
  rvvgemm_scheduled_back_end(rvvgemm_rvv OPTIONS ${v}
    SOURCES rvv/conversions.cpp rvv/fold.cpp rvv/packing.cpp rvv/probes.cpp rvv/tiles_float.cpp rvv/tiles_w4a8.cpp
            rvv/tiles_w8a8.cpp)
  # These name their own vector registers, so the compiler must not have any (rvv/assembly.h).
  rvvgemm_scheduled_back_end(rvvgemm_assembly OPTIONS -march=rv64gc_zicbop
    SOURCES rvv/tiles_slabs.cpp rvv/tiles_w4a8_row.cpp ime/probes.cpp ime/tiles.cpp ime2/probes.cpp ime2/tiles.cpp)
  foreach(shard 0 1 2) # see formats/each_block.h
    rvvgemm_scheduled_back_end(rvvgemm_shard${shard} OPTIONS -march=rv64gc_zicbop -DRVVGEMM_SHARD=${shard}
      SOURCES rvv/stage.cpp rvv/tiles_gguf_row.cpp ime/stage.cpp ime2/stage.cpp)
  endforeach()
  rvvgemm_scheduled_back_end(rvvgemm_zvfh OPTIONS ${zvfh} SOURCES rvv/tiles_zvfh.cpp rvv/zvfh.cpp)
  # GCC 14 builds these as FP16 tiles; the file says how.
  set(zvfbfwma ${zvfh})
  if(RVVGEMM_KERNEL_CLANG OR CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(zvfbfwma ${v}_zvfbfwma)
  endif()
  rvvgemm_scheduled_back_end(rvvgemm_zvfbfwma OPTIONS ${zvfbfwma} SOURCES rvv/tiles_zvfbfwma.cpp)
  # The baseline is left to the compiler's scheduler, as SGLang's kernels are. It stays with the main
  # compiler, so that both presets have one baseline.
  set(plain ${RVV_OPTIONS_${CMAKE_CXX_COMPILER_ID}})
  rvvgemm_back_end(rvvgemm_plain OPTIONS ${v} ${plain} SOURCES rvv/tiles_plain.cpp)
  rvvgemm_back_end(rvvgemm_plain_zvfh OPTIONS ${zvfh} ${plain} SOURCES rvv/tiles_plain_zvfh.cpp)
  target_compile_definitions(rvvgemm PRIVATE RVVGEMM_HAS_RVV)
  set(user_options ${zvfh} ${plain} ${RVV_KEEP_ORDER_${CMAKE_CXX_COMPILER_ID}})
endif()

# --kernel compiles a user's tile with the same flags, so what was timed is what is built in.
set(RVVGEMM_USER_OPTIONS ${user_options} -DNDEBUG -fPIC CACHE INTERNAL "")
if(RVVGEMM_USER_KERNEL)
  rvvgemm_users_file(RVVGEMM_USER_KERNEL tile)
  rvvgemm_back_end(rvvgemm_user SOURCES "${tile}" OPTIONS ${RVVGEMM_USER_OPTIONS} -Wno-error)
  if(tile MATCHES "\\.S$")  # The C++ compiler assembles it, as for --kernel.
    set_source_files_properties("${tile}" PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xassembler-with-cpp;-w")
  endif()
  if(RVVGEMM_USER_MACROS)
    rvvgemm_users_file(RVVGEMM_USER_MACROS macros)
    target_compile_options(rvvgemm_user PRIVATE "-include${macros}")
  endif()
  set_source_files_properties(driver/user_kernel.cpp PROPERTIES COMPILE_DEFINITIONS RVVGEMM_HAS_USER_KERNEL)
endif()

# SGLang's operators: C++ over the C API. Unlike the library, it allocates and throws.
file(GLOB sources CONFIGURE_DEPENDS sglang/*.cpp)
add_library(rvvgemm_sglang ${sources})
add_library(rvvgemm::sglang ALIAS rvvgemm_sglang)
target_include_directories(rvvgemm_sglang PRIVATE .)
target_link_libraries(rvvgemm_sglang PUBLIC rvvgemm)
target_compile_features(rvvgemm_sglang PUBLIC cxx_std_17)
