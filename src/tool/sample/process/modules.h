/* The files that sampled processes have mapped as code. Each is opened once, as soon as it is mapped, and is held open,
 * so that it can still be read after it has been deleted or replaced. */
#ifndef LAPSE_SAMPLE_PROCESS_MODULES_H
#define LAPSE_SAMPLE_PROCESS_MODULES_H

#include "tool/sample/binary/extents.h"
#include "tool/sample/namer.h"
#include "tool/sample/unwind/rules.h"

/* What the kernel says of an executable mapping. */
struct mapped_file {
    struct extent extent;
    uint64_t offset;
    uint64_t inode; /* 0 if it is no file */
    const char *path;
    int64_t age_ns; /* how long ago it was seen to be mapped */
};

struct code_module {
    struct binary *binary;
    Elf *elf; /* this and the rules are NULL if the file can't be read, or is no ELF file */
    struct unwind_rules *rules;
    uint64_t entry; /* the address at which it starts as a program, or 0 */
    bool is_in_use; /* see modules_close_unused() */
};

struct modules;

/* Raises this process's limit on open files as far as it may go. The first module does so too: the command has started
 * by then, and does not inherit it. */
void allow_many_descriptors(void);

struct modules *modules_new(struct namer *namer);
void modules_free(struct modules *modules);

/* Returns NULL for anonymous memory. Otherwise it sets `bias` to the run-time address less the linker's.
 * `pid` is that of the process in /proc, or 0. */
struct code_module *modules_find(struct modules *modules, uint32_t pid, const struct mapped_file *file, uint64_t *bias);

/* Once this is true, set `is_in_use` in each module that is still mapped, and close the others. */
bool modules_are_many(const struct modules *modules);
void modules_close_unused(struct modules *modules);

#endif
