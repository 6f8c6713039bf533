/* Makes a catalog from files and folders. */
#ifndef LAPSE_READ_NATIVE_CATALOG_OPEN_H
#define LAPSE_READ_NATIVE_CATALOG_OPEN_H

#include "tool/read/native/catalog/stream.h"
#include "tool/read/native/samples/collect.h"

struct catalog *catalog_new(struct model *model);
void catalog_free(struct catalog *catalog);

/* Takes over `descriptor`. Returns the number of blocks in the file, or -1 with `error` set. */
int64_t catalog_add_file(struct catalog *catalog, const char *path, int descriptor, bool can_reopen, GError **error);
bool catalog_add_folder(struct catalog *catalog, const char *path, GError **error);

/* Call this once, after adding everything. It fills in the model, and `samples` unless that is NULL. */
bool catalog_finish(struct catalog *catalog, struct collected_samples *samples, GError **error);

#endif
