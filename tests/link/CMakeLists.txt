# Takes the library in with add_subdirectory, and links a program with each form of it. It needs no driver and no SDK.

cmake_minimum_required(VERSION 3.20)
project(link C)
enable_testing()
# Windows finds a DLL beside the program.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(../.. ppgraph)
foreach(library ppgraph static)
  add_executable(link_${library} main.c)
  target_link_libraries(link_${library} PRIVATE ppgraph::${library})
  add_test(NAME ${library} COMMAND link_${library})
endforeach()
