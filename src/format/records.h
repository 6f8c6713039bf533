/* The table of record kinds. Both recorders, the decoder, the packer and the exporter work from it.
 *
 * A kind below LAPSE_FIRST_DECLARED is *coded*: its number is in the record's first byte, and a reader must know it.
 * The codes for timed records are used up, so every new kind is *declared*: its records carry their kind and length,
 * and a stream that uses it has an entry that repeats its row. A reader can then skip or keep one that it doesn't know.
 *
 *   coded       u8 kind << 2    [dt]   values
 *   declared    u8 31 << 2       dt    kind   length   values
 */
#ifndef LAPSE_FORMAT_RECORDS_H
#define LAPSE_FORMAT_RECORDS_H

#include "format/format.h"

#include <stdbool.h>

/* A row spells the types of its values with these letters. Declared kinds use only the first five. */
enum lapse_value_letter {
    LAPSE_LETTER_UNSIGNED = 'u',
    LAPSE_LETTER_SIGNED = 's',
    LAPSE_LETTER_DOUBLE = 'd',
    LAPSE_LETTER_TEXT = 't',
    LAPSE_LETTER_LABEL = 'l',   /* unsigned: the id of one of the stream's labels, or 0 */
    LAPSE_LETTER_WORD = 'w',    /* 32 bits */
    LAPSE_LETTER_FLOAT = 'f',   /* stands for a double */
    LAPSE_LETTER_WHOLE = 'i',   /* signed: stands for a double that is a whole number */
    LAPSE_LETTER_ID_STEP = 'n', /* signed: stands for an id, as a step from the last such id in the block */
    LAPSE_LETTER_PARENT = 'p',  /* signed: stands for an id, as a step from the record's own; 0 for none */
    LAPSE_LETTER_TYPED = 'v',   /* of the `enum lapse_wire_type` that the value before it gives */
};

enum lapse_record_flag {
    /* It finishes an event. Checkpoints count these, which tells a reader exactly how many a gap has lost. This is
     * the one flag that a declaration carries; declared kinds are all timed. */
    LAPSE_FINISHES = 1,
    LAPSE_TIMED = 2,     /* it opens with the ticks since the lane's last timed record */
    LAPSE_ATTRIBUTE = 4, /* it describes the next record that is not one */
    LAPSE_RESTATES = 8,  /* it repeats, after a checkpoint, what earlier blocks said */
};

