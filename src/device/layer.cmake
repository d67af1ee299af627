file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/* ${PROJECT_SOURCE_DIR}/src/base/*.h)
kiln_embed(${target} kernel_source ${PROJECT_SOURCE_DIR}/src/kernel/main.cl
  EXPAND_FROM ${PROJECT_SOURCE_DIR}/src DEPENDS ${kernel_files})
