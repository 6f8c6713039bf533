/* The collector is the thread of `lapse record` that compresses and appends the chunks which the command's threads
 * hand over. runtime/run/queue.h has the protocol. It is an aid, so any failure here is silent: the threads then append
 * for themselves. */
#ifndef LAPSE_CLI_RECORD_COLLECTOR_H
#define LAPSE_CLI_RECORD_COLLECTOR_H

/* Makes a queue in the folder, and starts serving it. Returns NULL if it can't. */
struct collector *collector_start(const char *folder);

/* The value of LAPSE_QUEUE for the command, or NULL for a NULL collector. */
const char *collector_queue_name(const struct collector *collector);

/* Once this returns, the collector writes nothing more. Chunks that it has not got to stay where they are. */
void collector_stop(struct collector *collector);

#endif