/* KIND(name, number, the kind that it is a shorter spelling of or else itself, flags, types, the values' names) */
/* clang-format off */
#define LAPSE_CODED_KINDS(KIND)                                                                                   \
    KIND(BEGIN,             1, BEGIN,       LAPSE_TIMED,                  "l",     "label")                       \
    KIND(END,               2, END,         LAPSE_TIMED | LAPSE_FINISHES, "u",     "position")                    \
    KIND(ABANDON,           3, ABANDON,     LAPSE_TIMED,                  "u",     "position")                    \
    KIND(AMEND,             4, AMEND,       LAPSE_TIMED,                  "u",     "position")                    \
    KIND(MARK,              5, MARK,        LAPSE_TIMED | LAPSE_FINISHES, "l",     "label")                       \
    KIND(SET,               6, SET,         LAPSE_TIMED | LAPSE_FINISHES, "ld",    "label value")                 \
    KIND(ADD,               7, ADD,         LAPSE_TIMED | LAPSE_FINISHES, "ld",    "label delta")                 \
    KIND(RANGE_START,       8, RANGE_START, LAPSE_TIMED,                  "lu",    "label id")                    \
    KIND(RANGE_END,         9, RANGE_END,   LAPSE_TIMED | LAPSE_FINISHES, "u",     "id")                          \
    KIND(INTERVAL,         10, INTERVAL,    LAPSE_TIMED | LAPSE_FINISHES, "llsu",  "label track age_ns length_ns")\
    KIND(SPAN_NEW,         11, SPAN_NEW,    LAPSE_TIMED,                  "luu",   "label id parent")             \
    KIND(SPAN_AMEND,       12, SPAN_AMEND,  LAPSE_TIMED,                  "u",     "id")                          \
    KIND(SPAN_ENTER,       13, SPAN_ENTER,  LAPSE_TIMED,                  "lu",    "label id")                    \
    KIND(SPAN_CLOSE,       14, SPAN_CLOSE,  LAPSE_TIMED,                  "u",     "id")                          \
    KIND(LOCK,             15, LOCK,        LAPSE_TIMED | LAPSE_FINISHES, "luu",   "label id step")               \
    KIND(RESOURCE,         16, RESOURCE,    LAPSE_TIMED | LAPSE_FINISHES, "luuu",  "label type id released")      \
    KIND(THREAD,           17, THREAD,      LAPSE_TIMED,                  "uut",   "number kernel_id name")       \
    KIND(THREAD_NAME,      18, THREAD_NAME, LAPSE_TIMED,                  "ut",    "kernel_id name")              \
    KIND(MISTAKE,          19, MISTAKE,     LAPSE_TIMED,                  "uu",    "kind count")                  \
    KIND(STALL,            20, STALL,       LAPSE_TIMED,                  "u",     "ticks")                       \
    KIND(THREAD_END,       21, THREAD_END,  LAPSE_TIMED,                  "",      "")                            \
    KIND(SET_WHOLE,        22, SET,         LAPSE_TIMED | LAPSE_FINISHES, "li",    "label value")                 \
    KIND(ADD_WHOLE,        23, ADD,         LAPSE_TIMED | LAPSE_FINISHES, "li",    "label delta")                 \
    KIND(NEAR_RANGE_START, 24, RANGE_START, LAPSE_TIMED,                  "ln",    "label id")                    \
    KIND(NEAR_RANGE_END,   25, RANGE_END,   LAPSE_TIMED | LAPSE_FINISHES, "n",     "id")                          \
    KIND(NEAR_SPAN_NEW,    26, SPAN_NEW,    LAPSE_TIMED,                  "lnp",   "label id parent")             \
    KIND(NEAR_SPAN_ENTER,  27, SPAN_ENTER,  LAPSE_TIMED,                  "ln",    "label id")                    \
    KIND(NEAR_SPAN_CLOSE,  28, SPAN_CLOSE,  LAPSE_TIMED,                  "n",     "id")                          \
    KIND(CARRY,            29, CARRY,       LAPSE_TIMED,                  "ld",    "label total")                 \
    KIND(OPEN_IDS,         30, OPEN_IDS,    LAPSE_TIMED,                  "ut",    "ticks ids")                   \
    KIND(NAME,             32, NAME,        LAPSE_ATTRIBUTE,              "t",     "name")                        \
    KIND(CATEGORY,         33, CATEGORY,    LAPSE_ATTRIBUTE,              "u",     "number")                      \
    KIND(COLOR,            34, COLOR,       LAPSE_ATTRIBUTE,              "w",     "argb")                        \
    KIND(FIELD,            35, FIELD,       LAPSE_ATTRIBUTE,              "luv",   "key type value")              \
    KIND(CHECKPOINT,       40, CHECKPOINT,  0,                            "uu",    "finished depth")              \
    KIND(OPEN_SCOPE,       41, OPEN_SCOPE,  LAPSE_RESTATES,               "ulu",   "age label span")              \
    KIND(OPEN_RANGE,       42, OPEN_RANGE,  LAPSE_RESTATES,               "ulu",   "age label id")                \
    KIND(OPEN_SPAN,        43, OPEN_SPAN,   LAPSE_RESTATES,               "uluu",  "age label id parent")         \
    KIND(COUNTER,          44, COUNTER,     LAPSE_RESTATES,               "luudd", "label flags age value sum")

