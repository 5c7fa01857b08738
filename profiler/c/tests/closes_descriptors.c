/* Gives the trace's descriptor to a file of its own, as closing all and opening others does. It fails if that file is
   written to or closed. */
#include <fcntl.h>
#include <frametrace.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int taken = -1;

/* Only the descriptor that stays open is taken: the recorder's brief ones would make this test a race. */
static void find_descriptor_of_trace(void) {
    glob_t found;
    struct stat trace, candidate;
    if (glob("trace-*", 0, NULL, &found) || stat(found.gl_pathv[0], &trace) || trace.st_size == 0) return;
    for (int descriptor = 3; descriptor < 1024; ++descriptor)
        if (fstat(descriptor, &candidate) == 0 && candidate.st_ino == trace.st_ino) taken = descriptor;
}

static void check_after_the_recorder_has_ended(void) {
    struct stat mine;
    if (fstat(taken, &mine) != 0 || mine.st_size != 0) _exit(1);
}

int main(void) {
    int mine = open("mine", O_CREAT | O_WRONLY, 0600);
    atexit(check_after_the_recorder_has_ended);
    while (taken < 0) {
        frametrace_frame();
        usleep(2000);
        find_descriptor_of_trace();
    }
    usleep(50000); /* The header has been written by now. */
    dup2(mine, taken);
    frametrace_frame();
}
