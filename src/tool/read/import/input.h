/* The bytes of another tool's file, plain or gzipped, from its start. */
#ifndef LAPSE_READ_IMPORT_INPUT_H
#define LAPSE_READ_IMPORT_INPUT_H

#include "tool/read/import/import.h"

#include <zlib.h>

struct import_input {
    struct import *import;
    gzFile file;
    bool is_cut; /* its gzip data ends early */
};

/* `descriptor` can seek, and stays the caller's. These return false with the import's error set. */
bool input_open(struct import_input *input, struct import *import, int descriptor);
/* Appends `wanted` bytes, or fewer at the end of the file. */
bool input_read(struct import_input *input, GString *bytes, size_t wanted);
/* Call it even if opening failed. */
void input_close(struct import_input *input);

#endif
