/* Runs a command, and writes its seconds, processor seconds and peak KiB to a file:  bench_timed <file> <command>...
 * A process inherits its parent's peak memory, so the parent has to be as small as this. */
#include "base/report.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int complain(const char *about) {
    perror(about);
    return 127;
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + 1e-6 * (double)time.tv_usec; }

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: bench_timed <file> <command>...\n", stderr);
        return 2;
    }
    double started = clock_seconds();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a timeout kills only this program */
        execvp(argv[2], argv + 2);
        _exit(complain(argv[2]));
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return complain(argv[2]);
    double seconds = clock_seconds() - started;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return complain(argv[1]);
    fprintf(file, "%.6f %.6f %ld\n", seconds, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss);
    if (fclose(file) != 0)
        return complain(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
