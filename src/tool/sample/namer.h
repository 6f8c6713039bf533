/* The thread that names the addresses of unwound stacks, and writes the samples.
 *
 * Reading a large binary's DWARF can take seconds, during which the kernel's buffers must still be emptied. So samples
 * wait for their names in a bounded queue, where each takes a few hundred bytes. One thread at a time may call these.
 */
#ifndef LAPSE_SAMPLE_NAMER_H
#define LAPSE_SAMPLE_NAMER_H

#include "tool/sample/binary/binary.h"
#include "tool/sample/writer.h"

/* One level of an unwound stack. */
struct code_place {
    struct binary *binary; /* from now on only the namer may use it */
    uint64_t address;      /* the linker's */
    const char *name;      /* instead of those, for code that is in no binary */
};

struct namer;

/* The writer is the namer's until namer_finish(). */
struct namer *namer_start(struct sample_writer *writer);

/* Copies its arguments. The sample's own frames are ignored. If the queue is full, the sample counts as lost. */
void namer_add(struct namer *namer, const struct taken_sample *sample, const struct code_place *places, size_t count);
void namer_add_lost(struct namer *namer, uint64_t count);
/* For samples that were taken and are not to be written. They count only in the result of namer_finish(). */
void namer_add_unwanted(struct namer *namer, uint64_t count);

/* Closes the binary once all samples that were added before now have been named. */
void namer_close_binary(struct namer *namer, struct binary *binary);

/* Hands over what has been added. */
void namer_submit(struct namer *namer);

/* Returns once all is written, with the weight of all the samples that were added, lost ones included. */
uint64_t namer_finish(struct namer *namer);

#endif
