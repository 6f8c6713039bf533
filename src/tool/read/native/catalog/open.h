/* Makes a catalog from files and folders. */
#ifndef LAPSE_READ_NATIVE_CATALOG_OPEN_H
#define LAPSE_READ_NATIVE_CATALOG_OPEN_H

#include "tool/read/native/catalog/catalog.h"

/* A stream with no blocks or entries yet. `path` must outlast it. */
struct stream *stream_new(uint64_t id, const char *path);
void stream_free(void *item);

struct catalog *catalog_new(struct model *model);
void catalog_free(struct catalog *catalog);

/* Takes over `descriptor`. Returns the number of blocks in the file, or -1 with `error` set. */
int64_t catalog_add_file(struct catalog *catalog, const char *path, int descriptor, bool can_reopen, GError **error);
bool catalog_add_folder(struct catalog *catalog, const char *path, GError **error);

/* Call this once, after adding everything. It fills in the model. */
bool catalog_finish(struct catalog *catalog, GError **error);

#endif
