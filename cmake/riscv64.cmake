# Cross-compiles static riscv64 programs with GCC 14, and runs them under QEMU.
#
# The compiler and QEMU come from the folder that the scripts unpack on Debian 12, where it exists, and
# otherwise from PATH.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)

if(DEFINED ENV{RVVGEMM_TOOLCHAIN})
  set(root "$ENV{RVVGEMM_TOOLCHAIN}")
elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(root "$ENV{XDG_CACHE_HOME}/rvvgemm-tune/trixie")
else()
  set(root "$ENV{HOME}/.cache/rvvgemm-tune/trixie")
endif()

find_program(RVVGEMM_GXX NAMES riscv64-linux-gnu-g++-14 riscv64-linux-gnu-g++ HINTS "${root}/usr/bin")
find_program(RVVGEMM_QEMU NAMES qemu-riscv64 qemu-riscv64-static HINTS "${root}/usr/bin")
if(NOT RVVGEMM_GXX)
  message(FATAL_ERROR "No riscv64-linux-gnu-g++-14. Install g++-14-riscv64-linux-gnu and qemu-user, "
    "or on Debian 12 run scripts/install once.")
endif()
get_filename_component(bin "${RVVGEMM_GXX}" DIRECTORY)
if(bin STREQUAL "${root}/usr/bin")
  set(CMAKE_SYSROOT "${root}")
endif()

set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(OpenMP_gomp_LIBRARY gomp CACHE STRING "By name: FindOpenMP would give the shared library")
set(CMAKE_CXX_COMPILER "${RVVGEMM_GXX}")

if(RVVGEMM_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${RVVGEMM_QEMU}" -cpu
    rv64,v=true,vext_spec=v1.0,vlen=256,zfh=true,zvfh=true)
endif()
