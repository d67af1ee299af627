# Open Image Denoise is used where it is found. It is not linked: src/image/denoise.c loads it when a recipe asks.
find_package(OpenImageDenoise 2 CONFIG QUIET HINTS ${PROJECT_SOURCE_DIR}/.denoiser)
if(OpenImageDenoise_FOUND)
  get_target_property(denoiser_library OpenImageDenoise LOCATION)
  get_target_property(denoiser_headers OpenImageDenoise INTERFACE_INCLUDE_DIRECTORIES)
  # For this file alone, since the folder may hold other libraries' headers too.
  set_source_files_properties(src/image/denoise.c PROPERTIES
    COMPILE_OPTIONS "-idirafter;${denoiser_headers}"
    COMPILE_DEFINITIONS KILN_DENOISE_LIBRARY="${denoiser_library}")
  list(APPEND KILN_BAKE_DEPENDENCIES ${CMAKE_DL_LIBS})
endif()
