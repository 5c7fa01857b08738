cmake_minimum_required(VERSION 3.16)
project(vulkan_example LANGUAGES C)

set(CMAKE_C_STANDARD 99)
add_compile_options(-Wall -Wextra -Wpedantic)

set(FRAMETRACE_VULKAN ON)
add_subdirectory(../.. frametrace)
find_package(Vulkan REQUIRED)

add_executable(fill fill.c)
target_link_libraries(fill PRIVATE frametrace::static Vulkan::Vulkan)
