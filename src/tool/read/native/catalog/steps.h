/* The steps that open.c takes, in order. Each name starts with that of its file. */
#ifndef LAPSE_READ_NATIVE_CATALOG_STEPS_H
#define LAPSE_READ_NATIVE_CATALOG_STEPS_H

#include "tool/read/native/catalog/catalog.h"

/* Whether the block is about the whole trace, and so for manifest_read(). */
bool manifest_covers(const struct lapse_block *header);

/* For each file, with its `blocks`. Sets how many are `missing` from a packed one. */
bool manifest_read(struct catalog *catalog, const GArray *blocks, bool *is_cut, uint64_t *missing, GError **error);

/* For each stream. */
bool lanes_arrange(struct catalog *catalog, struct stream *stream, GError **error);
bool definitions_read(struct catalog *catalog, struct stream *stream, GError **error);
bool lanes_finish(struct catalog *catalog, struct stream *stream, GError **error);

/* For the whole trace. */
void manifest_apply(struct catalog *catalog);
void align_processes(struct catalog *catalog);
void ends_describe(struct catalog *catalog);
bool pauses_find(struct catalog *catalog, GError **error);

/* Once the processes' ends are known, with the latest stream of each birth id. */
void looks_apply(struct catalog *catalog, GHashTable *latest);

/* The entries of all trace blocks. */
struct lapse_cursor manifest_entries(const struct catalog *catalog);

/* For a stream that is followed while it is written, in no catalog. The first reads more of its entries, and leaves
 * their labels in `other_labels`; `domains` is an empty number table that lasts as long as the stream. The second sets
 * its timebase from its own clock syncs so far, and returns false if they give no rate yet. */
bool definitions_add(struct model *model, struct stream *stream, GHashTable *domains, struct lapse_cursor entries);
bool align_alone(struct stream *stream);

/* For each clock sync of a stream. */
void align_add_sync(struct stream *stream, struct clock_sync sync);

/* The model's text for a command whose arguments have zero bytes between them. */
const char *definitions_command_text(struct model *model, const char *arguments, size_t bytes);

#endif
