/* Where the log that the user asked for goes: standard error. */
#ifndef LAPSE_OS_LOG_H
#define LAPSE_OS_LOG_H

#include <stddef.h>

/* May change errno. It is no cancellation point, and blocks no signal while it waits for a slow reader. */
void lapse_os_log(const char *bytes, size_t count);

#endif
