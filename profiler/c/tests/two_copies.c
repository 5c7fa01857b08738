/* A program without a recorder of its own loads two copies. It calls the second first, and unloads the first. */
#include <dlfcn.h>

#include <frametrace.h>

#define CALL(library, function) ((__typeof__(function) *)dlsym(library, #function))

static void span(void *library, frametrace_site *site) {
    frametrace_span span;
    if (CALL(library, frametrace_begin)(&span, site)) CALL(library, frametrace_end)(&span);
}

int main(int count, char **paths) {
    static frametrace_site first_site = FRAMETRACE_SITE("first"), second_site = FRAMETRACE_SITE("second");
    void *first = dlopen(paths[count - 2], RTLD_NOW), *second = dlopen(paths[count - 1], RTLD_NOW);
    if (!first || !second || first == second) return 1;
    CALL(second, frametrace_frame)();
    span(first, &first_site);
    CALL(first, frametrace_frame)();
    dlclose(first);
    span(second, &second_site);
    CALL(second, frametrace_frame)();
    return dlclose(second);
}
