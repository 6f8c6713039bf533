/* Setting a counter voids every lane's subtotal at once, by starting a new generation. */
#include "tool/read/native/join/counters.h"

#include <math.h>

struct joined_counter {
    struct id_entry entry; /* by name */
    double value;          /* that it was last set to */
    double sum;            /* of the subtotals of this generation */
    uint64_t set_ticks;    /* of the last set, plus one; 0 if there has been none */
    uint64_t coming_ticks; /* likewise, of a set that only a checkpoint yet to be reached will show */
    uint64_t generation;
};

struct subtotal {
    struct id_entry entry; /* by label */
    struct joined_counter *counter;
    double sum;
    uint64_t generation;
};

static struct joined_counter *counter_of(struct id_table *counters, const struct model *model, uint32_t label)
{
    uint32_t name = model_label(model, label)->name;
    struct joined_counter *counter = id_table_find(counters, name);
    return counter ? counter : id_table_add(counters, name, sizeof *counter);
}

static struct subtotal *subtotal_of(struct id_table *counters, struct id_table *subtotals, const struct model *model,
                                    uint32_t label)
{
    struct subtotal *subtotal = id_table_find(subtotals, label);
    if (!subtotal) {
        subtotal = id_table_add(subtotals, label, sizeof *subtotal);
        subtotal->counter = counter_of(counters, model, label);
    }
    return subtotal;
}

static void set_counter(struct joined_counter *counter, uint64_t set_ticks, double value)
{
    counter->value = value;
    counter->sum = 0;
    counter->set_ticks = set_ticks;
    counter->generation++;
}

static double current_sum(const struct subtotal *subtotal)
{
    return subtotal->generation == subtotal->counter->generation ? subtotal->sum : 0;
}

static void set_subtotal(struct subtotal *subtotal, double sum)
{
    subtotal->counter->sum += sum - current_sum(subtotal);
    subtotal->sum = sum;
    subtotal->generation = subtotal->counter->generation;
}

void counters_change(struct id_table *counters, struct id_table *subtotals, struct emitter *emitter,
                     const struct lapse_record *record)
{
    bool is_set = record->kind != LAPSE_RECORD_ADD;
    struct event *event =
        emit_labelled(emitter, is_set ? EVENT_COUNTER_SET : EVENT_COUNTER_ADD, record->values[0].number);
    event->value = record->values[1].real;
    event->flags = record->kind == LAPSE_RECORD_CARRY ? EVENT_RESTATED : 0;
    struct subtotal *subtotal = subtotal_of(counters, subtotals, emitter->model, event->label);
    struct joined_counter *counter = subtotal->counter;
    if (counter->coming_ticks > counter->set_ticks && counter->coming_ticks <= record->ticks)
        set_counter(counter, counter->coming_ticks, counter->value);
    if (is_set)
        set_counter(counter, record->ticks + 1, event->value);
    else if (isfinite(event->value))
        set_subtotal(subtotal, current_sum(subtotal) + event->value);
}

static uint64_t restated_set_ticks(const struct lapse_record *record)
{
    bool was_set = record->values[1].number & LAPSE_COUNTER_WAS_SET;
    return was_set ? record->ticks - MIN(record->values[2].number, record->ticks) + 1 : 0;
}

void counters_restate(struct id_table *counters, struct id_table *subtotals, struct emitter *emitter,
                      const struct lapse_record *record)
{
    uint32_t label = emitter_label(emitter, record->values[0].number);
    struct subtotal *subtotal = subtotal_of(counters, subtotals, emitter->model, label);
    struct joined_counter *counter = subtotal->counter;
    uint64_t set_ticks = restated_set_ticks(record);
    if (set_ticks < counter->set_ticks)
        return;
    if (set_ticks > counter->set_ticks)
        set_counter(counter, set_ticks, counter->value);
    if (record->values[1].number & LAPSE_COUNTER_SET_HERE)
        counter->value = record->values[3].real;
    set_subtotal(subtotal, record->values[4].real);
    struct event *event = emit(emitter, EVENT_COUNTER_SET);
    event->label = label;
    event->value = counter->value + counter->sum;
    event->flags = EVENT_RESTATED;
}

void counters_preview(struct id_table *counters, struct emitter *emitter, struct lapse_cursor in)
{
    emitter->pending = (struct pending_attributes){ 0 };
    for (struct lapse_record record; lapse_get_record(&in, &record) && is_in_checkpoint(&record);) {
        if (record.kind == LAPSE_RECORD_COUNTER) {
            uint32_t label = emitter_label(emitter, record.values[0].number);
            struct joined_counter *counter = counter_of(counters, emitter->model, label);
            counter->coming_ticks = MAX(counter->coming_ticks, restated_set_ticks(&record));
        }
        emitter->pending.name = record.kind == LAPSE_RECORD_NAME ? record.values[0] : (struct lapse_wire_value){ 0 };
    }
}
