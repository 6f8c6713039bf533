/* Suggestions for a word that was mistyped or only partly remembered. */
#ifndef LAPSE_OUTPUT_NEAREST_H
#define LAPSE_OUTPUT_NEAREST_H

#include <glib.h>

/* Such as "Did you mean 'a' or 'b'?", from the texts in `known`; or NULL if none is near. Free it with g_free(). */
char *suggest_nearest(const char *word, const GPtrArray *known);

/* Such as "'a', 'b', 'c' and 12 more", in order and without repeats. Free it with g_free(). */
char *list_some(const GPtrArray *known);

#endif
