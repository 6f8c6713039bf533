/* The formats that people may take for traces, and that Lapse doesn't read. */
#ifndef LAPSE_READ_FORMATS_H
#define LAPSE_READ_FORMATS_H

#include <glib.h>

struct unread_format {
    const char *name;    /* follows "PATH is " */
    const char *way_out; /* a sentence */
};

/* `head` is the file's start, decompressed if it is gzipped. These return NULL if the format is none that they know. */
const struct unread_format *unread_format_of(const GString *head, const char *path);
/* For a JSON object that has this key, and no events. */
const struct unread_format *unread_format_of_key(const char *key, size_t bytes);

#endif
