/* Different names that read the same once they are shortened, such as two instances of one template. */
#ifndef LAPSE_OUTPUT_LOOKALIKES_H
#define LAPSE_OUTPUT_LOOKALIKES_H

#include <glib.h>

/* `shown` maps whole names to their shortened texts. The result maps each name that shares its text with another to
 * the words in which it differs, with a space before each. It borrows the names. */
GHashTable *lookalikes_tell_apart(GHashTable *shown);

#endif
