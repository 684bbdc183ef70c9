# Cross-compiles static riscv64 programs with GCC 14, and runs them under QEMU.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)

include("${CMAKE_CURRENT_LIST_DIR}/find_cross_tools.cmake")
if(NOT RVVGEMM_GXX)
  message(FATAL_ERROR "No riscv64-linux-gnu-g++-14. Install g++-14-riscv64-linux-gnu and qemu-user, "
    "or run scripts/install once.")
endif()
get_filename_component(bin "${RVVGEMM_GXX}" DIRECTORY)
if(bin STREQUAL "${RVVGEMM_UNPACKED}/usr/bin")
  set(CMAKE_SYSROOT "${RVVGEMM_UNPACKED}")
endif()

# libgomp names dlopen for offloading, which nothing here asks for, and glibc warns of it in a static program.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=abort")
set(OpenMP_gomp_LIBRARY gomp CACHE STRING "By name: FindOpenMP would give the shared library")
set(CMAKE_CXX_COMPILER "${RVVGEMM_GXX}")

if(RVVGEMM_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${RVVGEMM_QEMU}" -cpu
    rv64,v=true,vext_spec=v1.0,vlen=256,zfh=true,zvfh=true)
endif()
