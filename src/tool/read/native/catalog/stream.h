/* Makes and frees a stream. */
#ifndef LAPSE_READ_NATIVE_CATALOG_STREAM_H
#define LAPSE_READ_NATIVE_CATALOG_STREAM_H

#include "tool/read/native/catalog/catalog.h"

/* A stream with no blocks or entries yet. `path` must outlast it. */
struct stream *stream_new(uint64_t id, const char *path);
void stream_free(void *item);

#endif
