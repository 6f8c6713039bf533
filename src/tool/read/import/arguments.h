/* Turns an event's nested arguments into flat fields, and takes Lapse's own keys from among them.
 *
 * {"a": {"b": 1}} has the key "a.b". A list is one field, whose value is its JSON text, so that equal lists are equal
 * values. Where the import `repeats_keys`, each of a list's items is a field with the list's key instead. */
#ifndef LAPSE_READ_IMPORT_ARGUMENTS_H
#define LAPSE_READ_IMPORT_ARGUMENTS_H

#include "tool/read/import/phases.h"

#include <yajl/yajl_gen.h>

enum { MAX_ARGUMENT_DEPTH = 1024 };

enum dialect_key {
    DIALECT_KEY_NONE,
    DIALECT_KEY_DOMAIN,
    DIALECT_KEY_COLOR,
    DIALECT_KEY_DELTA,
    DIALECT_KEY_CROSSES,
    DIALECT_KEY_OPEN,
    DIALECT_KEY_LOST,
    DIALECT_KEY_KIND,
    DIALECT_KEY_CARRIED,
    DIALECT_KEY_TID,
    DIALECT_KEY_CLIPPED,
    DIALECT_KEY_RUNNING,
};

/* A value that is no container. */
struct argument {
    struct lapse_value value; /* of no type for null */
    const char *text;         /* as JSON spells it, or a string's own bytes */
    size_t bytes;
};

struct argument_level {
    uint32_t path_bytes;
    bool is_list;
};

struct argument_reader {
    struct import *import;
    struct parsed_event parsed;
    GString *path;            /* the key of the next field */
    enum dialect_key own_key; /* the last key at the top */
    unsigned depth;           /* the containers that are open, within the arguments' own */
    unsigned text_depth;      /* that of the container which is being put as text, or 0 */
    GString *text;
    yajl_gen writer; /* of `text` */
    struct argument_level levels[MAX_ARGUMENT_DEPTH + 1];
};

void arguments_init(struct argument_reader *reader, struct import *import);
void arguments_clear(struct argument_reader *reader);

/* Empties `parsed`, and the import's pending fields. */
void arguments_start_event(struct argument_reader *reader);

/* The keys and values of the arguments' own object, in order. Containers nest less than MAX_ARGUMENT_DEPTH deep. */
void arguments_key(struct argument_reader *reader, const char *text, size_t bytes);
void arguments_value(struct argument_reader *reader, const struct argument *argument);
void arguments_open(struct argument_reader *reader, bool is_list);
void arguments_close(struct argument_reader *reader);

/* For Lapse's own keys where they stand outside the arguments. */
enum dialect_key dialect_key_of(const char *text, size_t bytes);
void arguments_own_value(struct argument_reader *reader, enum dialect_key key, const struct argument *argument);

/* Has yajl, which doesn't check what it allocates, use GLib's allocator. */
extern yajl_alloc_funcs yajl_glib_allocator;

#endif
