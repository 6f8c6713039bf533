/* Keeps each lane's share of each counter, so that after a gap a checkpoint can put the total right. */
#include "tool/read/native/pass.h"

#include <math.h>

struct counter {
    double value;          /* that it was last set to */
    double sum;            /* of the shares that have not lapsed */
    uint64_t set_ticks;    /* of the last set, plus one; 0 if there has been none */
    uint64_t coming_ticks; /* likewise, of a set that only a checkpoint yet to be reached will show */
    uint64_t generation;   /* counts the sets */
};

struct share {
    struct counter *counter;
    double sum;
    uint64_t generation; /* it has lapsed unless this is the counter's */
};

static struct counter *counter_of(struct pass *pass, uint32_t label)
{
    void *name = number_key(model_label(pass->model, label)->name);
    struct counter *counter = g_hash_table_lookup(pass->counters, name);
    if (!counter) {
        counter = g_new0(struct counter, 1);
        g_hash_table_insert(pass->counters, name, counter);
    }
    return counter;
}

static struct share *share_of(struct pass *pass, struct cursor *cursor, uint32_t label)
{
    if (!cursor->shares)
        cursor->shares = number_table_new(g_free);
    struct share *share = g_hash_table_lookup(cursor->shares, number_key(label));
    if (!share) {
        share = g_new0(struct share, 1);
        share->counter = counter_of(pass, label);
        g_hash_table_insert(cursor->shares, number_key(label), share);
    }
    return share;
}

static void set_counter(struct counter *counter, uint64_t set_ticks, double value)
{
    counter->value = value;
    counter->sum = 0;
    counter->set_ticks = set_ticks;
    counter->generation++;
}

static double share_sum(const struct share *share)
{
    return share->generation == share->counter->generation ? share->sum : 0;
}

static void set_share(struct share *share, double sum)
{
    share->counter->sum += sum - share_sum(share);
    share->sum = sum;
    share->generation = share->counter->generation;
}

static struct event *emit_counter(struct pass *pass, struct cursor *cursor, enum event_kind kind, uint32_t label,
                                  double value)
{
    struct event *event = emit(pass, cursor, thread_view(pass, cursor)->strand->thread, kind);
    event->label = label;
    event->value = value;
    return event;
}

void counter_change(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    uint32_t label = note_label(pass, cursor->stream, record->values[0].number);
    struct share *share = share_of(pass, cursor, label);
    struct counter *counter = share->counter;
    bool is_set = record->kind != LAPSE_RECORD_ADD;
    if (counter->coming_ticks > counter->set_ticks && counter->coming_ticks <= cursor->ticks)
        set_counter(counter, counter->coming_ticks, counter->value);
    if (is_set)
        set_counter(counter, cursor->ticks + 1, record->values[1].real);
    else if (isfinite(record->values[1].real))
        set_share(share, share_sum(share) + record->values[1].real);
    struct event *event =
        emit_counter(pass, cursor, is_set ? EVENT_COUNTER_SET : EVENT_COUNTER_ADD, label, record->values[1].real);
    event->flags = record->kind == LAPSE_RECORD_CARRY ? EVENT_RESTATED : 0;
    event->attributes = note_take(pass, cursor->stream, label);
}

static uint64_t restated_set_ticks(const struct lapse_record *record, uint64_t now_ticks)
{
    return record->values[1].number & LAPSE_COUNTER_WAS_SET ? now_ticks - MIN(record->values[2].number, now_ticks) + 1
                                                            : 0;
}

void counter_restate(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    uint32_t label = note_label(pass, cursor->stream, record->values[0].number);
    struct share *share = share_of(pass, cursor, label);
    struct counter *counter = share->counter;
    uint64_t set_ticks = restated_set_ticks(record, cursor->ticks);
    if (set_ticks < counter->set_ticks)
        return;
    if (set_ticks > counter->set_ticks)
        set_counter(counter, set_ticks, counter->value);
    if (record->values[1].number & LAPSE_COUNTER_SET_HERE)
        counter->value = record->values[3].real;
    set_share(share, record->values[4].real);
    emit_counter(pass, cursor, EVENT_COUNTER_SET, label, counter->value + counter->sum)->flags = EVENT_RESTATED;
}

void counters_preview(struct pass *pass, const struct cursor *cursor, const struct block *block)
{
    struct buffer content = { 0 };
    if (!pass->error && block_load(&pass->catalog->loader, block, &content, &pass->error) == LOAD_SOUND) {
        struct lapse_cursor in = { .at = content.bytes, .end = content.bytes + content.length };
        struct lapse_record record;
        struct lapse_record before = { 0 };
        uint64_t ticks = block->header.first_ticks;
        for (; lapse_get_record(&in, &record) && (!(record.flags & LAPSE_TIMED) || record.kind == LAPSE_RECORD_THREAD);
             before = record) {
            ticks += record.dt;
            if (record.kind != LAPSE_RECORD_COUNTER)
                continue;
            uint32_t label = label_find(pass, cursor->stream, record.values[0].number);
            if (before.kind == LAPSE_RECORD_NAME)
                label = label_rename(pass->model, label, before.values[0].text, before.values[0].number);
            struct counter *counter = counter_of(pass, label);
            counter->coming_ticks = MAX(counter->coming_ticks, restated_set_ticks(&record, ticks));
        }
    }
    buffer_clear(&content);
}
