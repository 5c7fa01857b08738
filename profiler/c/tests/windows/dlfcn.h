/* As much of dlfcn.h as the tests that are shared with Linux use. */
#include <windows.h>

#define dlopen(path, flags) ((void *)LoadLibraryA(path))
#define dlsym(library, name) ((void *)GetProcAddress(library, name))

static inline int dlclose(void *library) { return !FreeLibrary(library); }
