# --simulate traces the riscv64 build of the tool, so a build for any other machine makes that too.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "riscv64" OR RVVGEMM_SANITIZE)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/find_cross_tools.cmake")
if(RVVGEMM_GXX)
  execute_process(COMMAND "${RVVGEMM_GXX}" -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT RVVGEMM_GXX OR version VERSION_LESS 14)
  unset(RVVGEMM_GXX CACHE)
  message(WARNING "There is no GCC 14 for riscv64, so this build of rvvgemm-tune will lack --simulate. "
    "Run scripts/install, and configure again.")
  return()
endif()

set(RVVGEMM_SIMULATED_PROGRAM "${RVVGEMM_RISCV64_BUILD}/rvvgemm-tune")
add_custom_target(simulated-program ALL
  COMMAND "${CMAKE_COMMAND}" -S "${PROJECT_SOURCE_DIR}" -B "${RVVGEMM_RISCV64_BUILD}" -G "${CMAKE_GENERATOR}"
          --toolchain "${PROJECT_SOURCE_DIR}/cmake/riscv64.cmake" "-DRVVGEMM_GXX=${RVVGEMM_GXX}"
  COMMAND "${CMAKE_COMMAND}" --build "${RVVGEMM_RISCV64_BUILD}" --target whole-tool --parallel ${RVVGEMM_JOBS}
  COMMENT "Building the riscv64 program, for --simulate" USES_TERMINAL VERBATIM)
# One build at a time: each may take every core.
add_dependencies(simulated-program whole-tool)
