# Installs both libraries, the headers, ppgraph.pc and a CMake package. The installed tree can be moved.

# Paths from one folder to another, since the prefix may be chosen later, with `cmake --install --prefix`.
file(RELATIVE_PATH lib_to_bin "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH lib_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_PREFIX}")
list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)
if(WIN32)
  set(shared_file "${lib_to_bin}/$<TARGET_FILE_NAME:ppgraph>")
  set(shared_link "IMPORTED_IMPLIB \"\${_ppgraph_libdir}/$<TARGET_LINKER_FILE_NAME:ppgraph>\"")
else()
  set(shared_file "$<TARGET_FILE_NAME:ppgraph>")
  set(shared_link "IMPORTED_SONAME \"$<$<PLATFORM_ID:Darwin,iOS>:@rpath/>$<TARGET_SONAME_FILE_NAME:ppgraph>\"")
endif()
foreach(name ppgraph.pc ppgraph-config.cmake)
  file(READ "${CMAKE_CURRENT_LIST_DIR}/${name}.in" text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT "${built}/${name}" CONTENT "${text}")
endforeach()
write_basic_package_version_file(ppgraph-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS ppgraph)
install(FILES "${static_library}" TYPE LIB)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/ppgraph")
install(FILES "${built}/ppgraph.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${built}/ppgraph-config.cmake" "${PROJECT_BINARY_DIR}/ppgraph-config-version.cmake"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/ppgraph")
