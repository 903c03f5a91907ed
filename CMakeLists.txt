# The C library, for add_subdirectory, FetchContent and installing. docs/building.md has the options.
#
# Cargo only compiles the code into an archive. The outer project's toolchain does all linking, so the libraries have
# its sysroot, its C++ runtime and its signing.

cmake_minimum_required(VERSION 3.20...3.31)
file(STRINGS Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(ppgraph VERSION ${version} LANGUAGES C)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(packaging/rust_target.cmake)
include(packaging/toolchain.cmake)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
set(PPGRAPH_FEATURES "vulkan,gl,glsl,json" CACHE STRING "What ppgraph is built with; without gl and glsl it is pure Rust")
set(PPGRAPH_RUST_TARGET "" CACHE STRING "Rust's name for the platform; empty takes it from the toolchain")
set(PPGRAPH_CARGO_FLAGS "" CACHE STRING "More arguments for cargo, such as --offline")
set(PPGRAPH_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
option(PPGRAPH_INSTALL "Install ppgraph with this project" ${is_top_level})

# An IDE seldom has the PATH of a shell.
find_program(PPGRAPH_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH)
if(NOT PPGRAPH_CARGO)
  message(FATAL_ERROR "ppgraph needs Rust, and cargo was not found. Install it from https://rustup.rs, or set PPGRAPH_CARGO.")
endif()

string(REGEX MATCHALL "[^,; ]+" features "${PPGRAPH_FEATURES}")
foreach(feature IN LISTS features)
  if(NOT feature MATCHES "^(vulkan|gl|glsl|json)$")
    message(FATAL_ERROR "PPGRAPH_FEATURES has `${feature}`; the features are vulkan, gl, glsl and json.")
  endif()
endforeach()
if(NOT "vulkan" IN_LIST features AND NOT "gl" IN_LIST features)
  message(FATAL_ERROR "PPGRAPH_FEATURES needs a backend: vulkan, gl or both.")
endif()
set(has_cxx OFF)
if("gl" IN_LIST features OR "glsl" IN_LIST features)
  set(has_cxx ON)
  enable_language(CXX)
endif()

ppgraph_find_rust_targets(rust_targets)
ppgraph_find_system_libraries(system_libraries ${has_cxx})
set(cxx_flags "")
if(has_cxx)
  ppgraph_find_cxx_flags(cxx_flags)
endif()

# The header says what is exported.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/ppgraph.h)
file(STRINGS include/ppgraph.h abi REGEX "^#define PP_ABI_VERSION ")
string(REGEX MATCH "[0-9]+" abi "${abi}")
file(READ include/ppgraph.h header)
string(REGEX MATCHALL "\n[a-z][a-z0-9_ ]*[ *]pp_[a-z0-9_]+\\(" functions "${header}")
list(FILTER functions EXCLUDE REGEX "^\ntypedef")
list(TRANSFORM functions REPLACE ".*[ *](pp_[a-z0-9_]+)\\($" "\\1")

# The static library

if(MSVC)
  # ppgraph.lib is the DLL's import library.
  set(static_name ppgraph_static.lib)
else()
  set(static_name libppgraph.a)
endif()
set(built "${PROJECT_BINARY_DIR}/static/$<CONFIG>")
set(static_library "${built}/${static_name}")
file(READ packaging/settings.cmake.in settings)
string(CONFIGURE "${settings}" settings @ONLY)
file(GENERATE OUTPUT "${built}/settings.cmake" CONTENT "${settings}")

# It runs in every build, since only cargo knows what is stale.
add_custom_target(ppgraph_archive ALL
  COMMAND "${CMAKE_COMMAND}" "-DSETTINGS=${built}/settings.cmake" -P "${PROJECT_SOURCE_DIR}/packaging/build.cmake"
  BYPRODUCTS "${static_library}"
  COMMENT "Building ppgraph with cargo"
  USES_TERMINAL VERBATIM)

add_library(ppgraph::static STATIC IMPORTED GLOBAL)
add_dependencies(ppgraph::static ppgraph_archive)
set_target_properties(ppgraph::static PROPERTIES
  IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/static/${CMAKE_BUILD_TYPE}/${static_name}"
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include"
  INTERFACE_LINK_LIBRARIES "${system_libraries}")
get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(is_multi_config)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${config} suffix)
    set_property(TARGET ppgraph::static PROPERTY IMPORTED_LOCATION_${suffix} "${PROJECT_BINARY_DIR}/static/${config}/${static_name}")
  endforeach()
endif()

# The shared library: the static one, with the header's functions exported.

set(exports "${PROJECT_BINARY_DIR}/exports")
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int all_is_in_the_static_library;\n")
add_library(ppgraph SHARED "${PROJECT_BINARY_DIR}/empty.c")
add_library(ppgraph::ppgraph ALIAS ppgraph)
target_include_directories(ppgraph SYSTEM INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(ppgraph PRIVATE ppgraph::static)
if(WIN32)
  list(JOIN functions "\n" lines)
  file(CONFIGURE OUTPUT "${exports}.def" CONTENT "EXPORTS\n${lines}\n")
  target_sources(ppgraph PRIVATE "${exports}.def")
  set_target_properties(ppgraph PROPERTIES PREFIX "" WINDOWS_EXPORT_ALL_SYMBOLS OFF)
  target_link_options(ppgraph PRIVATE "$<$<BOOL:${MINGW}>:LINKER:--gc-sections>")
elseif(APPLE)
  # The static library is one object, so one function brings in all of it.
  target_link_options(ppgraph PRIVATE LINKER:-u,_pp_version LINKER:-exported_symbol,_pp_* LINKER:-dead_strip)
  set_target_properties(ppgraph PROPERTIES SOVERSION ${abi} MACOSX_RPATH ON)
else()
  file(CONFIGURE OUTPUT "${exports}.map" CONTENT "{ global: pp_*; local: *; };\n")
  target_link_options(ppgraph PRIVATE LINKER:-u,pp_version "LINKER:--version-script=${exports}.map" LINKER:--gc-sections)
  if(ANDROID)
    # Phones with 16 KB pages load nothing that is aligned for less. An APK takes no name that goes on past `.so`.
    target_link_options(ppgraph PRIVATE LINKER:-z,max-page-size=16384)
  else()
    set_target_properties(ppgraph PROPERTIES SOVERSION ${abi})
  endif()
endif()

if(PPGRAPH_INSTALL)
  include(packaging/install.cmake)
else()
  # A project that links the static library need not wait for the shared one.
  set_target_properties(ppgraph PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
