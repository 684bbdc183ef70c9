# GoogleTest is built from the distribution's sources where they are, so that it cross-compiles.
set(RVVGEMM_GOOGLETEST "/usr/src/googletest/googletest" CACHE PATH "GoogleTest's sources")
if(EXISTS "${RVVGEMM_GOOGLETEST}/src/gtest-all.cc")
  add_library(gtest_main STATIC
    "${RVVGEMM_GOOGLETEST}/src/gtest-all.cc" "${RVVGEMM_GOOGLETEST}/src/gtest_main.cc")
  target_include_directories(gtest_main SYSTEM PUBLIC "${RVVGEMM_GOOGLETEST}/include"
                             PRIVATE "${RVVGEMM_GOOGLETEST}")
  target_compile_options(gtest_main PRIVATE -w -O0 -fno-sanitize=all)
  add_library(GTest::gtest_main ALIAS gtest_main)
else()
  find_package(GTest REQUIRED)
endif()

cmake_path(GET PROJECT_BINARY_DIR FILENAME build)
add_custom_target(test-programs)

# A program from all the sources of some folders.
function(test_program name library)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE . "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${library} GTest::gtest_main rvvtune_test_options)
  target_compile_definitions(${name} PRIVATE RVVGEMM_SOURCE="${PROJECT_SOURCE_DIR}"
    RVVGEMM_PROGRAM="${PROJECT_BINARY_DIR}/rvvgemm-tune")
  rvvgemm_join_units(${name} 0 18000 ".")
  add_dependencies(test-programs ${name})
endfunction()

# Tests take longer to optimise than to run.
add_library(rvvtune_test_options INTERFACE)
target_compile_options(rvvtune_test_options INTERFACE -O0)

