/* Which thread took the signal that killed a process, as far as can be told from outside it. Only a signal that dumps
 * core leaves a mark. Each function returns the thread's kernel id, or 0 if it can't tell. */
#ifndef LAPSE_CLI_RECORD_CRASH_H
#define LAPSE_CLI_RECORD_CRASH_H

#include <sys/types.h>

/* For a process that is dumping core, or is dead and not yet reaped. By then only its main thread is left to ask. */
pid_t crash_thread_in_proc(pid_t process);

/* For one that has dumped core into a file, since `start` on the wall clock. A core with a relative name is looked for
 * in our own working folder. */
pid_t crash_thread_in_core(pid_t process, time_t start);

#endif
