# The static library defines no global name outside `pp_`.

execute_process(COMMAND ${NM} --extern-only --defined-only --print-file-name ${LIBRARY}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
if(NOT listing MATCHES " T pp_chain_begin\n")
  message(FATAL_ERROR "pp_chain_begin is not there")
endif()
# On Windows the library also has a member for each function that it takes from a DLL.
string(REGEX REPLACE "[^\n]*( pp_| __imp_pp_|\\.dll)[^\n]*\n" "" others "${listing}")
if(others)
  string(SUBSTRING "${others}" 0 4000 others)
  message(FATAL_ERROR "These are global:\n${others}")
endif()
