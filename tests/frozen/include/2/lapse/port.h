/* Runs Lapse with no operating system. Only the heap-only and core-only builds of the library have these functions.
 *
 * They also have lapse_recording_enable(), _disable(), _is_enabled() and _stop(), from <lapse/recording.h>. */
#ifndef LAPSE_PORT_H
#define LAPSE_PORT_H

#include <lapse/recording.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All that Lapse needs from a machine. Zero always means the default. Append only. */
struct lapse_port {
    size_t size; /* set by LAPSE_PORT() */

    /* Required. Holds the names and the latest events, as a trace that `lapse` reads from a dump. It is aligned to 8
     * bytes, and has room for 80 bytes and at least three blocks. */
    void *buffer;
    size_t buffer_bytes;
    size_t block_bytes; /* a multiple of 8, from 256 to 16,384; default 512 */

    /* Required. A counter that counts up, and wraps after `tick_bits` bits (8 to 64). Lapse must read it at least once
     * between wraps: see lapse_port_poll(). */
    uint64_t (*ticks)(void);
    uint32_t ticks_per_second;
    uint32_t tick_bits;

    /* Required. The running task or interrupt. Each id is a thread in the trace. */
    uint32_t (*context)(void);

    /* Required. Keeps every other context out of Lapse, and nests. */
    uint32_t (*critical_enter)(void);
    void (*critical_leave)(uint32_t entered);

    /* Takes each full block, inside the critical section. The bytes may change once it returns. A block that it
     * leaves out is counted by the reader. Default: blocks stay in the buffer, and the oldest are overwritten. */
    void (*write)(const void *block, size_t bytes);

    /* Tells apart the boots and the devices that one capture holds. Default: 1. */
    uint32_t stream;

    /* Required in the heap-only tier. Returns memory that is never given back, or NULL. The cache lock is held. */
    void *(*allocate)(size_t bytes);

    /* Guards the heap-only tier's calls of `allocate`, and need not nest. Default: a spinlock, on which a context that
     * has preempted the holder waits for ever. */
    uint32_t (*cache_lock)(void);
    void (*cache_unlock)(uint32_t locked);
};
#define LAPSE_PORT(...)                                \
    {                                                  \
        .size = sizeof(struct lapse_port), __VA_ARGS__ \
    }

/* Starts recording. Call it once, before any other Lapse call. `port` is not used after the call returns.
 * Returns 0, -22 (EINVAL) if a member is missing or out of range, or -16 (EBUSY) if it has been started before. */
LAPSE_API int lapse_port_start(const struct lapse_port *port);

/* Reads the counter, as each event does. If it could wrap with no event, call this from a timer's interrupt, or from a
 * slow `write`. */
LAPSE_API void lapse_port_poll(void);

/* Hands `write` the events that it has not had yet, without waiting for their block to fill. */
LAPSE_API void lapse_port_flush(void);

#ifdef __cplusplus
}
#endif

#endif
