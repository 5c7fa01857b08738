// An emulator's frame loop in miniature. Frame 30 waits for a shader.
//
//   cmake -B build && cmake --build build
//   FRAMETRACE=1 build/cpp-host build/libaudio-plugin.so
#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <chrono>
#include <cstdio>
#include <future>
#include <thread>

#include <frametrace.hpp>

namespace {

void work(int microseconds) { std::this_thread::sleep_for(std::chrono::microseconds(microseconds)); }

void compile_shader() {
    frametrace_signal compiled = {};
    FRAMETRACE_WAIT(wait, "Shader.wait");
    std::async(std::launch::async, [&compiled] {
        frametrace_name_thread("shader prepare");
        FRAMETRACE_SCOPE(timing, "Shader.Compile");
        timing.arg("stage", "pixel");
        timing.arg("words", 1200u);
        timing.arg("cached", false);
        work(40000);
        FRAMETRACE_ALLOCATED("shaders", 4800);
        frametrace_raise(&compiled);
    }).wait();
    wait.ended_by(compiled);
}

void draw(bool needs_shader) {
    FRAMETRACE_SCOPE(timing, "Driver.Draw");
    if (needs_shader) compile_shader();
    FRAMETRACE_STAGE(timing, "prepare");
    work(FRAMETRACE_SWITCH("fast_record") ? 10 : 50);
    FRAMETRACE_STAGE(timing, "record");
}

void present() {
    FRAMETRACE_SCOPE(timing, "Driver.Present");
    work(1000);
    FRAMETRACE_WAIT_STAGE(timing, "vblank_wait");
    timing.end();
    frametrace_frame();
}

bool play_sound(const char *plugin_path) {
#ifdef _WIN32
    HMODULE plugin = LoadLibraryA(plugin_path);
    if (!plugin) return false;
    reinterpret_cast<void (*)(int)>(reinterpret_cast<void (*)()>(GetProcAddress(plugin, "mix")))(8);
    return FreeLibrary(plugin);
#else
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    if (!plugin) return false;
    reinterpret_cast<void (*)(int)>(dlsym(plugin, "mix"))(8);
    return dlclose(plugin) == 0;
#endif
}

} // namespace

int main(int argument_count, char **arguments) {
    frametrace_set_build("sample", 0);
    frametrace_set_title(nullptr, "C++ host", nullptr);
    frametrace_set_resolution(1280, 720);
    frametrace_frame();
    for (int frame = 0; frame < 60; ++frame) {
        for (int index = 0; index < 10; ++index) draw(frame == 30 && index == 0);
        FRAMETRACE_COUNTER("draws", 10);
        if (argument_count > 1 && frame % 20 == 0 && !play_sound(arguments[1])) {
            std::fprintf(stderr, "cannot use the plugin %s\n", arguments[1]);
            return 1;
        }
        present();
    }
}
