/* The numbers and layouts of the trace format, which docs/format.md specifies. format/records.h has the records.
 * Nothing in src/format/ calls the OS or allocates, so every tier and the tool share it. */
#ifndef LAPSE_FORMAT_FORMAT_H
#define LAPSE_FORMAT_FORMAT_H

#include "format/compiler.h"

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Lapse stores numbers as they lie in memory, so it needs a little-endian machine"
#endif

#define LAPSE_FORMAT_VERSION 2
#define LAPSE_BLOCK_MAGIC 0x53504C89U
#define LAPSE_RUN_FILE "run.lapse"
#define LAPSE_STREAM_SUFFIX ".lapse"

/* Writers cut to these, and readers refuse what is past them. */
enum lapse_limit {
    LAPSE_MAX_BLOCK_BYTES = 16 << 20,
    LAPSE_MAX_TEXT_BYTES = 64 << 10,
    LAPSE_MAX_FIELDS = 1024,
    LAPSE_MAX_DEPTH = 1 << 20,
    LAPSE_MAX_LABELS = 1 << 24,
};

enum lapse_block_kind {
    LAPSE_BLOCK_PADDING,
    LAPSE_BLOCK_DEFINITIONS,
    LAPSE_BLOCK_EVENTS,
    LAPSE_BLOCK_STATUS,
    LAPSE_BLOCK_TRACE,
    LAPSE_BLOCK_SAMPLES, /* see format/samples.h */
};

enum lapse_codec { LAPSE_CODEC_PLAIN, LAPSE_CODEC_ZSTD, LAPSE_CODEC_COLUMNS };

enum lapse_block_flag {
    LAPSE_BLOCK_CHECKED = 1,
    LAPSE_BLOCK_TIMED = 2,
    LAPSE_BLOCK_COMPLETE = 4,
    LAPSE_BLOCK_PAST = 8,
    LAPSE_BLOCK_COPIED = 16,
    LAPSE_BLOCK_DEFERS = 32,
    LAPSE_BLOCK_SWITCHES = 64,
    LAPSE_BLOCK_HOLDS = 128, /* see format/held.h */
};

/* In a live block, the fields from `length` on change in place. */
struct lapse_block {
    uint32_t magic;
    uint8_t version;
    uint8_t kind;
    uint8_t codec;
    uint8_t live;
    uint64_t stream;
    uint32_t size;
    uint32_t header_crc;
    uint32_t length;
    uint32_t body_crc;
    uint64_t last_ticks;
    uint32_t flags;
    uint32_t lane;
    uint64_t sequence;
    uint64_t first_ticks;
};
_Static_assert(sizeof(struct lapse_block) == 64, "the header has no padding");

/* The content of a status block. */
struct lapse_status {
    uint64_t least_file_bytes;
    uint64_t dropped_events;
};

/* A stream's status may go on with a word for the losses that no lane has written yet. Its low bits count them, and
 * the rest is a time on the monotonic clock before the earliest. */
enum { LAPSE_OPEN_LOSS_COUNT = 0xFFFF };

/* The content of the status block of stream 0, which the processes of a run share. */
struct lapse_run_losses {
    struct lapse_status status;  /* of the processes that have no stream */
    uint64_t overwritten_events; /* those of ended processes, whose files a ring has removed */
};

enum lapse_entry_type {
    LAPSE_ENTRY_STREAM = 1,
    LAPSE_ENTRY_PROCESS,
    LAPSE_ENTRY_CLOCK_SYNC,
    LAPSE_ENTRY_DOMAIN,
    LAPSE_ENTRY_LABEL,
    LAPSE_ENTRY_CATEGORY,
    LAPSE_ENTRY_OVERHEAD,
    LAPSE_ENTRY_LANE_END,
    LAPSE_ENTRY_FINISH,
    LAPSE_ENTRY_RECORD_KIND,
    LAPSE_ENTRY_BIRTH,
    LAPSE_ENTRY_GAP,
    LAPSE_ENTRY_LEFT_OUT,
    LAPSE_ENTRY_SHORT_CALLS,
    LAPSE_ENTRY_RUN = 16,
    LAPSE_ENTRY_OUTCOME,
    LAPSE_ENTRY_PACK,
    LAPSE_ENTRY_PACK_END,
    LAPSE_ENTRY_PROBLEM,
    LAPSE_ENTRY_SNAPSHOT,
    LAPSE_ENTRY_DEATH,
    LAPSE_ENTRY_TRIGGER,
    LAPSE_ENTRY_LOOK, /* also among a stream's definitions */
    /* In sample blocks. */
    LAPSE_ENTRY_SAMPLER = 32,
    LAPSE_ENTRY_LOST_SAMPLES,
    LAPSE_ENTRY_TEXTS,
    LAPSE_ENTRY_FIRST_TABLE, /* and the next four */
};

