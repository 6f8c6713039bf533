/* The causes of slow calls, in words and in JSON. */
#ifndef LAPSE_OUTPUT_CAUSES_H
#define LAPSE_OUTPUT_CAUSES_H

#include "tool/analyze/causes/cause.h"
#include "tool/output/report.h"

/* What JSON and CSV call it, such as "page_faults". Several kinds are all "unknown". */
const char *cause_key(enum cause_kind kind);

/* A word or two for a table, such as "page faults". */
const char *cause_title(enum cause_kind kind);

/* Such as `31.1 ms waiting for lock "scene" in frame > commit, held by thread saver in autosave`, as raw text. Of
 * several calls it gives the mean. It appends nothing for CAUSE_NONE. */
void append_cause(GString *out, const struct model *model, const struct cause *cause);

/* Such as "12,800", or "2.5" for a small mean. */
void append_count(GString *out, double count);

/* Such as "frame > commit", with the middle of a long path left out. `path` is of uint32_t names. */
void append_short_path(GString *out, const struct model *model, const GArray *path);

/* Such as "thread saver in autosave". */
void append_holder(GString *out, const struct model *model, uint32_t thread, const GArray *path);

/* The members "pid", "tid", "thread" and "path". */
void json_holder(json_writer *json, const struct model *model, uint32_t thread, const GArray *path);

/* An array of the causes as objects, but for CAUSE_NONE. `causes` may be NULL. */
void json_causes(json_writer *json, const char *key, const struct model *model, const GArray *causes);

/* Two cells: the cause's path, and the holder of its lock. */
void table_cause_path(struct table *table, const struct model *model, const struct cause *cause);
void table_holder(struct table *table, const struct model *model, const struct cause *cause);

#endif
