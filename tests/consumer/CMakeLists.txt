# A game's project, in C alone, that fetches ppgraph and draws a chain with each library. `make consumer` runs it.

cmake_minimum_required(VERSION 3.20)
project(game C)
enable_testing()

include(FetchContent)
set(PPGRAPH_FEATURES vulkan CACHE STRING "")
FetchContent_Declare(ppgraph GIT_REPOSITORY ${REPOSITORY} GIT_TAG origin/main)
FetchContent_MakeAvailable(ppgraph)

include(${ppgraph_SOURCE_DIR}/samples/c/host.cmake)
foreach(library ppgraph static)
  add_executable(game_${library} ${ppgraph_SOURCE_DIR}/samples/c/fade.c)
  target_link_libraries(game_${library} PRIVATE host ppgraph::${library})
  add_test(NAME ${library} COMMAND game_${library})
endforeach()
if(WIN32)
  add_custom_command(TARGET game_ppgraph POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:ppgraph::ppgraph> $<TARGET_FILE_DIR:game_ppgraph>)
endif()
