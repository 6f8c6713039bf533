/* Tells from outside the program when its capture range was closed, so that samples of that time need not be unwound or
 * stored. In a ring they would push out those that were wanted.
 *
 * It knows only what it sees when asked, so it lets through the samples from between two looks if the range was open at
 * any moment there. The reader, which has the exact times, leaves out the rest. One thread at a time may use it. */
#ifndef LAPSE_SAMPLE_CAPTURE_WATCH_H
#define LAPSE_SAMPLE_CAPTURE_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct capture_watch;

struct capture_watch *capture_watch_new(const char *folder);
/* `watch` may be NULL. */
void capture_watch_free(struct capture_watch *watch);

/* Whether the range is certain to have been closed at that time, which is CLOCK_MONOTONIC's and is past. */
bool capture_watch_was_closed(struct capture_watch *watch, uint64_t time_ns);

#endif
