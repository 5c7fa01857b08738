# Builds the recorder with cargo. After add_subdirectory(), link frametrace::static or frametrace::shared.
cmake_minimum_required(VERSION 3.16)
project(frametrace LANGUAGES C)

find_program(FRAMETRACE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(FRAMETRACE_CARGO_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(FRAMETRACE_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
option(FRAMETRACE_VULKAN "Add frametrace_wrap_vulkan, which times the GPU with no layer installed" OFF)

if(FRAMETRACE_VULKAN)
    set(features --features vulkan)
else()
    set(features "")
endif()
string(REGEX REPLACE "^dev$" debug profile_dir "${FRAMETRACE_CARGO_PROFILE}")
if(MINGW)
    # Rust on Windows builds for MSVC unless told otherwise, and MinGW cannot link that.
    set(FRAMETRACE_CARGO_TARGET x86_64-pc-windows-gnu CACHE STRING "The Rust target: see `rustup target add`")
    set(target --target "${FRAMETRACE_CARGO_TARGET}")
    set(built "${FRAMETRACE_CARGO_TARGET_DIR}/${FRAMETRACE_CARGO_TARGET}/${profile_dir}")
    set(shared_library "${built}/frametrace_c.dll")
    set(import_library "${built}/libframetrace_c.dll.a")
    set(system_libraries kernel32 ntdll userenv ws2_32 dbghelp)
elseif(WIN32)
    message(FATAL_ERROR "On Windows, Frametrace's CMake targets need MinGW-w64")
else()
    find_package(Threads REQUIRED)
    set(target "")
    set(built "${FRAMETRACE_CARGO_TARGET_DIR}/${profile_dir}")
    set(shared_library "${built}/libframetrace_c.so")
    set(import_library "")
    set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
endif()
set(static_library "${built}/libframetrace_c.a")

add_custom_target(frametrace_cargo
    COMMAND "${FRAMETRACE_CARGO}" build --quiet --locked --package frametrace-c ${features} ${target}
        --profile "${FRAMETRACE_CARGO_PROFILE}" --target-dir "${FRAMETRACE_CARGO_TARGET_DIR}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    BYPRODUCTS "${static_library}" "${shared_library}" ${import_library}
    VERBATIM)

add_library(frametrace::static STATIC IMPORTED GLOBAL)
set_target_properties(frametrace::static PROPERTIES
    IMPORTED_LOCATION "${static_library}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")
add_library(frametrace::shared SHARED IMPORTED GLOBAL)
set_target_properties(frametrace::shared PROPERTIES
    IMPORTED_LOCATION "${shared_library}"
    IMPORTED_IMPLIB "${import_library}"
    IMPORTED_NO_SONAME TRUE)

foreach(library frametrace::static frametrace::shared)
    target_include_directories(${library} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
    add_dependencies(${library} frametrace_cargo)
endforeach()
