/* The state of one pass over a catalog's events, shared by the files that decode them.
 *
 * Processes are read one after another. Within one, each lane has a cursor, and the cursors wait in a queue in time
 * order. The first runs on until it meets a record that other lanes care about while one of them is still behind it.
 * A lane of plain scopes therefore runs from start to end, with no other lane's block in memory. */
#ifndef LAPSE_READ_NATIVE_PASS_H
#define LAPSE_READ_NATIVE_PASS_H

#include "format/decode.h"
#include "tool/read/event.h"
#include "tool/read/native/catalog.h"
#include "tool/read/native/prefetch.h"

enum { BATCH_EVENTS = 384 };

/* Why events of a lane were not decoded, from the least grave. */
enum gap { GAP_NONE, GAP_SKIPPED, GAP_OVERWRITTEN, GAP_LOST };

#define SCOPE_IS_TURN (UINT32_C(1) << 31)

struct scope {
    uint64_t ticks;
    uint32_t label;
    uint32_t extra; /* 0, SCOPE_IS_TURN, or the number of scopes that this placeholder stands for */
    const struct stream *owner;
};

/* A thread that is alive. Each copy of the library in its process has its own view of it, and its own part of the
 * stack. */
struct strand {
    uint32_t thread;
    bool is_named; /* by the program, rather than by the kernel */
    struct scope *scopes;
    uint32_t depth;
    uint32_t capacity;
    GSList *views;
};

struct view {
    struct strand *strand;
    const struct stream *stream;
    struct cursor *cursor; /* that last had its records, or NULL */
    GList link;            /* in that cursor's `views` */
    uint64_t number;
    const char *name;  /* the last that a thread record gave */
    uint64_t restated; /* the last resumption that said what it has open */
};

struct cursor {
    const struct lane *lane;
    struct stream *stream;
    uint32_t order;
    bool *is_needed;     /* for each block; NULL if all are */
    size_t next_block;   /* the first that has been neither loaded nor passed over */
    size_t skipped_from; /* with GAP_SKIPPED, the blocks before the current one that were passed over */
    struct buffer content;
    struct lapse_cursor in;
    bool is_at_block_start;
    bool has_begun;
    uint64_t next_sequence;
    uint64_t ticks;
    uint64_t earlier_ticks; /* of its last record before the current block */
    uint64_t step_ticks;    /* added to its blocks' times, to make up for a clock that went back */
    uint64_t finished;
    enum gap gap;       /* since the last record that it decoded */
    enum gap worst_gap; /* in this pass */

    struct view *view; /* NULL before the first thread record, and after a thread's end */
    uint64_t thread_number;
    GQueue views;
    GHashTable *shares; /* label to struct share */

    /* The record that it waits to decode. */
    int64_t waiting_ns;
    enum lapse_record_kind waiting_code;
    uint64_t waiting_value;
};

/* The attributes that have been read for the next record. */
struct note {
    bool is_present; /* it has more than a name */
    bool ends_with_name;
    bool has_category;
    uint32_t category;
    uint32_t color;
    const char *name; /* NULL if it has none; not terminated */
    size_t name_bytes;
    const char *earlier_name; /* the event's, in case the last name turns out to be a field's */
    size_t earlier_name_bytes;
    uint32_t field_count;
    struct lapse_field fields[LAPSE_MAX_FIELDS];
};

/* A range's end that came before its start, as it may when two cores' clocks are a little apart. */
struct early_end {
    uint64_t id;
    int64_t time_ns;
    uint64_t *counted_in;
};

struct pass {
    struct catalog *catalog;
    struct model *model;
    struct prefetcher *prefetcher;
    int64_t from_ns;
    int64_t to_ns;
    GError *error;
    uint64_t missing_names; /* in all passes so far */
    uint64_t bytes_done;
    uint64_t bytes_in_all;

    struct event *events;
    size_t event_count;
    size_t event_capacity;
    struct note note;
    const char *payload_key;
    GPtrArray *slabs; /* memory for the batch's attributes */
    size_t slab_used;

    /* The process being read. */
    size_t next_family;
    uint32_t process;
    bool is_joined;     /* threads may be in several of its streams, so every record waits its turn */
    enum gap worst_gap; /* that any lane is known to have, which may hide a range's start */
    struct cursor *cursors;
    size_t cursor_count;
    struct cursor *running;
    GPtrArray *queue; /* a binary heap of the cursors that wait */
    uint64_t resumptions;
    size_t scope_capacity;      /* of all strands together */
    GHashTable *strands;        /* the model's thread to its strand */
    GHashTable *strands_by_tid; /* the latest of those with each kernel id */
    GHashTable *promised_names; /* kernel id to the name of the next thread that has it */
    GHashTable *opened;         /* the id of a range or span to struct opened */
    GHashTable *censuses;       /* a stream to its latest struct census */
    GHashTable *counters;       /* name to struct counter */
    struct early_end early_ends[16];
    size_t early_end_count;
};

static inline uint64_t record_lock_step(const struct lapse_record *record)
{
    return record->values[2].number & ~(uint64_t)LAPSE_STEP_EXCUSED;
}

static inline uint64_t record_text_bytes(const struct lapse_record *record)
{
    for (size_t i = 0; lapse_kind_is_known(record->kind) && lapse_layouts[record->kind].types[i]; i++)
        if (record->values[i].text)
            return record->values[i].number;
    return 0;
}

static inline int64_t cursor_ns(const struct cursor *cursor)
{
    return timebase_ns(&cursor->stream->timebase, cursor->ticks);
}

