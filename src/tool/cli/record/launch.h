/* Runs the command of `lapse record` as if the shell had. */
#ifndef LAPSE_CLI_RECORD_LAUNCH_H
#define LAPSE_CLI_RECORD_LAUNCH_H

#include "tool/cli/record/run_folder.h"

#include <pthread.h>

/* Returns false after complaining, if the command is plainly not one that can run. */
bool launch_check(const char *program);

/* The absolute path of one of Lapse's libraries, from its path relative to this program's folder. Free it. */
char *launch_library_path(const char *relative);

/* Returns the environment with that library in LD_PRELOAD. If that can't be, it complains that `what` goes unrecorded.
 */
char **launch_preload(char **environment, const char *relative, const char *what);

/* Starts a thread that takes no signal, since launch() waits for those. Returns 0 or an errno value. */
int launch_thread(pthread_t *thread, void *(*run)(void *context), void *context);

/* Returns the command's wait status, or -1 after complaining. Until then, signals that would end this process go to the
 * command instead. The deaths that it sees go to the folder's `outcome`. */
int launch(const char *const *arguments, char *const *environment, struct run_folder *folder);

#endif
