/* Finds the frames of a sample, from its registers and the copy of its stack. */
#ifndef LAPSE_SAMPLE_UNWIND_STACK_H
#define LAPSE_SAMPLE_UNWIND_STACK_H

#include "tool/sample/process/code_map.h"

struct raw_sample {
    uint64_t time_ns;
    uint32_t weight;
    bool is_in_kernel;
    struct lapse_os_registers registers; /* the program's, even if it is in the kernel; all 0 if they are unknown */
    struct stack_copy stack;
};

/* Appends a `struct code_place` for each frame, innermost first. Returns false if the stack is cut. */
bool unwind_stack(struct code_map *map, const struct raw_sample *sample, GArray *places);

#endif
