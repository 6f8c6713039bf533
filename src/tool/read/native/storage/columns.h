/* The columns codec. It sorts the bytes of an event block's records by what they mean, so that zstd meets the
 * repetitive ones apart from the noise in the timestamps. It gives back exactly the bytes that it was given. */
#ifndef LAPSE_READ_NATIVE_STORAGE_COLUMNS_H
#define LAPSE_READ_NATIVE_STORAGE_COLUMNS_H

#include "tool/read/native/storage/buffer.h"

#include <stdbool.h>
#include <zstd.h>

/* Returns false if `content` is not a sequence of whole records. */
bool columns_encode(ZSTD_CCtx *zstd, const struct buffer *content, struct buffer *scratch, struct buffer *stored);

/* Fills `content`, whose length the caller has set. Returns false unless `stored` gives exactly that many bytes. */
bool columns_decode(ZSTD_DCtx *zstd, const struct buffer *stored, struct buffer *scratch, struct buffer *content);

#endif
