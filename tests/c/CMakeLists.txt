# The C and C++ tests and the samples, against an installed ppgraph. `make c-test` runs them.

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
# It is not ours to keep free of warnings.
target_compile_options(imgui_backend PRIVATE -w)

# pp_run(NAME COMMAND...)
function(pp_run name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT HOST_VALIDATE=1 TIMEOUT 600)
endfunction()

# pp_program(NAME SOURCES... LINK LIBRARIES...), which is run too.
function(pp_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" LINK)
  add_executable(${name} ${program_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} ${program_LINK})
  pp_run(${name} ${name})
endfunction()

add_library(sanitizers INTERFACE)
target_compile_options(sanitizers INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(sanitizers INTERFACE -fsanitize=address,undefined)
add_library(rig OBJECT rig.c)
target_link_libraries(rig PUBLIC host ppgraph::ppgraph sanitizers Threads::Threads m)

# pp_test(FILE [LIBRARIES...]) runs under AddressSanitizer, LeakSanitizer and UndefinedBehaviorSanitizer.
function(pp_test file)
  get_filename_component(name ${file} NAME_WE)
  pp_program(${name} ${file} LINK rig ${ARGN})
endfunction()

pp_test(random.c)
pp_test(frames.c)
pp_test(keeping.c)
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
add_custom_command(OUTPUT graph.comp.h DEPENDS graph.comp VERBATIM
  COMMAND ${GLSLANG} --quiet -V --vn graph_comp -o graph.comp.h ${CMAKE_CURRENT_SOURCE_DIR}/graph.comp)
target_sources(graph PRIVATE graph.comp.h)
target_include_directories(graph PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
pp_test(leak.c)
set_tests_properties(leak PROPERTIES PASS_REGULAR_EXPRESSION "LeakSanitizer: detected.*libppgraph")
# It takes the place of malloc, as a sanitizer would.
pp_program(allocations allocations.c rig.c LINK host ppgraph::ppgraph)
pp_program(gl gl.c LINK ppgraph::ppgraph EGL GLESv2)

find_file(FONT DejaVuSans.ttf PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts TTF)
add_executable(sfml_pixels sfml_pixels.cpp)
target_link_libraries(sfml_pixels sfml-graphics)
pp_run(sfml_chains xvfb-run -a -s "-screen 0 640x480x24" $<TARGET_FILE:sfml_chains> ${FONT} sfml.png)
pp_run(sfml_pixels sfml_pixels sfml.png)
set_tests_properties(sfml_chains PROPERTIES FIXTURES_SETUP sfml_picture)
set_tests_properties(sfml_pixels PROPERTIES FIXTURES_REQUIRED sfml_picture)

# The samples, linked in each way.
foreach(mode planned inline hosted)
  pp_run(fade_${mode} fade ${mode} fade_${mode}.ppm)
endforeach()
pp_run(imgui_fade imgui_fade imgui_fade.ppm)

find_package(PkgConfig REQUIRED)
pkg_check_modules(PC REQUIRED ppgraph)
list(TRANSFORM PC_STATIC_LDFLAGS REPLACE "^-lppgraph$" "-l:libppgraph.a")
add_library(pkg_config_shared INTERFACE)
add_library(pkg_config_static INTERFACE)
target_link_libraries(pkg_config_shared INTERFACE ${PC_LDFLAGS} -Wl,-rpath,${PC_LIBDIR})
target_link_libraries(pkg_config_static INTERFACE ${PC_STATIC_LDFLAGS})
foreach(library pkg_config_shared pkg_config_static)
  target_compile_options(${library} INTERFACE ${PC_CFLAGS})
endforeach()
foreach(library ppgraph::static pkg_config_shared pkg_config_static)
  string(MAKE_C_IDENTIFIER ${library} way)
  # Debug information would be most of what a static link copies.
  pp_program(fade_${way} ${samples}/c/fade.c LINK host ${library} -Wl,-S)
  pp_program(imgui_${way} ${samples}/imgui/main.cpp LINK host imgui_backend ${library} -Wl,-S)
endforeach()

# Programs that were built against the baseline's header run on today's library.
# So these sources use nothing newer than that header.
pp_program(baseline_fade ${samples}/c/fade.c LINK host ppgraph::ppgraph)
pp_program(baseline_frames frames.c rig.c LINK host ppgraph::ppgraph sanitizers)
foreach(program baseline_fade baseline_frames)
  target_include_directories(${program} BEFORE PRIVATE baseline)
endforeach()