/* A new kind is a row at the end. A later release may also add values to the end of a row. */
#define LAPSE_DECLARED_KINDS(KIND)                                                                                \
    KIND(FLOW_START,       64, FLOW_START,  LAPSE_TIMED | LAPSE_FINISHES, "lu",    "label id")                    \
    KIND(FLOW_STEP,        65, FLOW_STEP,   LAPSE_TIMED | LAPSE_FINISHES, "u",     "id")                          \
    KIND(FLOW_END,         66, FLOW_END,    LAPSE_TIMED | LAPSE_FINISHES, "u",     "id")                          \
    KIND(ENDED_SCOPE,      67, ENDED_SCOPE, LAPSE_TIMED | LAPSE_FINISHES, "luu",   "label age length")            \
    KIND(DEFERRED,         68, DEFERRED,    LAPSE_TIMED | LAPSE_FINISHES, "luuulu",                               \
         "label form start_ns length_ns track kernel_id")                                                         \
    KIND(DEFERRED_SAMPLE,  69, DEFERRED_SAMPLE, LAPSE_TIMED | LAPSE_FINISHES, "luud", "label is_delta time_ns amount") \
    KIND(SWITCH,           70, SWITCH,      LAPSE_TIMED,                  "uuu",   "which number age")            \
    KIND(CUT,              71, CUT,         LAPSE_TIMED,                  "u",     "how")                         \
    KIND(USAGE,            72, USAGE,       LAPSE_TIMED,                  "uuuuuuuu",                             \
         "held gap preempted_ns page_faults blocked_ns form cpu_ns queued_ns")
/* clang-format on */

#define LAPSE_RECORD_KINDS(KIND) LAPSE_CODED_KINDS(KIND) LAPSE_DECLARED_KINDS(KIND)

#define LAPSE_KIND_ENUMERATOR(name, number, ...) LAPSE_RECORD_##name = (number),
enum lapse_record_kind { LAPSE_RECORD_KINDS(LAPSE_KIND_ENUMERATOR) LAPSE_RECORD_KIND_END };

enum { LAPSE_DECLARED_CODE = 31, LAPSE_FIRST_DECLARED = 64, LAPSE_MAX_RECORD_VALUES = 12 };

/* A row of the table. All zero is no kind. */
struct lapse_layout {
    uint8_t meaning; /* an `enum lapse_record_kind` */
    uint8_t flags;
    char types[LAPSE_MAX_RECORD_VALUES + 1];
};

/* Each file has its own copy, so that an encoder for a constant kind compiles to straight code, and needs none. */
#define LAPSE_KIND_LAYOUT(name, number, meaning, flags, types, ...) [number] = { LAPSE_RECORD_##meaning, flags, types },
static const struct lapse_layout lapse_layouts[LAPSE_RECORD_KIND_END] = { LAPSE_RECORD_KINDS(LAPSE_KIND_LAYOUT) };

LAPSE_INLINE bool lapse_kind_has(enum lapse_record_kind kind, enum lapse_record_flag flag)
{
    return lapse_layouts[kind].flags & flag;
}

/* The letter for a field's value of that `enum lapse_wire_type`, or 0 if there is no such type. */
LAPSE_INLINE char lapse_letter_of_type(uint64_t type)
{
    return (char)(type <= LAPSE_WIRE_STRING ? "\0sudsufut"[type] : 0);
}

/* A value of a record or of an entry. A signed one is cast to `number`. */
struct lapse_wire_value {
    union {
        uint64_t number;
        double real;
    };
    const char *text; /* for a text, which need not be terminated; `number` is then its length */
};

/* The commonest records also have a *short* form of fixed size, told by the low bits of the first byte:
 *
 *   end         u16        dt << 2 | 1                  of the innermost scope
 *   begin       u32        label << 16 | dt << 2 | 2
 *   set, add    u32, f64   label << 16 | dt << 3 | 3 or 7
 */
enum lapse_short_form {
    LAPSE_SHORT_END = 1,
    LAPSE_SHORT_BEGIN = 2,
    LAPSE_SHORT_SET = 3,
    LAPSE_SHORT_ADD = 7,
    /* What fits is below these. */
    LAPSE_SHORT_SCOPE_TICKS = 1 << 14,
    LAPSE_SHORT_COUNTER_TICKS = 1 << 13,
    LAPSE_SHORT_LABELS = 1 << 16,
};

#endif
