/* The processor's general registers, numbered as DWARF numbers them, for taking samples and unwinding them. */
#ifndef LAPSE_OS_REGISTERS_H
#define LAPSE_OS_REGISTERS_H

#include <stdint.h>

#if defined(__x86_64__) && defined(__LP64__)
enum { LAPSE_OS_CAN_SAMPLE = 1, LAPSE_OS_FRAME_POINTER = 6, LAPSE_OS_STACK_POINTER = 7, LAPSE_OS_PROGRAM_COUNTER = 16 };
#elif defined(__aarch64__)
enum { LAPSE_OS_CAN_SAMPLE = 1, LAPSE_OS_FRAME_POINTER = 29, LAPSE_OS_STACK_POINTER = 31, LAPSE_OS_PROGRAM_COUNTER };
#else
enum { LAPSE_OS_CAN_SAMPLE, LAPSE_OS_FRAME_POINTER = 0, LAPSE_OS_STACK_POINTER, LAPSE_OS_PROGRAM_COUNTER };
#endif

enum { LAPSE_OS_REGISTERS = LAPSE_OS_PROGRAM_COUNTER + 1 };

struct lapse_os_registers {
    uint64_t of[LAPSE_OS_REGISTERS];
};

#endif
