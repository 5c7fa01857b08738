# Writes the package's version file: cmake -DFILE=... -DVERSION=... -P version.cmake
include(CMakePackageConfigHelpers)
set(CMAKE_SIZEOF_VOID_P 8)
write_basic_package_version_file("${FILE}" VERSION "${VERSION}" COMPATIBILITY SameMajorVersion)
