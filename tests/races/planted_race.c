/* Two threads write one number with nothing between them. scripts/races fails unless it is told of this. */
#include <omp.h>

static volatile int last_writer;

int main(void) {
#pragma omp parallel num_threads(2)
    last_writer = omp_get_thread_num();
    return 0;
}
