# Keeps each compiler process within a board's memory: see "Building" in docs/development.md.
set(RVVGEMM_COMPILER_MB 600 CACHE STRING "The most memory that one compiler process may need")

# Puts the sources in $ARGN into units of about the same size, as few as keep that within `most_bytes`.
function(rvvgemm_group_sources name most_bytes)
  set(all 0)
  foreach(source IN LISTS ARGN)
    file(SIZE "${source}" bytes)
    math(EXPR all "${all} + ${bytes}")
  endforeach()
  set(before 0)
  foreach(source IN LISTS ARGN)
    file(SIZE "${source}" bytes)
    math(EXPR unit "(${before} + ${bytes} / 2) * (${all} / ${most_bytes} + 1) / ${all}")
    math(EXPR before "${before} + ${bytes}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${name}${unit})
  endforeach()
endfunction()

# Templates from the headers take longer to compile than our own code, so a target's sources are joined into
# units that instantiate them once. Those that see the JSON library, by their own #include or by a path that matches
# `sees_json`, get units of their own, which have room for fewer bytes of source.
function(rvvgemm_join_units target plain_bytes json_bytes sees_json)
  get_target_property(sources ${target} SOURCES)
  set(plain "")
  set(json "")
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" includes REGEX "^#include \"input/(json|json_stream|record)\\.h")
    if(includes OR source MATCHES "${sees_json}")
      list(APPEND json "${source}")
    else()
      list(APPEND plain "${source}")
    endif()
  endforeach()
  rvvgemm_group_sources(plain ${plain_bytes} ${plain})
  rvvgemm_group_sources(json ${json_bytes} ${json})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  # By default GCC lets its heap double before it collects the garbage.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-expand=40>)
endfunction()

# As many compilers as there are cores, and as fit in the memory that is free now.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
file(STRINGS /proc/meminfo available REGEX "^MemAvailable:")
string(REGEX MATCH "[0-9]+" available_kb "${available}")
math(EXPR RVVGEMM_JOBS "0${available_kb} / 1024 / ${RVVGEMM_COMPILER_MB}")
if(RVVGEMM_JOBS GREATER cores)
  set(RVVGEMM_JOBS ${cores})
elseif(RVVGEMM_JOBS LESS 1)
  set(RVVGEMM_JOBS 1)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_JOB_POOL_COMPILE)
  set_property(GLOBAL APPEND PROPERTY JOB_POOLS compilers=${RVVGEMM_JOBS})
  set(CMAKE_JOB_POOL_COMPILE compilers)
endif()

# The sanitizers and Clang are for developers' machines, so the limit is not theirs.
if(RVVGEMM_WERROR AND NOT RVVGEMM_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_CURRENT_LIST_DIR}/within-memory" ${RVVGEMM_COMPILER_MB})
endif()
