/* Where code came from, as a binary's DWARF says: its functions, those inlined into them, and its lines. */
#ifndef LAPSE_SAMPLE_SOURCES_H
#define LAPSE_SAMPLE_SOURCES_H

#include "tool/output/export/segment.h"

#include <elfutils/libdw.h>

struct source_index;

/* `dwarf` may be NULL. Both arguments must outlast the index. The texts of frames go into `texts`. */
struct source_index *source_index_new(Dwarf *dwarf, GStringChunk *texts);
void source_index_free(struct source_index *index);

/* Appends at least one `struct stack_frame`, innermost first, with what the DWARF knows of each. */
void source_index_describe(struct source_index *index, uint64_t address, GArray *frames);

#endif
