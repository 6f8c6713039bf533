/* Finds the blocks in one file, which may be damaged, cut, or still being written. */
#ifndef LAPSE_READ_NATIVE_CATALOG_SCAN_H
#define LAPSE_READ_NATIVE_CATALOG_SCAN_H

#include "tool/read/native/storage/load.h"

struct scan_findings {
    GArray *blocks;          /* of struct block, added in the file's order, of every kind */
    uint64_t garbled_places; /* runs of bytes that are neither blocks nor padding */
    bool is_cut;             /* it ends inside a header or a live block */
};

/* A running file's live blocks are copied, so what is found never changes. */
bool scan_file(struct file *file, struct scan_findings *findings, GError **error);

/* The first sound header anywhere in these bytes, or NULL. */
const uint8_t *scan_find_header(const uint8_t *bytes, size_t count);

#endif
