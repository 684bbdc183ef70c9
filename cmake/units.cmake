# Keeps each compiler process within a board's memory: see "The cost of a build" in docs/development.md.
set(RVVGEMM_COMPILER_MB 800 CACHE STRING "The most memory that one compiler process may need")

# Templates from the headers take longer to compile than our own code, so a target's sources are joined
# into units that instantiate them once. A unit takes up to so many bytes of source. Those that see the
# JSON library get units of their own, which have less room. $ARGN matches further sources that see it.
function(rvvgemm_join_units target plain_bytes json_bytes)
  get_target_property(sources ${target} SOURCES)
  foreach(kind plain json)
    set(${kind}_unit 0)
    set(${kind}_used 0)
  endforeach()
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" includes REGEX "^#include \"input/(json|record)\\.h")
    set(kind plain)
    if(includes OR (ARGN AND source MATCHES "${ARGN}"))
      set(kind json)
    endif()
    file(SIZE "${source}" bytes)
    math(EXPR ${kind}_used "${${kind}_used} + ${bytes}")
    if(${kind}_used GREATER ${kind}_bytes)
      math(EXPR ${kind}_unit "${${kind}_unit} + 1")
      set(${kind}_used ${bytes})
    endif()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${kind}${${kind}_unit})
  endforeach()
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
