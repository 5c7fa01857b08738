/* Draws 50 frames through a DLL, and ends with status 7 in the way that the argument names. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static DWORD WINAPI exit_process(void *unused) {
    (void)unused;
    ExitProcess(7);
}

int main(int count, char **arguments) {
    const char *way = arguments[count - 1];
    void *busy = dlopen("libbusy.dll", 0);
    void (*draw)(void) = dlsym(busy, "draw");
    if (strcmp(way, "ExitThread") && strcmp(way, "FreeLibrary"))
        CreateThread(NULL, 0, dlsym(busy, "make_noise"), NULL, 0, NULL);
    for (int frame = 0; frame < 50; ++frame) {
        Sleep(2);
        draw();
    }
    if (!strcmp(way, "FreeLibrary") && dlclose(busy)) return 1;
    if (!strcmp(way, "ExitProcess")) exit_process(NULL);
    if (!strcmp(way, "other thread"))
        WaitForSingleObject(CreateThread(NULL, 0, exit_process, NULL, 0, NULL), INFINITE);
    if (!strcmp(way, "ExitThread")) ExitThread(7);
    if (!strcmp(way, "unseen")) {
        while (GetFileAttributesA("go") == INVALID_FILE_ATTRIBUTES) Sleep(10);
        ((void (*)(UINT))dlsym(GetModuleHandleA("kernel32"), "ExitProcess"))(7);
    }
    return 7;
}
