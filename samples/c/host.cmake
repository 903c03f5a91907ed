# The library `host`: a small Vulkan engine for the samples and the tests.

find_package(Vulkan REQUIRED)
find_program(GLSLANG glslangValidator)

foreach(stage vert frag)
  set(source ${CMAKE_CURRENT_LIST_DIR}/rect.${stage})
  add_custom_command(OUTPUT rect.${stage}.h DEPENDS ${source}
    COMMAND ${GLSLANG} --quiet -V --vn rect_${stage} -o rect.${stage}.h ${source} VERBATIM)
endforeach()
add_library(host STATIC ${CMAKE_CURRENT_LIST_DIR}/host.c rect.vert.h rect.frag.h)
target_include_directories(host PUBLIC ${CMAKE_CURRENT_LIST_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(host PUBLIC Vulkan::Vulkan)
