/* Keeps a sequence's interned data and defaults. */
#include "tool/read/perfetto/sequence.h"

#include "tool/read/keys.h"

#include <string.h>

enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };

static void clear_defaults(struct packet_sequence *sequence)
{
    sequence->clock = 0;
    sequence->has_track = false;
    g_clear_pointer(&sequence->integer_tracks, g_array_unref);
    g_clear_pointer(&sequence->real_tracks, g_array_unref);
}

static void clear_state(struct packet_sequence *sequence)
{
    for (int kind = 0; kind < INTERNED_KINDS; kind++)
        g_clear_pointer(&sequence->interned[kind], g_hash_table_unref);
    clear_defaults(sequence);
}

void sequence_free(void *item)
{
    struct packet_sequence *sequence = item;
    clear_state(sequence);
    g_clear_pointer(&sequence->own_clocks, g_array_unref);
    g_free(sequence);
}

static GArray *array_of(const uint64_t *ids, size_t count)
{
    return count ? g_array_append_vals(g_array_new(false, false, sizeof *ids), ids, (guint)count) : NULL;
}

static void set_defaults(struct packet_sequence *sequence, const Perfetto__Defaults *defaults)
{
    const Perfetto__Defaults__Event *event = defaults->event;
    clear_defaults(sequence);
    sequence->clock = defaults->clock;
    if (!event)
        return;
    sequence->has_track = event->has_track;
    sequence->track = event->track;
    sequence->integer_tracks = array_of(event->extra_integer_tracks, event->n_extra_integer_tracks);
    sequence->real_tracks = array_of(event->extra_real_tracks, event->n_extra_real_tracks);
}

static struct interned_entry *add_entry(struct packet_sequence *sequence, struct import *import,
                                        enum interned_kind kind, uint64_t id, const char *text)
{
    text = text ? text : "";
    size_t bytes = kind == INTERNED_ANNOTATION_TEXT ? strlen(text) : 0;
    struct interned_entry *entry = g_malloc0(sizeof *entry + bytes + 1);
    entry->id = id;
    entry->string = kind == INTERNED_ANNOTATION_TEXT ? NULL : strings_intern_text(&import->strings, text);
    memcpy(entry->text, text, bytes);
    if (!sequence->interned[kind])
        sequence->interned[kind] = keyed_table_new(g_free);
    g_hash_table_add(sequence->interned[kind], entry);
    return entry;
}

static void add_texts(struct packet_sequence *sequence, struct import *import, enum interned_kind kind,
                      Perfetto__Interned__Text *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_entry(sequence, import, kind, texts[i]->id, texts[i]->text);
}

static void add_interned(struct packet_sequence *sequence, struct import *import, const Perfetto__Interned *data)
{
    add_texts(sequence, import, INTERNED_CATEGORY, data->categories, data->n_categories);
    add_texts(sequence, import, INTERNED_NAME, data->names, data->n_names);
    add_texts(sequence, import, INTERNED_ANNOTATION_NAME, data->annotation_names, data->n_annotation_names);
    add_texts(sequence, import, INTERNED_ANNOTATION_TEXT, data->annotation_texts, data->n_annotation_texts);
    for (size_t i = 0; i < data->n_sites; i++)
        add_entry(sequence, import, INTERNED_SITE, data->sites[i]->id, data->sites[i]->file)->line =
            data->sites[i]->line;
}

bool sequence_follow(struct packet_sequence *sequence, struct import *import, const Perfetto__Packet *packet)
{
    /* The first packet always says that it follows a loss. How many were lost is not known. */
    import->model->problems[PROBLEM_DROPPED_EVENTS] += packet->follows_loss && sequence->has_packets;
    sequence->has_packets = true;
    if (packet->clears_state || packet->sequence_flags & STATE_CLEARED) {
        clear_state(sequence);
        sequence->generation++;
        sequence->has_state = true;
    } else if (packet->follows_loss) {
        sequence->has_state = false;
    }
    if (packet->sequence_flags & NEEDS_STATE && !sequence->has_state)
        return false;
    if (packet->defaults)
        set_defaults(sequence, packet->defaults);
    if (packet->interned)
        add_interned(sequence, import, packet->interned);
    if (packet->thread) {
        sequence->pid = strings_intern_number(&import->strings, packet->thread->pid);
        sequence->tid = strings_intern_number(&import->strings, packet->thread->tid);
        sequence->last_us = packet->thread->reference_us;
    }
    return true;
}

const struct interned_entry *sequence_find(const struct packet_sequence *sequence, enum interned_kind kind, uint64_t id)
{
    return sequence->interned[kind] ? g_hash_table_lookup(sequence->interned[kind], &id) : NULL;
}
