#pragma once
#include <stdlib.h>
#include <stdio.h>
#define T(name, preset) ({ static float t_ = -1e30f; if (t_ == -1e30f) t_ = getenv(name) ? (float)atof(getenv(name)) : (float)(preset); t_; })