/* Adds an event at the cursor's time. The pointer is valid until the next call. */
static inline struct event *emit(struct pass *pass, const struct cursor *cursor, uint32_t thread, enum event_kind kind)
{
    if (G_UNLIKELY(pass->event_count == pass->event_capacity))
        pass->events = g_renew(struct event, pass->events, pass->event_capacity *= 2);
    struct event *event = &pass->events[pass->event_count++];
    *event = (struct event){ .time_ns = cursor_ns(cursor), .kind = kind, .thread = thread };
    return event;
}

/* Ids are the stream's own, so each stream's are moved to a distant part of the range. */
static inline uint64_t distinct_id(const struct stream *stream, uint64_t id)
{
    id += stream->index * UINT64_C(0x9E3779B97F4A7C15) >> 1;
    return id ? id : UINT64_MAX;
}

/* decode.c */

enum run_result { RUN_BATCH_IS_FULL, RUN_MUST_WAIT, RUN_LANE_ENDED };
enum run_result cursor_run(struct pass *pass, struct cursor *cursor);

/* Moves the cursor's time on. Returns false if that is beyond any real time. */
bool cursor_advance(struct cursor *cursor, uint64_t dt);

/* Where to count an event that is in no figure because of `gap`. With no gap it is a mistake, of kind `otherwise`.
 * Returns NULL if it is not to be counted. */
uint64_t *loss_counter(struct pass *pass, enum gap gap, enum problem otherwise);

/* Ends the pass with an error, for input that is past a limit. Returns false. */
bool pass_refuse(struct pass *pass, const struct cursor *cursor, const char *what, uint64_t limit);

/* blocks.c: which blocks to read, and moving from one to the next. */

void cursor_plan(struct pass *pass, struct cursor *cursor);
const struct block *cursor_peek_block(const struct cursor *cursor);
bool cursor_next_block(struct pass *pass, struct cursor *cursor);
void cursor_spoil_block(struct pass *pass, struct cursor *cursor);
void cursor_end_lane(struct pass *pass, struct cursor *cursor);

/* queue.c */

void queue_push(struct pass *pass, struct cursor *cursor);
struct cursor *queue_pop(struct pass *pass);
/* Whether no waiting cursor should go before this one, whose `waiting_` members are set. */
bool queue_allows(const struct pass *pass, const struct cursor *cursor);

/* checkpoint.c */

/* Decodes what opens a block that follows a gap. Returns false if it is malformed. */
bool checkpoint_resume(struct pass *pass, struct cursor *cursor);

/* note.c: labels and attributes. */

uint32_t label_find(struct pass *pass, struct stream *stream, uint64_t id);
uint32_t label_rename(struct model *model, uint32_t label, const char *name, size_t name_bytes);
bool note_add(struct pass *pass, struct cursor *cursor, const struct lapse_record *record);
/* The label, under the name that the note gives it. */
uint32_t note_label(struct pass *pass, struct stream *stream, uint64_t id);
/* Empties the note, and returns it as attributes of something with that label, which may be NO_ID. */
const struct attributes *note_take(struct pass *pass, struct stream *stream, uint32_t label);
void note_clear(struct note *note);
void slabs_reset(struct pass *pass);

/* threads.c: threads and their stacks. */

void thread_switch(struct pass *pass, struct cursor *cursor, const struct lapse_record *record);
void thread_rename(struct pass *pass, const struct lapse_record *record);
void thread_end(struct pass *pass, struct cursor *cursor);
/* The current thread, even if no record has named one. */
struct view *thread_view(struct pass *pass, struct cursor *cursor);
void view_leave_lane(struct view *view);
void strand_free(void *strand);

/* Returns the event, or NULL if the stack is past its limit. */
struct event *scope_begin(struct pass *pass, struct cursor *cursor, struct strand *strand, struct scope scope);
/* The scope at that position among the stream's own, or NULL. */
struct scope *scope_at(const struct strand *strand, const struct stream *stream, uint64_t position);
void scope_remove(struct pass *pass, struct cursor *cursor, struct strand *strand, struct scope *scope,
                  enum event_kind kind);

/* ranges.c: ranges and spans, which any lane may end. */

/* What a start, or its restatement, says. */
struct opening {
    bool is_span;
    bool is_restated;
    uint64_t ticks;
    uint64_t label;
    uint64_t id;
    uint64_t parent;
};

bool opened_start(struct pass *pass, struct cursor *cursor, const struct opening *opening);
void range_end(struct pass *pass, struct cursor *cursor, uint64_t id);
void span_amend(struct pass *pass, struct cursor *cursor, uint64_t id);
void span_close(struct pass *pass, struct cursor *cursor, uint64_t id);
/* Lets go of what the lane had open, and the current resumption did not restate. */
void opened_settle(struct pass *pass, struct cursor *cursor);
/* Finds the ends, in the blocks that the cursor has just skipped, of what other lanes have open. */
void opened_skim(struct pass *pass, struct cursor *cursor);
void census_take(struct pass *pass, const struct cursor *cursor, const struct lapse_record *record);
void census_free(void *census);
/* At the end of a process, lets go of what a census shows to have ended. */
void opened_finish(struct pass *pass);

/* counters.c */

void counter_change(struct pass *pass, struct cursor *cursor, const struct lapse_record *record);
void counter_restate(struct pass *pass, struct cursor *cursor, const struct lapse_record *record);
/* Learns from a checkpoint that the cursor will resume at when each counter was last set. */
void counters_preview(struct pass *pass, const struct cursor *cursor, const struct block *block);

#endif
