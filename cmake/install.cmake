# cmake --install, and CPack's tarball and .deb. All that is installed finds the rest by relative paths.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/rvvgemm")
set_target_properties(rvvgemm_sglang PROPERTIES EXPORT_NAME sglang)
install(TARGETS rvvgemm rvvgemm_sglang EXPORT rvvgemm)
install(DIRECTORY src/kernels/include/ TYPE INCLUDE)
install(EXPORT rvvgemm NAMESPACE rvvgemm:: FILE rvvgemm-config.cmake DESTINATION "${package_dir}")
# A program written for one release works with every later one.
write_basic_package_version_file(rvvgemm-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/rvvgemm-config-version.cmake" DESTINATION "${package_dir}")

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}"
           OUTPUT_VARIABLE include_from_lib)
list(JOIN RVVGEMM_RUNTIMES " -l" runtimes)
configure_file(cmake/rvvgemm.pc.in rvvgemm.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/rvvgemm.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_PACKAGE_NAME rvvgemm)
if(RVVGEMM_TOOL)
  set(CPACK_PACKAGE_NAME rvvgemm-tune)
  install(TARGETS rvvgemm-tune)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/kit" DESTINATION "${RVVGEMM_SUPPORT_DIR}")
  install(FILES examples/my_tile.cpp examples/q4_0_tile.cpp examples/q4_0_matrix_tile.S
          DESTINATION "${CMAKE_INSTALL_DATADIR}/rvvgemm-tune")
  install(FILES docs/report.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/rvvgemm-tune")
endif()
if(RVVGEMM_SIMULATED_PROGRAM)
  install(PROGRAMS "${RVVGEMM_SIMULATED_PROGRAM}" "${RVVGEMM_SIMULATED_PROGRAM}-probe"
          DESTINATION "${RVVGEMM_SUPPORT_DIR}/riscv64")
  install(DIRECTORY "${RVVGEMM_RISCV64_BUILD}/kit" DESTINATION "${RVVGEMM_SUPPORT_DIR}/riscv64")
  install(PROGRAMS scripts/install DESTINATION "${RVVGEMM_SUPPORT_DIR}")
  install(FILES scripts/lib/system.sh DESTINATION "${RVVGEMM_SUPPORT_DIR}/lib")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm-22, qemu-user (>= 1:8.2), g++-14-riscv64-linux-gnu")
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SYSTEM_NAME "linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "The rvvgemm-tune developers")
set(CPACK_PACKAGE_DESCRIPTION "Packed-linear kernels in FP32, BF16, FP16, W8A8, W4A8 and GGUF's formats.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(CMAKE_CROSSCOMPILING)  # static, and for another architecture than dpkg's
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
