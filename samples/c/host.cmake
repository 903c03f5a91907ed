# The library `host`: a small Vulkan engine for the samples and the tests.

find_package(Vulkan REQUIRED)
find_program(GLSLANG glslangValidator)

# embed_shader(TARGET FILE [INCLUDED_FILES...]): for rect.vert, the target gets rect.vert.h, with SPIR-V in `rect_vert`.
function(embed_shader target file)
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER ${name} array)
  add_custom_command(OUTPUT ${name}.h DEPENDS ${file} ${ARGN}
    COMMAND ${GLSLANG} --quiet -V --vn ${array} -o ${name}.h ${file} VERBATIM)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.h)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_library(host STATIC ${CMAKE_CURRENT_LIST_DIR}/host.c)
embed_shader(host ${CMAKE_CURRENT_LIST_DIR}/rect.vert)
embed_shader(host ${CMAKE_CURRENT_LIST_DIR}/rect.frag)
target_include_directories(host PUBLIC ${CMAKE_CURRENT_LIST_DIR})
target_link_libraries(host PUBLIC Vulkan::Vulkan)
