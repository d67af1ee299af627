file(GLOB page_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/* ${PROJECT_SOURCE_DIR}/shaders/*)
kiln_embed(${target} page_template ${PROJECT_SOURCE_DIR}/viewer/page.html
  EXPAND_FROM ${PROJECT_SOURCE_DIR} DEPENDS ${page_files})
