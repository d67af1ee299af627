# What users link and install. The target kiln-all builds all of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
add_custom_target(kiln-all ALL)

# Turns targets and library files into plain linker flags, so that an installed Kiln searches for no packages.
function(kiln_link_flags result)
  set(flags "")
  foreach(item ${ARGN})
    if(TARGET ${item})
      get_target_property(type ${item} TYPE)
      get_target_property(inner ${item} INTERFACE_LINK_LIBRARIES)
      if(NOT type STREQUAL INTERFACE_LIBRARY)
        get_target_property(inner ${item} LOCATION)
      endif()
      if(inner)
        kiln_link_flags(inner ${inner})
        list(APPEND flags ${inner})
      endif()
    elseif(item MATCHES "^(.*)/lib([^/]+)\\.(so[.0-9]*|a)$")
      if(NOT CMAKE_MATCH_1 IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
        list(APPEND flags -L${CMAKE_MATCH_1})
      endif()
      list(APPEND flags -l${CMAKE_MATCH_2})
    elseif(item MATCHES "^-")
      list(APPEND flags ${item})
    else()
      list(APPEND flags -l${item})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES flags)
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Makes lib<name>.so as kiln::<alias>, lib<name>.a as kiln::<alias>-static, and <name>.pc.
# Both show only kiln_* symbols, so that none of ours can clash with a game's.
function(kiln_public_library name alias description)
  cmake_parse_arguments(ARG "" "" "FROM;NEEDS" ${ARGN})
  list(TRANSFORM ARG_FROM REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  kiln_link_flags(flags ${ARG_NEEDS})

  set(exports ${PROJECT_SOURCE_DIR}/packaging/exports.map)
  add_library(${name}-shared SHARED ${objects})
  target_link_libraries(${name}-shared PRIVATE ${ARG_NEEDS})
  target_link_options(${name}-shared PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${name}-shared PROPERTIES EXPORT_NAME ${alias} LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  add_library(kiln::${alias} ALIAS ${name}-shared)

  set(merged ${PROJECT_BINARY_DIR}/${name}-merged.o)
  add_custom_command(OUTPUT ${merged}
    COMMAND ${CMAKE_LINKER} -r -d --force-group-allocation -o ${merged} ${objects}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=kiln_* ${merged}
    DEPENDS ${ARG_FROM} COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}-static STATIC ${merged})
  target_link_libraries(${name}-static INTERFACE ${flags})
  set_target_properties(${name}-static PROPERTIES EXPORT_NAME ${alias}-static)
  add_library(kiln::${alias}-static ALIAS ${name}-static)

  foreach(target ${name}-shared ${name}-static)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    add_dependencies(${target} ${ARG_FROM})
    add_dependencies(kiln-all ${target})
  endforeach()

  list(JOIN flags " " private_flags)
  file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(packaging/kiln.pc.in pkgconfig/${name}.pc @ONLY)
  set(kiln_installed_targets ${kiln_installed_targets} ${name}-shared ${name}-static PARENT_SCOPE)
endfunction()

set(kiln_installed_targets "")
kiln_public_library(kiln-read read "Opens and samples Kiln's baked light" FROM kiln-read NEEDS ${KILN_READ_DEPENDENCIES})
if(NOT KILN_READ_ONLY)
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(REMOVE_ITEM cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
  kiln_public_library(kiln kiln "${PROJECT_DESCRIPTION}" FROM kiln-read kiln-bake
    NEEDS ${KILN_READ_DEPENDENCIES} ${KILN_BAKE_DEPENDENCIES} ${cxx_runtime})
  set_target_properties(kiln PROPERTIES EXPORT_NAME command)
  add_executable(kiln::command ALIAS kiln)
  add_dependencies(kiln-all kiln)
  list(APPEND kiln_installed_targets kiln)
endif()

if(NOT KILN_INSTALL)
  return()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
install(TARGETS ${kiln_installed_targets} EXPORT kiln)
install(EXPORT kiln NAMESPACE kiln:: FILE kiln-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(kiln-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kiln-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_BINARY_DIR}/pkgconfig DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/kiln TYPE INCLUDE)
install(DIRECTORY shaders DESTINATION ${CMAKE_INSTALL_DATADIR}/kiln OPTIONAL)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE TYPE DOC)
if(KILN_READ_ONLY)
  return()
endif()

install(FILES packaging/kiln.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME kiln)
if(NOT CMAKE_CROSSCOMPILING) # the manual comes from running the command
  set(manual ${PROJECT_BINARY_DIR}/kiln.1)
  add_custom_command(OUTPUT ${manual}
    COMMAND ${CMAKE_COMMAND} -DKILN=$<TARGET_FILE:kiln> -DVERSION=${PROJECT_VERSION} -DOUTPUT=${manual}
      -P ${PROJECT_SOURCE_DIR}/packaging/manual.cmake
    DEPENDS kiln packaging/manual.cmake packaging/kiln.1.in VERBATIM)
  add_custom_target(kiln-manual DEPENDS ${manual})
  add_dependencies(kiln-all kiln-manual)
  install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Kiln authors")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The kiln command, and the libraries and headers that bake and read its artifacts.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, libjansson-dev, nettle-dev")
  include(CPack)
endif()
