cmake_minimum_required(VERSION 3.16)
project(cpp_host LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
add_compile_options(-Wall -Wextra -Wpedantic)

# -Dframetrace_ROOT=FOLDER takes the libraries from an unpacked archive, and needs no cargo.
if(frametrace_ROOT)
    find_package(frametrace 0.1 REQUIRED)
else()
    add_subdirectory(../../profiler/c frametrace)
endif()
find_package(Threads REQUIRED)

add_executable(cpp-host host.cpp)
target_link_libraries(cpp-host PRIVATE frametrace::static Threads::Threads ${CMAKE_DL_LIBS})

# The plugin has a copy of the recorder of its own, and still writes into the host's trace.
add_library(audio-plugin MODULE plugin.c)
target_link_libraries(audio-plugin PRIVATE frametrace::shared)
if(WIN32)
    # Windows looks for a DLL beside the program.
    add_custom_command(TARGET audio-plugin POST_BUILD
        COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:frametrace::shared> $<TARGET_FILE_DIR:cpp-host> VERBATIM)
endif()
