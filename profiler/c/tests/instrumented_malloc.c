/* The recorder's start, and a site's first use, both call this malloc. */
#include <frametrace.h>

void *__libc_malloc(size_t bytes);

void *malloc(size_t bytes) {
    static frametrace_site heap = FRAMETRACE_SITE("heap");
    if (!heap.is_off) frametrace_live_bytes(&heap, (int64_t)bytes);
    return __libc_malloc(bytes);
}

int main(void) {
    frametrace_frame();
    void *volatile block = malloc(100 << 20);
    frametrace_frame();
    return block == NULL;
}
