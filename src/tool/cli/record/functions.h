/* `lapse record --functions`: preloads the compiler's hooks, and tells the run's programs the names of their functions.
 */
#ifndef LAPSE_CLI_RECORD_FUNCTIONS_H
#define LAPSE_CLI_RECORD_FUNCTIONS_H

#include <stdbool.h>

struct function_namer;

/* Starts a thread that answers the programs, and changes `*environment` to suit. It comes before any other library is
 * preloaded. Returns NULL after complaining. */
struct function_namer *function_namer_start(char ***environment);

/* Frees it. If no program asked, it says how to build `program`, unless that is NULL, and returns false. */
bool function_namer_stop(struct function_namer *namer, const char *program);

#endif
