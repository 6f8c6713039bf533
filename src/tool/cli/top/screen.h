/* `lapse top` on a terminal, through ncurses. */
#ifndef LAPSE_CLI_TOP_SCREEN_H
#define LAPSE_CLI_TOP_SCREEN_H

#include "tool/cli/top/session.h"

/* Runs until a key, a signal or the count ends it, and restores the terminal. Returns false, having done nothing, if
 * there is no terminal that it can draw on. */
bool top_screen_run(struct top_session *session);

#endif
