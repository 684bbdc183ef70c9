# Finds the riscv64 compiler and QEMU: in the folder that the scripts unpack on Debian 12, where it
# exists, and otherwise on PATH.
if(DEFINED ENV{RVVGEMM_TOOLCHAIN})
  set(RVVGEMM_UNPACKED "$ENV{RVVGEMM_TOOLCHAIN}")
elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(RVVGEMM_UNPACKED "$ENV{XDG_CACHE_HOME}/rvvgemm-tune/trixie")
else()
  set(RVVGEMM_UNPACKED "$ENV{HOME}/.cache/rvvgemm-tune/trixie")
endif()

find_program(RVVGEMM_GXX NAMES riscv64-linux-gnu-g++-14 riscv64-linux-gnu-g++
             HINTS "${RVVGEMM_UNPACKED}/usr/bin")
find_program(RVVGEMM_QEMU NAMES qemu-riscv64 qemu-riscv64-static
             HINTS "${RVVGEMM_UNPACKED}/usr/bin")
