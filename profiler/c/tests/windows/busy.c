/* A DLL with the process's only recorder. It starts that under the loader's lock, and has a span there at the end. */
#include <frametrace.h>
#include <windows.h>

static frametrace_site load = FRAMETRACE_SITE("load"), work = FRAMETRACE_SITE("work"), noise = FRAMETRACE_SITE("noise");

static void span(frametrace_site *site) {
    frametrace_span open;
    if (frametrace_begin(&open, site)) frametrace_end(&open);
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    (void)module, (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) frametrace_frame();
    if (reason == DLL_PROCESS_ATTACH || reason == DLL_PROCESS_DETACH) span(&load);
    return TRUE;
}

/* Keeps the writer at work, so that the end finds it in the middle of a round. */
__declspec(dllexport) DWORD WINAPI make_noise(void *unused) {
    (void)unused;
    for (;;) span(&noise);
    return 0;
}

__declspec(dllexport) void draw(void) {
    span(&work);
    frametrace_frame();
}
