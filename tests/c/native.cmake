# The tests that need this machine's own libraries and sanitizers, and so are left out of a cross build.

pp_test(leak.c)
set_tests_properties(leak PROPERTIES PASS_REGULAR_EXPRESSION "LeakSanitizer: detected.*libppgraph")
# It takes the place of malloc, as a sanitizer would.
pp_program(allocations allocations.c rig.c LINK host ppgraph::ppgraph)

# `make bench` runs it.
add_library(bench_passes OBJECT ../../benches/c/passes.c)
target_link_libraries(bench_passes ppgraph::ppgraph)

pp_run(frame frame frame.ppm)
pp_test(frame_pixels.cpp frame_renderer)

find_file(FONT DejaVuSans.ttf PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts TTF)
add_executable(sfml_pixels sfml_pixels.cpp)
target_link_libraries(sfml_pixels sfml-graphics)
pp_run(sfml_chains xvfb-run -a -s "-screen 0 640x480x24" $<TARGET_FILE:sfml_chains> ${FONT} sfml.png)
pp_run(sfml_pixels sfml_pixels sfml.png)
set_tests_properties(sfml_chains PROPERTIES FIXTURES_SETUP sfml_picture)
set_tests_properties(sfml_pixels PROPERTIES FIXTURES_REQUIRED sfml_picture)

# It is not ours to keep free of warnings.
target_compile_options(imgui_backend PRIVATE -w)
pp_run(imgui_fade imgui_fade imgui_fade.ppm)

# The samples, linked in each way.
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

# An engine's own glslang, before the static library and after it.
set(glslang -Wl,--start-group -l:libglslang.a -l:libMachineIndependent.a -l:libGenericCodeGen.a -l:libOSDependent.a
  -l:libOGLCompiler.a -l:libglslang-default-resource-limits.a -Wl,--end-group Threads::Threads)
pp_program(glslang_first own_glslang.cpp rig.c LINK host ${glslang} ppgraph::static -Wl,-S)
pp_program(glslang_last own_glslang.cpp rig.c LINK host ppgraph::static ${glslang} -Wl,-S)
