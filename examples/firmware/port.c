/* Lapse's port to this board: a clock, a context id, a critical section, and where full blocks go. */
#include "board.h"

#include <lapse/port.h>

static uint64_t trace_buffer[4096 / sizeof(uint64_t)];

static uint64_t ticks(void)
{
    return board_cycles();
}

/* Only the heap-only tier calls this. Lapse frees nothing, so it only has to move along. */
static void *allocate(size_t bytes)
{
    static char heap[16384];
    static size_t used_bytes;
    if (bytes > sizeof heap - used_bytes)
        return NULL;
    used_bytes += bytes;
    return heap + used_bytes - bytes;
}

int start_recording(void)
{
    struct lapse_port port = LAPSE_PORT(.buffer = trace_buffer, .buffer_bytes = sizeof trace_buffer);
    port.ticks = ticks;
    port.ticks_per_second = BOARD_CLOCK_HZ;
    port.tick_bits = BOARD_CYCLE_BITS;
    port.context = board_exception;
    port.critical_enter = port.cache_lock = board_mask_interrupts;
    port.critical_leave = port.cache_unlock = board_restore_interrupts;
    port.write = board_serial_write;
    port.allocate = allocate;
    return lapse_port_start(&port);
}
