# The C and C++ samples, against an installed ppgraph:
#
#   make install PREFIX=$HOME/.local
#   cmake -S samples -B build -DCMAKE_PREFIX_PATH=$HOME/.local && cmake --build build && build/fade

cmake_minimum_required(VERSION 3.16)
project(ppgraph_samples C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(ppgraph 0.1 REQUIRED)
include(c/host.cmake)

add_executable(fade c/fade.c)
target_link_libraries(fade host ppgraph::ppgraph)

# The libraries that the other samples use would be found for the wrong machine.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(Threads REQUIRED)
add_library(frame_renderer STATIC frame/renderer.cpp frame/pipelines.cpp)
foreach(shader box.vert box.frag sky.comp)
  embed_shader(frame_renderer ${PROJECT_SOURCE_DIR}/frame/shaders/${shader} frame/shaders/world.glsl)
endforeach()
target_include_directories(frame_renderer PUBLIC frame)
target_link_libraries(frame_renderer PUBLIC host ppgraph::ppgraph Threads::Threads)
add_executable(frame frame/main.cpp)
target_link_libraries(frame frame_renderer)

# Debian's libimgui-dev has the backends as source.
find_package(PkgConfig)
pkg_check_modules(IMGUI IMPORTED_TARGET GLOBAL imgui)
find_file(IMGUI_BACKEND imgui_impl_vulkan.cpp PATHS /usr/share/doc/libimgui-dev/examples/backends)
find_path(IMGUI_BACKEND_HEADERS imgui_impl_vulkan.h PATHS ${IMGUI_INCLUDE_DIRS} PATH_SUFFIXES backends)
if(IMGUI_FOUND AND IMGUI_BACKEND)
  add_library(imgui_backend STATIC ${IMGUI_BACKEND})
  target_include_directories(imgui_backend SYSTEM PUBLIC ${IMGUI_BACKEND_HEADERS})
  target_link_libraries(imgui_backend PUBLIC PkgConfig::IMGUI Vulkan::Vulkan)

  add_executable(imgui_fade imgui/main.cpp)
  target_link_libraries(imgui_fade host imgui_backend ppgraph::ppgraph)
else()
  message(STATUS "Dear ImGui or its Vulkan backend was not found, so imgui_fade is left out")
endif()

find_package(SFML 2.5 QUIET COMPONENTS graphics)
if(SFML_FOUND)
  add_executable(sfml_chains sfml/main.cpp)
  target_link_libraries(sfml_chains sfml-graphics ppgraph::ppgraph)
else()
  message(STATUS "SFML 2 was not found, so sfml_chains is left out")
endif()