enum lapse_clock { LAPSE_CLOCK_PORT, LAPSE_CLOCK_TSC, LAPSE_CLOCK_CNTVCT, LAPSE_CLOCK_MONOTONIC };

/* Whether the wall clock went more than 1 ms further than the monotonic one, or less far, between two clock syncs.
 * Then the machine was suspended or its clock was set, and the ticks between the two say nothing of their rate. */
static inline int lapse_clocks_parted(uint64_t monotonic_step_ns, uint64_t wall_step_ns)
{
    return wall_step_ns - monotonic_step_ns + 1000000 > 2000000;
}

/* Field keys that are not ordinary labels. */
enum lapse_key { LAPSE_KEY_PAYLOAD, LAPSE_KEY_INLINE };

/* The same numbers as the public `enum lapse_type`. */
enum lapse_wire_type {
    LAPSE_WIRE_I64 = 1,
    LAPSE_WIRE_U64,
    LAPSE_WIRE_F64,
    LAPSE_WIRE_I32,
    LAPSE_WIRE_U32,
    LAPSE_WIRE_F32,
    LAPSE_WIRE_BOOL,
    LAPSE_WIRE_STRING,
};

/* What a deferred record stands for. The first two differ only for scopes that begin and end together. */
enum lapse_deferred_form {
    LAPSE_DEFERRED_CHILDREN_FIRST,
    LAPSE_DEFERRED_PARENTS_FIRST,
    LAPSE_DEFERRED_MARK,
    LAPSE_DEFERRED_RANGE, /* it doesn't nest */
    /* Halves, which a reader pairs: the first two by nesting, and the others by id. */
    LAPSE_DEFERRED_PUSH,
    LAPSE_DEFERRED_POP,
    LAPSE_DEFERRED_START,
    LAPSE_DEFERRED_END,
};

/* What stopped or resumed recording: a call, for its own stream; the capture range, for the whole run; or the end of a
 * time in which one thread dropped events. */
enum lapse_switch { LAPSE_SWITCH_PAUSE, LAPSE_SWITCH_CAPTURE, LAPSE_SWITCH_LOSS };

/* Why an end in an export is not, or may not be, the true one. */
enum lapse_cut { LAPSE_CUT_CLIPPED, LAPSE_CUT_RUNNING, LAPSE_CUT_LOST };

enum lapse_counter_flag { LAPSE_COUNTER_WAS_SET = 1, LAPSE_COUNTER_SET_HERE = 2 };

enum lapse_lock_step {
    LAPSE_STEP_CREATE,
    LAPSE_STEP_ACQUIRE_START,
    LAPSE_STEP_FAILED,
    LAPSE_STEP_SUCCESS,
    LAPSE_STEP_RELEASING,
    LAPSE_STEP_DESTROY,
};

/* Writers that recorded no switches added this to a step if the one before it may have come in a pause. */
enum { LAPSE_STEP_EXCUSED = 8 };

enum lapse_mistake {
    LAPSE_MISTAKE_UNMATCHED_END,
    LAPSE_MISTAKE_UNKNOWN_RANGE,
    LAPSE_MISTAKE_BAD_HANDLE,
    LAPSE_MISTAKE_BAD_ATTRIBUTE,
    LAPSE_MISTAKE_FOREIGN_STRING,
    LAPSE_MISTAKE_FOREIGN_CATEGORY,
    LAPSE_MISTAKE_LOCK_ORDER,
    LAPSE_MISTAKE_SPAN_MISUSE,
    LAPSE_MISTAKE_CLOCK_BACK,
    LAPSE_MISTAKE_BAD_PAYLOAD,
    LAPSE_MISTAKE_CUT_TO_LIMIT,
    LAPSE_MISTAKE_COUNTER_LEFT_OUT,
    LAPSE_MISTAKE_UNSUPPORTED,
    LAPSE_MISTAKE_UNKNOWN_TIME,
    LAPSE_MISTAKE_KINDS,
};

/* What a USAGE record holds. */
enum lapse_reading_form {
    LAPSE_READING_EXACT,
    LAPSE_READING_COARSE,      /* a call was refused, or /proc is missing */
    LAPSE_READING_REFUSED,     /* nothing is known from the last reading to the next */
    LAPSE_READING_WHOLE_SCOPE, /* imported: its gap is the whole of the innermost scope, and any wait is "blocked" */
};

/* A fiber is stored as a thread whose id is at least this, which is above any that the kernel gives. */
enum { LAPSE_FIRST_FIBER_ID = 1 << 30 };

#endif
