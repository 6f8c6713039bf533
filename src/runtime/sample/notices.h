/* What a program that samples itself tells `lapse record`, through the queue of runtime/run/sample_queue.h. */
#ifndef LAPSE_SAMPLE_NOTICES_H
#define LAPSE_SAMPLE_NOTICES_H

#include "format/compiler.h"
#include "runtime/run/sample_queue.h"

#include <stdbool.h>

/* NULL unless this process is sampled. */
extern LAPSE_HIDDEN struct lapse_sample_queue *lapse_sample_queue;

/* Attaches to the queue that the environment names, and returns whether there is one. */
bool lapse_notices_open(void);

/* Call it at the start, and in the child of a fork, which may be in other namespaces. */
void lapse_notices_find_namespaces(void);
struct lapse_sampled_thread lapse_notices_this_thread(void);

/* Returns a slot with these, the time and no bytes; or NULL if none is free. A handler may call this and the next. */
struct lapse_sample_slot *lapse_notice_begin(enum lapse_notice notice, const struct lapse_sampled_thread *thread);
void lapse_notice_send(struct lapse_sample_slot *slot);

/* Sends a notice that has nothing more to it, and returns its time. */
uint64_t lapse_notify(enum lapse_notice notice, const struct lapse_sampled_thread *thread);

/* Sends the present mappings of code, as holding since that time. */
void lapse_notify_mappings(const struct lapse_sampled_thread *thread, uint64_t since_ns);

#endif
