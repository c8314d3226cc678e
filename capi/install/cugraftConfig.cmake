# For find_package(cugraft). It defines the target cugraft::cugraft, and works wherever the prefix is moved to.
if(NOT TARGET cugraft::cugraft)
  get_filename_component(_cugraft_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_cugraft_prefix "${_cugraft_folder}/../../.." ABSOLUTE)
  add_library(cugraft::cugraft SHARED IMPORTED)
  set_target_properties(cugraft::cugraft PROPERTIES
    IMPORTED_LOCATION "${_cugraft_prefix}/lib/libcugraft.so.1"
    IMPORTED_SONAME libcugraft.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_cugraft_prefix}/include")
  unset(_cugraft_folder)
  unset(_cugraft_prefix)
endif()
