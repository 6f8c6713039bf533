/* Steps from a frame to its caller by a binary's call frame information, which optimised code has too.
 *
 * libdw reads that information. Its own unwinder works it out anew for every frame of every sample, so here what it
 * says of each address is kept as a rule. */
#ifndef LAPSE_SAMPLE_UNWIND_RULES_H
#define LAPSE_SAMPLE_UNWIND_RULES_H

#include "runtime/os/registers.h"

#include <libelf.h>
#include <stdbool.h>

/* The top of a thread's stack, as it was at a sample. */
struct stack_copy {
    uint64_t address;
    const uint8_t *bytes;
    size_t length;
};

/* Returns false if the word is not in the copy. */
bool stack_copy_read(const struct stack_copy *stack, uint64_t address, uint64_t *word);

enum unwind_step {
    STEP_TO_CALLER,
    STEP_TO_INTERRUPTED, /* the frame is a signal's, so the next program counter is no return address */
    STEP_AT_ROOT,
    STEP_NO_RULE,
    STEP_FAILED,
};

struct unwind_rules;

/* `elf` must outlast the rules. */
struct unwind_rules *unwind_rules_new(Elf *elf);
void unwind_rules_free(struct unwind_rules *rules);

/* Turns the registers of the frame at the linker's `address` into its caller's, for the first two results. */
enum unwind_step unwind_rules_step(struct unwind_rules *rules, uint64_t address, const struct stack_copy *stack,
                                   struct lapse_os_registers *registers);

#endif
