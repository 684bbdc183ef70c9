# The kit: all that --kernel, --peer ggml and deploy need besides a compiler, in one folder that is installed as it is.
set(kit "${PROJECT_BINARY_DIR}/kit")

add_library(rvvtune_runner STATIC src/userkernel/runner/main.cpp src/userkernel/runner/contract.cpp)
target_link_libraries(rvvtune_runner PRIVATE rvvtune_measure)
target_compile_options(rvvtune_runner PRIVATE $<$<CONFIG:Release>:-Og>)
set(mains runner)
if(TARGET rvvtune_probe)
  list(APPEND mains probe)
endif()

# In the order that they link.
set(libraries rvvtune_measure rvvtune_emulate rvvgemm)
list(TRANSFORM libraries REPLACE ".+" "-l:$<TARGET_FILE_NAME:\\0>" OUTPUT_VARIABLE link)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
separate_arguments(own_flags UNIX_COMMAND "${CMAKE_EXE_LINKER_FLAGS} ${OpenMP_CXX_FLAGS}")
get_directory_property(sanitizers LINK_OPTIONS)
list(APPEND link ${own_flags} ${sanitizers} -ldl)
set(compile -std=c++20 ${RVVGEMM_USER_OPTIONS})
cmake_path(GET CMAKE_CXX_COMPILER FILENAME compiler)
foreach(name compile link)
  list(JOIN ${name} "\n" text)
  file(GENERATE OUTPUT "${kit}/${name}-flags" CONTENT "${text}\n")
endforeach()
file(GENERATE OUTPUT "${kit}/compiler" CONTENT "${compiler}\n")
foreach(header rvvgemm.h rvvgemm/tile.h)
  configure_file(src/kernels/include/${header} "${kit}/include/${header}" COPYONLY)
endforeach()

# What is built against the user's llama.cpp. The back end is one unit, which is quickest to compile.
file(GLOB for_llama CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/integrations"
  integrations/adapter/* integrations/ggml/* integrations/ggml_peer/*)
foreach(name IN LISTS for_llama)
  configure_file(integrations/${name} "${kit}/integrations/${name}" COPYONLY)
endforeach()
list(FILTER for_llama INCLUDE REGEX "^(adapter|ggml)/.*cpp$")
list(TRANSFORM for_llama REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" unit ${for_llama})
file(GENERATE OUTPUT "${kit}/integrations/back_end.cpp" CONTENT "${unit}")

foreach(main IN LISTS mains)
  set_target_properties(rvvtune_${main} PROPERTIES PREFIX "" OUTPUT_NAME ${main} ARCHIVE_OUTPUT_DIRECTORY "${kit}")
  add_dependencies(whole-tool rvvtune_${main})
endforeach()
add_custom_command(OUTPUT "${kit}/librvvgemm.a" DEPENDS ${libraries}
  COMMAND "${CMAKE_COMMAND}" -E copy ${files} "${kit}" COMMENT "Filling the kit" VERBATIM)
add_custom_target(kit DEPENDS "${kit}/librvvgemm.a")
add_dependencies(rvvgemm-tune kit)