file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp sglang/*.cpp)
add_executable(kernel_tests ${sources})
target_include_directories(kernel_tests PRIVATE . "${PROJECT_SOURCE_DIR}")
target_link_libraries(kernel_tests PRIVATE rvvtune_measure rvvgemm_sglang GTest::gtest_main rvvtune_test_options)
target_compile_definitions(kernel_tests PRIVATE RVVGEMM_SOURCE="${PROJECT_SOURCE_DIR}")
rvvgemm_join_units(kernel_tests 0 30000 ".")
add_dependencies(test-programs kernel_tests)

add_library(fake_chip MODULE EXCLUDE_FROM_ALL support/fake_chip.cpp "${PROJECT_SOURCE_DIR}/src/emulate/vmadot.cpp")
target_include_directories(fake_chip PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(fake_chip PRIVATE -fno-sanitize=all)
target_link_options(fake_chip PRIVATE -fno-sanitize=all)
set_target_properties(fake_chip PROPERTIES UNITY_BUILD OFF)

if(RVVGEMM_GGML_SOURCE AND RVVGEMM_ENGINE_TESTS)
  add_subdirectory(engines)
endif()

set(vectors --gtest_filter=SglangVectors.*)
set(not_vectors --gtest_filter=-SglangVectors.*)
add_test(NAME sglang_vectors COMMAND kernel_tests ${vectors})
set_tests_properties(sglang_vectors PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

if(CMAKE_CROSSCOMPILING)
  # The cache rules plan for a K1 on whatever runs them, so the native build checks them.
  set(of_the_cpu ${not_vectors}:CacheRules.*)
  # RVVGEMM_EXPECT is what the library must find on that CPU: VLEN and the features.
  function(test_on_cpu name cpu expect)
    add_test(NAME ${build}.kernels.${name}
             COMMAND "${RVVGEMM_QEMU}" -cpu ${cpu} $<TARGET_FILE:kernel_tests> ${of_the_cpu} ${ARGN})
    set_tests_properties(${build}.kernels.${name} PROPERTIES
      ENVIRONMENT "RVVGEMM_EXPECT=${expect};OMP_WAIT_POLICY=passive")
  endfunction()

  # Agnostic lanes are filled with ones, as some hardware fills them.
  set(v rv64,v=true,vext_spec=v1.0)
  set(ones rvv_ta_all_1s=true,rvv_ma_all_1s=true)
  set(zvfh zfh=true,zvfh=true,${ones})
  set(bf16 zfbfmin=true,zvfbfmin=true,zvfbfwma=true)
  test_on_cpu(vlen1024 ${v},vlen=1024,${zvfh},${bf16} "1024 v zvfh zvfbfwma ime2")
  foreach(vlen 512 128)
    test_on_cpu(vlen${vlen} ${v},vlen=${vlen},${zvfh},${bf16} "${vlen} v zvfh zvfbfwma")
  endforeach()
  test_on_cpu(vlen256 ${v},vlen=256,${zvfh} "256 v zvfh ime")
  test_on_cpu(vlen256_zvfbfwma ${v},vlen=256,${zvfh},${bf16} "256 v zvfh zvfbfwma ime"
              --gtest_filter=Dispatch.*:Widening.*)
  test_on_cpu(no_zvfh ${v},vlen=256,zba=false,zbb=false,zbs=false "256 v")
  set_property(TEST ${build}.kernels.no_zvfh APPEND PROPERTY ENVIRONMENT RVVGEMM_IME=0)
  if(NOT RVVGEMM_KERNEL_CLANG)
    test_on_cpu(no_v rv64 "256")
  endif()
else()
  add_test(NAME ${build}.kernels COMMAND kernel_tests ${not_vectors})
endif()

if(NOT RVVGEMM_SANITIZE)
  add_test(NAME ${build}.object_code
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/kernels/object_code.sh" "${CMAKE_NM}" "${CMAKE_OBJDUMP}"
            $<TARGET_FILE:rvvgemm> ${CMAKE_SYSTEM_PROCESSOR})
endif()

# The Clang preset differs in its kernels only.
if(RVVGEMM_KERNEL_CLANG)
  return()
endif()
add_dependencies(test-programs whole-tool)

if(NOT RVVGEMM_SANITIZE)
  add_test(NAME ${build}.tuned_header
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/cli/tuned_header.sh" "${CMAKE_CXX_COMPILER}" "${CMAKE_SYSROOT}"
            $<TARGET_FILE:rvvgemm> $<TARGET_FILE:rvvgemm-tune> ${CMAKE_CROSSCOMPILING_EMULATOR})
  set_tests_properties(${build}.tuned_header PROPERTIES LABELS $<$<BOOL:${CMAKE_CROSSCOMPILING}>:long>)
endif()

add_executable(plain_caller linux/plain_caller.cpp)
target_link_libraries(plain_caller PRIVATE rvvgemm)
add_dependencies(test-programs plain_caller)

if(NOT CMAKE_CROSSCOMPILING)
  test_program(tool_tests rvvtune_run
               input replay trace checkpoint models workload machine measure result simulate tuner forward report compare export
               llama output cli)
  # It sees every reader, which leaves no room for another file in its unit.
  set_source_files_properties(input/fuzz_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_library(nan_peer SHARED cli/nan_peer/openblas.cpp)
  set_target_properties(nan_peer PROPERTIES OUTPUT_NAME openblas SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY nan_peer)
  target_compile_definitions(tool_tests PRIVATE RVVGEMM_NAN_PEER="${CMAKE_CURRENT_BINARY_DIR}/nan_peer"
    RVVGEMM_FAKE_CHIP="$<TARGET_FILE:fake_chip>")
  add_dependencies(tool_tests nan_peer fake_chip)
  add_test(NAME ${build}.tool COMMAND tool_tests --gtest_filter=-Cli*:Simulated*:OwnKernel*)
  add_test(NAME ${build}.cli COMMAND tool_tests --gtest_filter=Cli*)
  set_tests_properties(${build}.cli PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive COST 100)  # it starts first
  if(NOT RVVGEMM_SANITIZE)
    add_test(NAME ${build}.simulation COMMAND tool_tests --gtest_filter=Simulated*:-*WholeTrace)
    add_test(NAME ${build}.whole_traces COMMAND tool_tests --gtest_filter=Simulated*WholeTrace)
    add_test(NAME ${build}.own_kernel COMMAND tool_tests --gtest_filter=OwnKernel*)
    set(here "${CMAKE_CURRENT_SOURCE_DIR}")
    add_test(NAME ${build}.structure COMMAND "${here}/structure/structure_test.py")
    add_test(NAME ${build}.schema COMMAND "${here}/report/schema_test.py" $<TARGET_FILE:rvvgemm-tune>)
    add_test(NAME ${build}.manual COMMAND "${here}/docs/manual_test.py" $<TARGET_FILE:rvvgemm-tune>)
    add_test(NAME ${build}.peers COMMAND "${here}/simulate/peers_test.py" $<TARGET_FILE:rvvgemm-tune>)
    add_test(NAME ${build}.packages COMMAND "${here}/install/packages.sh" "${PROJECT_BINARY_DIR}")
    add_test(NAME ${build}.boards COMMAND "${here}/boards/on_boards.sh")
    add_test(NAME ${build}.real_model COMMAND "${here}/models/smollm2.sh" "${PROJECT_BINARY_DIR}")
    add_test(NAME ${build}.tutorials COMMAND "${here}/docs/tutorials_test.py")
    set_tests_properties(${build}.own_kernel ${build}.schema ${build}.packages ${build}.real_model PROPERTIES
      ENVIRONMENT OMP_WAIT_POLICY=passive)
    # Only scripts/test --all runs these. CTest starts the costliest first, so no core idles at the end.
    set_tests_properties(${build}.whole_traces ${build}.own_kernel ${build}.packages ${build}.boards
      ${build}.real_model ${build}.tutorials ${build}.peers PROPERTIES LABELS long COST 50)
    set_tests_properties(${build}.simulation PROPERTIES COST 50)
  endif()
else()
  # On a whole RISC-V Linux. The two share what the first unpacks, so they take turns.
  function(test_on_linux job)
    set(folder "${CMAKE_CURRENT_SOURCE_DIR}/linux")
    add_test(NAME ${build}.linux.${job}
      COMMAND "${PROJECT_SOURCE_DIR}/scripts/boot-linux" ${ARGN} "${folder}/${job}.sh" "${folder}/expect.sh"
              $<TARGET_FILE:rvvgemm-tune> $<TARGET_FILE:kernel_tests> $<TARGET_FILE:plain_caller>)
    set_tests_properties(${build}.linux.${job} PROPERTIES LABELS long COST 50 RESOURCE_LOCK linux TIMEOUT 1200)
  endfunction()
  test_on_linux(like_a_k1)
  test_on_linux(small_board --harts 2 --memory 544M --cpu sscofpmf=false)

  # The tool again with worse tiles, which the linker takes before the library's.
  add_executable(rvvgemm-tune-worse simulate/worse/tiles.cpp)
  target_compile_options(rvvgemm-tune-worse PRIVATE -O2 -march=rv64gcv_zicbop)
  target_link_libraries(rvvgemm-tune-worse PRIVATE rvvtune_cli)
  add_executable(rvvgemm-tune-worse-probe simulate/worse/tiles.cpp)
  set_source_files_properties(simulate/worse/tiles.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_options(rvvgemm-tune-worse-probe PRIVATE -O2 -march=rv64gcv_zicbop)
  target_link_libraries(rvvgemm-tune-worse-probe PRIVATE rvvtune_probe)

  add_executable(known trace/guest/known.cpp)
  target_compile_options(known PRIVATE -O1 -fopenmp -march=rv64gcv_zba_zbb_zbs_zicbop)
  target_link_libraries(known PRIVATE rvvtune_probe)
  add_dependencies(test-programs rvvgemm-tune-worse rvvgemm-tune-worse-probe known)
endif()
