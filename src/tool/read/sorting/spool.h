/* Bytes that are appended and then read at any offset. All but the last few megabytes are in a temporary file. */
#ifndef LAPSE_READ_SORTING_SPOOL_H
#define LAPSE_READ_SORTING_SPOOL_H

#include <glib.h>
#include <stdint.h>

/* Zero-initialise it. */
struct spool {
    int descriptor; /* once `file_bytes` is not 0 */
    uint64_t file_bytes;
    GByteArray *tail;
};

void spool_clear(struct spool *spool);

/* After an error, which may be an earlier call's, these write nothing and read zeros. A read must lie within the bytes
 * of one append, which returns their offset. */
uint64_t spool_append(struct spool *spool, const void *bytes, size_t count, GError **error);
void spool_read(const struct spool *spool, void *bytes, size_t count, uint64_t offset, GError **error);

#endif
