/* How a program that samples itself passes its samples to `lapse record`.
 *
 * `lapse record` makes the queue in System V shared memory, which needs no descriptor in the program and no path that
 * it can see, and which goes when its last user does. All processes of the run share it.
 *
 *   FREE --a thread claims it--> FILLING --that thread--> FULL --lapse record--> FREE
 *
 * Nobody waits: with no free slot, a sample is counted as lost. A thread that is killed loses only the slot in hand. */
#ifndef LAPSE_RUN_SAMPLE_QUEUE_H
#define LAPSE_RUN_SAMPLE_QUEUE_H

#include "runtime/os/registers.h"

#include <stdatomic.h>

/* Its value is "ID:TOKEN", in decimal. In another IPC namespace the id may be some other memory's. */
#define LAPSE_SAMPLE_QUEUE_VARIABLE "LAPSE_SAMPLE_QUEUE"

enum { LAPSE_MOST_SAMPLE_SLOTS = 2048, LAPSE_SAMPLE_SLOT_BYTES = 64 << 10 };

enum lapse_slot_state { LAPSE_SLOT_FREE, LAPSE_SLOT_FILLING, LAPSE_SLOT_FULL };

enum lapse_notice {
    LAPSE_NOTICE_SAMPLE,        /* the bytes are the top of the stack */
    LAPSE_NOTICE_KERNEL_SAMPLE, /* the same, for time in the system call or fault that is returning */
    LAPSE_NOTICE_EXEC,          /* the bytes are the arguments */
    LAPSE_NOTICE_FORK,
    LAPSE_NOTICE_MAPPINGS, /* the bytes are whole lines of /proc/self/maps */
    LAPSE_NOTICE_UNMAPPED, /* all mappings so far are void */
    LAPSE_NOTICE_THREAD_EXIT,
    LAPSE_NOTICE_EXIT,
};

/* From the inode of /proc/PID/ns/pid. Never 0. */
static inline uint32_t lapse_pid_namespace_tag(uint64_t inode)
{
    return (uint32_t)inode | 1U << 31;
}

struct lapse_sampled_thread {
    uint32_t pid_namespace; /* its tag, or 0 for that of `lapse record` */
    uint32_t pid;
    uint32_t tid;
};

struct lapse_sample_slot {
    uint64_t time_ns; /* CLOCK_MONOTONIC, outside any time namespace */
    uint32_t notice;
    uint32_t length;
    uint32_t weight;
    struct lapse_sampled_thread thread;
    struct lapse_sampled_thread parent; /* of a fork */
    struct lapse_os_registers registers;
    uint8_t bytes[LAPSE_SAMPLE_SLOT_BYTES];
};

struct lapse_sample_queue {
    uint64_t token;
    uint64_t pid_namespace; /* of `lapse record` */
    uint64_t period_ns;
    uint64_t tick_ns; /* the kernel looks at CPU timers this often */
    uint32_t slot_count;
    atomic_uint is_closed; /* nobody reads it any more, so threads stop their timers */
    atomic_uint lost;      /* since `lapse record` last took the count */
    _Atomic uint8_t states[LAPSE_MOST_SAMPLE_SLOTS];
    struct lapse_sample_slot slots[];
};

#endif
