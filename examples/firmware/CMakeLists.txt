# Firmware for Arm's MPS2 AN385 board, a Cortex-M3 that QEMU emulates. docs/embedded.md shows how to run it.
cmake_minimum_required(VERSION 3.21)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/cortex-m3.cmake CACHE FILEPATH "")
set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "")
project(firmware LANGUAGES C)

set(LAPSE_TIER core CACHE STRING "")
add_subdirectory(../.. lapse)

set(FIRMWARE_MAIN main.c CACHE STRING "The file that holds the application")
add_executable(firmware.elf ${FIRMWARE_MAIN} board.c port.c string.c)
target_include_directories(firmware.elf PRIVATE .)
target_compile_options(firmware.elf PRIVATE -Wall -Wextra)
target_link_options(firmware.elf PRIVATE -nostdlib -T ${PROJECT_SOURCE_DIR}/memory.ld LINKER:--gc-sections)
target_link_libraries(firmware.elf PRIVATE lapse::lapse gcc)
