/* A plugin in C, which the host loads and unloads. */
#include <frametrace.h>

void mix(int voices) {
    static frametrace_site mix_site = FRAMETRACE_SITE("Audio.Mix");
    static frametrace_site buffers = FRAMETRACE_SITE("audio buffers");
    frametrace_span span;
    bool is_recording = frametrace_begin(&span, &mix_site);
    frametrace_live_bytes(&buffers, 4096);
    if (is_recording) {
        frametrace_arg_int(&span, "voices", voices);
        frametrace_end(&span);
    }
}
