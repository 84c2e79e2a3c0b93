# Tansu, under the package and target names that Boehm's CMake build exports.
# Set BDWgc_USE_STATIC_LIBS to link the archives.

function(_tansu_import name)
  if(TARGET BDWgc::${name})
    return()
  endif()
  get_filename_component(libdir "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
  get_filename_component(includedir "${libdir}/../../include/tansu" ABSOLUTE)
  if(BDWgc_USE_STATIC_LIBS)
    add_library(BDWgc::${name} STATIC IMPORTED)
    set_target_properties(BDWgc::${name} PROPERTIES IMPORTED_LOCATION "${libdir}/lib${name}.a")
  else()
    # CMake drops its own run path on installation, and the program would then
    # load the system's Boehm. A run path given as a link option stays.
    add_library(BDWgc::${name} SHARED IMPORTED)
    set_target_properties(BDWgc::${name} PROPERTIES
      IMPORTED_LOCATION "${libdir}/lib${name}.so.1"
      IMPORTED_SONAME "lib${name}.so.1"
      INTERFACE_LINK_OPTIONS "LINKER:-rpath,${libdir}")
  endif()
  set_target_properties(BDWgc::${name} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${includedir}"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

_tansu_import(gc)
_tansu_import(gccpp BDWgc::gc)
_tansu_import(gctba BDWgc::gc)
