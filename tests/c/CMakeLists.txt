# The C and C++ tests and the samples, against an installed ppgraph. `make c-test` runs them, and `make test-platforms`
# runs most of them on other systems.

cmake_minimum_required(VERSION 3.16)
project(ppgraph_tests C CXX)
enable_testing()
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-g -Wall -Wextra -pedantic -Werror)

find_package(ppgraph REQUIRED)
find_package(Threads REQUIRED)
get_filename_component(samples ../../samples ABSOLUTE)
add_subdirectory(${samples} samples)

# pp_run(NAME COMMAND...)
function(pp_run name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  # Wine has no layers.
  if(NOT WIN32)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT HOST_VALIDATE=1)
  endif()
endfunction()

# pp_program(NAME SOURCES... LINK LIBRARIES...), which is run too.
function(pp_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" LINK)
  add_executable(${name} ${program_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} ${program_LINK})
  pp_run(${name} ${name})
endfunction()

add_library(sanitizers INTERFACE)
if(NOT CMAKE_CROSSCOMPILING)
  target_compile_options(sanitizers INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(sanitizers INTERFACE -fsanitize=address,undefined)
endif()
add_library(rig OBJECT rig.c)
target_link_libraries(rig PUBLIC host ppgraph::ppgraph sanitizers Threads::Threads m)

# pp_test(FILE [LIBRARIES...]) runs under AddressSanitizer, LeakSanitizer and UndefinedBehaviorSanitizer.
function(pp_test file)
  get_filename_component(name ${file} NAME_WE)
  pp_program(${name} ${file} LINK rig ${ARGN})
endfunction()

pp_test(random.c)
set(RANDOM_SEQUENCES 100 CACHE STRING "How many sequences of calls the test `random` makes")
target_compile_definitions(random PRIVATE SEQUENCES=${RANDOM_SEQUENCES})
pp_test(frames.c)
pp_test(keeping.c)
pp_test(shapes.cpp)
pp_test(effects.c)
pp_test(hosts.c)
pp_test(parts.c)
pp_test(misuse.c)
pp_test(threads.c)
pp_test(scopes.cpp)
pp_program(cocos2dx_parts cocos2dx_parts.cpp LINK ppgraph::ppgraph sanitizers)
# An optimizer is what could see through the node's hook.
target_compile_options(cocos2dx_parts PRIVATE -O2)
pp_test(defaults.c)
pp_test(graph.c)
embed_shader(graph ${PROJECT_SOURCE_DIR}/graph.comp)
pp_test(repeats.c)
pp_test(hooks.c)
pp_test(builder.cpp)
if(NOT WIN32)
  find_library(EGL EGL)
  find_library(GLES GLESv2)
  pp_program(gl gl.c LINK host ppgraph::ppgraph ${EGL} ${GLES})
endif()

foreach(mode planned inline hosted)
  pp_run(fade_${mode} fade ${mode} fade_${mode}.ppm)
endforeach()
pp_program(effects_static effects.c rig.c LINK host ppgraph::static Threads::Threads -Wl,-S)
add_test(NAME symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:ppgraph::static>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
add_test(NAME rust_targets COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/rust_targets.cmake)

if(NOT CMAKE_CROSSCOMPILING)
  include(native.cmake)
endif()

# Programs that were built against the baseline's header run on today's library.
# So these sources use nothing newer than that header.
pp_program(baseline_fade ${samples}/c/fade.c LINK host ppgraph::ppgraph)
pp_program(baseline_frames frames.c rig.c LINK host ppgraph::ppgraph sanitizers)
foreach(program baseline_fade baseline_frames)
  target_include_directories(${program} BEFORE PRIVATE baseline)
endforeach()
