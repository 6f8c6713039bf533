/* Loops of calls to empty functions, in a file that is built with -finstrument-functions. */
#ifndef LAPSE_BENCH_HOOKED_H
#define LAPSE_BENCH_HOOKED_H

void hooked_call(long iterations);
void hooked_inlined(long iterations);
/* Each call is made by a function that has no hooks, as a library's callback is, or one whose caller is left out. */
void hooked_callback(long iterations);

#endif
