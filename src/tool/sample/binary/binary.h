/* A program or a shared library, and the names of its code.
 *
 * An address is the linker's: the one that `nm` shows, which is the run-time address less the load bias. A file that is
 * missing, damaged or no ELF file is a binary too, whose code is named "module+0xaddress". Separate debug files are
 * looked for on this machine only. One thread at a time may use a binary. */
#ifndef LAPSE_SAMPLE_BINARY_H
#define LAPSE_SAMPLE_BINARY_H

#include "tool/output/export/segment.h"

struct binary;

/* Returns a descriptor for reading, or -1. It opens no device or FIFO, since that may wait or have effects. */
int open_regular_file(const char *path);

/* It never fails, and reads little until a name is asked for. It takes over `descriptor`, which may be -1. */
struct binary *binary_adopt(int descriptor, const char *path);
void binary_close(struct binary *binary);

/* Whether it is the file that was loaded, if that had this build id. */
bool binary_has_build_id(const struct binary *binary, const uint8_t *id, size_t bytes);

/* What runs at `address`: any inlined functions, innermost first, and last the function that holds them. So `count` is
 * at least 1. To name a call, pass its return address less 1. The frames last as long as the binary. */
struct stack_frame *binary_name(struct binary *binary, uint64_t address, size_t *count);

/* Calls `visit` for each function in the symbol table, in order of address. Aliases count once. */
void binary_visit_functions(struct binary *binary, void (*visit)(void *context, uint64_t address, uint64_t bytes),
                            void *context);

#endif
