/* The artifacts that no engine has a place for, as plain pictures. */
#pragma once

#include "export/engines/writer.h"

export_step export_prop_files, export_plate_files, export_detail_files, export_texture_files;
