#include "device/cpu/wave.h"

const cpu_build CPU_PLAIN = {sizeof(wave_space), gather_wave, cast_wave};
