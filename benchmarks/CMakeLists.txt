add_executable(search-replay EXCLUDE_FROM_ALL search_replay.cpp)
target_link_libraries(search-replay PRIVATE rvvtune_tuner)
set_target_properties(search-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
