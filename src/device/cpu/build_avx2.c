#ifdef __x86_64__
#include "device/cpu/wave.h"

const cpu_build CPU_AVX2 = {sizeof(wave_space), gather_wave, cast_wave};
#endif
