# Leaves a static library no global names but those that start with `pp_`.
#
# Cargo's archive defines thousands: those of glslang, SPIRV-Cross and Rust's standard library. An engine may have its
# own copy of any of them, and the linker would then refuse both, or mix the two.
#
# The functions read the variables of settings.cmake.in.

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${source_dir}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Links what the header's functions reach into one object, inside which every other name can be local.
function(seal_elf archive object)
  list(TRANSFORM functions PREPEND "-Wl,-u," OUTPUT_VARIABLE roots)
  set(machine "")
  if(cc_target AND cc_id MATCHES Clang)
    set(machine "--target=${cc_target}")
  elseif(rust_targets MATCHES "^i686")
    set(machine -m32)
  endif()
  run("${cc}" ${machine} -r -nostdlib ${roots} "${archive}" -o "${object}")
  # Without its groups, the linker cannot swap an inline function for the engine's of the same name. GCC's `unique`
  # symbols cannot be made local until they are weak. The bitcode is of no use to a C linker.
  run("${objcopy}" --remove-section=.group --remove-section=.llvmbc --remove-section=.llvmcmd
    --wildcard "--weaken-symbol=_Z*" "${object}")
  run("${objcopy}" --wildcard "--keep-global-symbol=pp_*" "${object}")
endfunction()

# Apple's linker makes local what it does not export.
function(seal_mach_o archive target object)
  list(TRANSFORM functions PREPEND "-Wl,-u,_" OUTPUT_VARIABLE roots)
  string(REGEX REPLACE "^aarch64" "arm64" machine ${target})
  string(REGEX REPLACE "-darwin$" "-macos${apple_minimum}" machine ${machine})
  string(REGEX REPLACE "^x86_64-apple-ios$" "x86_64-apple-ios-sim" machine ${machine})
  string(REGEX REPLACE "-ios" "-ios${apple_minimum}" machine ${machine})
  string(REGEX REPLACE "-sim$" "-simulator" machine ${machine})
  run("${cc}" --target=${machine} -r -nostdlib ${roots} "-Wl,-exported_symbol,_pp_*" "${archive}" -o "${object}")
endfunction()

function(seal archives library)
  set(object "${library}.o")
  if(rust_targets MATCHES "windows")
    # Microsoft's linker cannot make one object of many, so here the names are changed instead.
    run("${cargo}" run --locked --quiet -p ppgraph-seal -- "${archives}" "${library}")
  elseif(rust_targets MATCHES "apple")
    set(slices "")
    foreach(archive target IN ZIP_LISTS archives rust_targets)
      seal_mach_o("${archive}" ${target} "${object}")
      run(xcrun libtool -static -o "${library}.${target}" "${object}")
      list(APPEND slices "${library}.${target}")
    endforeach()
    run(xcrun lipo -create ${slices} -output "${library}")
    file(REMOVE ${slices})
  else()
    seal_elf("${archives}" "${object}")
    run("${ar}" rcs "${library}" "${object}")
  endif()
  file(REMOVE "${object}")
endfunction()
