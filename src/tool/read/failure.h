/* The errors of reading. A message names the thing, the cause and the way out. It may hold a path or other text of the
 * user's, unescaped. */
#ifndef LAPSE_READ_FAILURE_H
#define LAPSE_READ_FAILURE_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_ERROR (g_quark_from_static_string("lapse"))

/* In a message, a newline after a full stop starts a new line, and any other is escaped. This starts one anywhere. It
 * is U+FDD0, a Unicode noncharacter. */
#define MESSAGE_BREAK "\xEF\xB7\x90"

enum trace_error {
    TRACE_UNUSABLE,
    TRACE_MOVED, /* it was packed or renamed meanwhile, so trying again may work */
    TRACE_OUT_OF_MEMORY = ENOMEM,
};

/* Sets the error, unless it is set, for input past a limit: "PATH has `what` than `limit`". Returns false. */
static inline bool trace_refuse(GError **error, const char *path, const char *what, uint64_t limit)
{
    if (!*error)
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE,
                    "%s has %s than the limit of %" G_GUINT64_FORMAT
                    ".\nLapse never records that, so the file is damaged or another program wrote it.",
                    path, what, limit);
    return false;
}

#endif
