/* The main thread ends first, and another draws on for longer than the writer takes to notice. */
#include <frametrace.h>
#include <pthread.h>
#include <unistd.h>

static void *draw(void *unused) {
    for (int frame = 0; frame <= 60; ++frame) {
        usleep(10000);
        frametrace_frame();
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, draw, NULL);
    pthread_exit(NULL);
}
