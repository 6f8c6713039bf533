/* The process's controlling terminal. */
#ifndef LAPSE_OS_TERMINAL_H
#define LAPSE_OS_TERMINAL_H

#include <stdbool.h>

/* Whether it has one, wherever its standard streams lead. It may change errno. */
bool lapse_os_has_terminal(void);

#endif
