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
set(static_library "${FRAMETRACE_CARGO_TARGET_DIR}/${profile_dir}/libframetrace_c.a")
set(shared_library "${FRAMETRACE_CARGO_TARGET_DIR}/${profile_dir}/libframetrace_c.so")

add_custom_target(frametrace_cargo
    COMMAND "${FRAMETRACE_CARGO}" build --quiet --locked --package frametrace-c ${features}
        --profile "${FRAMETRACE_CARGO_PROFILE}" --target-dir "${FRAMETRACE_CARGO_TARGET_DIR}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    BYPRODUCTS "${static_library}" "${shared_library}"
    VERBATIM)

find_package(Threads REQUIRED)
add_library(frametrace::static STATIC IMPORTED GLOBAL)
set_target_properties(frametrace::static PROPERTIES
    IMPORTED_LOCATION "${static_library}"
    INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")
add_library(frametrace::shared SHARED IMPORTED GLOBAL)
set_target_properties(frametrace::shared PROPERTIES IMPORTED_LOCATION "${shared_library}" IMPORTED_NO_SONAME TRUE)

foreach(library frametrace::static frametrace::shared)
    target_include_directories(${library} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
    add_dependencies(${library} frametrace_cargo)
endforeach()
