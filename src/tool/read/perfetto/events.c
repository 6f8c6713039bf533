/* Puts each track event in the terms of the Trace Event format, from which Perfetto's descends. */
#include "tool/read/perfetto/events.h"

#include "tool/read/keys.h"
#include "tool/read/perfetto/annotations.h"
#include "tool/read/perfetto/clocks.h"
#include "tool/read/perfetto/tracks.h"

struct perfetto_reader {
    struct import *import;
    struct shared_clocks clocks;
    struct perfetto_tracks tracks;
    GHashTable *sequences;
    struct packet_sequence *sequence; /* of the present packet */
    GArray *links;                    /* of the present event */
    bool has_events;
    uint64_t other_packets; /* of data that is no track event */
    struct argument_reader arguments;
};

/* An id that the sequence never defined is shown as a number. */
static struct interned *interned_text(struct perfetto_reader *reader, enum interned_kind kind, uint64_t id)
{
    const struct interned_entry *entry = sequence_find(reader->sequence, kind, id);
    if (entry)
        return entry->string;
    reader->import->model->problems[PROBLEM_MISSING_NAMES]++;
    g_autofree char *number = g_strdup_printf("#%" G_GUINT64_FORMAT, id);
    return strings_intern_text(&reader->import->strings, number);
}

static struct interned *name_of(struct perfetto_reader *reader, const Perfetto__Event *event)
{
    uint64_t id = event->name_id || !event->legacy ? event->name_id : event->legacy->name_id;
    return id            ? interned_text(reader, INTERNED_NAME, id)
           : event->name ? strings_intern_text(&reader->import->strings, event->name)
                         : NULL;
}

/* Several are joined with commas, as in JSON. */
static const struct interned *category_of(struct perfetto_reader *reader, const Perfetto__Event *event)
{
    struct string_table *strings = &reader->import->strings;
    const struct interned *category = NULL;
    g_autoptr(GString) joined = event->n_category_ids + event->n_categories > 1 ? g_string_new(NULL) : NULL;
    for (size_t i = 0; i < event->n_category_ids + event->n_categories; i++) {
        category = i < event->n_category_ids
                       ? interned_text(reader, INTERNED_CATEGORY, event->category_ids[i])
                       : strings_intern_text(strings, event->categories[i - event->n_category_ids]);
        if (joined && joined->len <= LAPSE_MAX_TEXT_BYTES)
            g_string_append(g_string_append(joined, i ? "," : ""), category->text);
    }
    category = joined ? strings_intern(strings, joined->str, joined->len) : category;
    return category && category->bytes ? category : NULL;
}

static void read_site(struct perfetto_reader *reader, const Perfetto__Event *event, struct parsed_event *parsed)
{
    const struct interned_entry *entry =
        event->has_site_id ? sequence_find(reader->sequence, INTERNED_SITE, event->site_id) : NULL;
    if (entry) {
        parsed->file = entry->string->text;
        parsed->line = entry->line;
    } else if (event->site && event->site->file) {
        parsed->file = strings_intern_text(&reader->import->strings, event->site->file)->text;
        parsed->line = event->site->line;
    }
}

static void add_links(GArray *links, const uint64_t *ids, size_t count, bool is_last)
{
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(links, &(struct flow_link){ ids[i], is_last }, 1);
}

static void read_links(GArray *links, const Perfetto__Event *event, struct parsed_event *parsed)
{
    if (links->len)
        g_array_set_size(links, 0);
    add_links(links, event->ending_flows, event->n_ending_flows, true);
    add_links(links, event->old_ending_flows, event->n_old_ending_flows, true);
    add_links(links, event->flows, event->n_flows, false);
    add_links(links, event->old_flows, event->n_old_flows, false);
    parsed->links = (const struct flow_link *)links->data;
    parsed->link_count = links->len;
}

static void read_legacy(struct import *import, const Perfetto__Legacy *legacy, struct parsed_event *parsed)
{
    if (legacy->phase)
        parsed->phase = (char)(g_ascii_isgraph(legacy->phase) && legacy->phase < 128 ? legacy->phase : '\0');
    parsed->has_duration = legacy->has_duration_us;
    parsed->is_malformed = __builtin_mul_overflow(legacy->duration_us, 1000, &parsed->duration_ns);
    parsed->has_id = legacy->identity_case != PERFETTO__LEGACY__IDENTITY__NOT_SET;
    parsed->has_local_id = legacy->identity_case == PERFETTO__LEGACY__IDENTITY_LOCAL_ID;
    parsed->id = legacy->id;
    parsed->scope = legacy->scope ? strings_intern_text(&import->strings, legacy->scope)->number : 0;
    parsed->has_bind_id = legacy->has_bind_id;
    parsed->bind_id = legacy->bind_id;
    parsed->binds_to_enclosing = legacy->binds_to_enclosing;
    parsed->flows_in = legacy->flow_direction & 1;
    parsed->flows_out = legacy->flow_direction & 2;
    if (legacy->has_pid) {
        parsed->pid = strings_intern_number(&import->strings, legacy->pid);
        parsed->tid = NULL;
    }
    if (legacy->has_tid)
        parsed->tid = strings_intern_number(&import->strings, legacy->tid);
}

/* An event on a track of no thread goes to the thread that wrote it, unless the track is another process's. */
static void place(struct perfetto_reader *reader, const struct perfetto_track *track, struct parsed_event *parsed)
{
    const struct packet_sequence *sequence = reader->sequence;
    parsed->pid = track->pid;
    parsed->tid = track->tid;
    if (track->tid)
        return;
    const struct perfetto_track *writer = sequence->has_track ? tracks_get(&reader->tracks, sequence->track) : NULL;
    const struct interned *pid = writer ? writer->pid : sequence->pid;
    if (!track->pid || track->pid == pid) {
        parsed->pid = pid;
        parsed->tid = writer ? writer->tid : sequence->tid;
    }
}

/* `event` is NULL for a sample that only rides along with one. */
static void add_sample(struct perfetto_reader *reader, struct packet_reader *packets, const Perfetto__Event *event,
                       struct perfetto_track *track, int64_t time_ns, double value)
{
    struct import *import = reader->import;
    if (track->is_thread_clock)
        return;
    value *= track->multiplier > 0 ? (double)track->multiplier : 1;
    if (track->is_incremental) {
        value = track->total = value + (track->generation == reader->sequence->generation ? track->total : 0);
        track->generation = reader->sequence->generation;
    }
    struct parsed_event *parsed = &reader->arguments.parsed;
    arguments_start_event(&reader->arguments);
    *parsed = (struct parsed_event){ .time_ns = time_ns, .phase = 'C', .has_keys = true, .has_time = true };
    place(reader, track, parsed);
    if (event && import->is_own) {
        parsed->name = name_of(reader, event);
        annotations_read(&reader->arguments, packets, reader->sequence, event);
    }
    parsed->name = parsed->name  ? parsed->name
                   : track->name ? track->name
                                 : strings_intern_text(&import->strings, "counter");
    parsed->is_malformed = !track->is_counter;
    pending_add(&import->pending, strings_intern_text(&import->strings, "value"),
                &(struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = value });
    import_event(import, parsed);
}

/* The track of an event's extra sample at `index`, from those that the event names or else the defaults; or NULL. */
static struct perfetto_track *extra_track(struct perfetto_reader *reader, const uint64_t *named, size_t count,
                                          const GArray *defaults, size_t index)
{
    const uint64_t *ids = count || !defaults ? named : (const uint64_t *)defaults->data;
    if (index < (count || !defaults ? count : defaults->len))
        return tracks_get(&reader->tracks, ids[index]);
    reader->import->model->problems[PROBLEM_MALFORMED_EVENTS]++;
    return NULL;
}

static void add_extra_samples(struct perfetto_reader *reader, const Perfetto__Event *event, int64_t time_ns)
{
    const struct packet_sequence *sequence = reader->sequence;
    struct perfetto_track *track;
    for (size_t i = 0; i < event->n_extra_integers; i++)
        if ((track = extra_track(reader, event->extra_integer_tracks, event->n_extra_integer_tracks,
                                 sequence->integer_tracks, i)))
            add_sample(reader, NULL, NULL, track, time_ns, (double)event->extra_integers[i]);
    for (size_t i = 0; i < event->n_extra_reals; i++)
        if ((track =
                 extra_track(reader, event->extra_real_tracks, event->n_extra_real_tracks, sequence->real_tracks, i)))
            add_sample(reader, NULL, NULL, track, time_ns, event->extra_reals[i]);
}

/* The slices of a thread's track are scopes, and those of any other are ranges. */
static void fit_to_track(struct perfetto_reader *reader, struct perfetto_track *track, bool is_thread,
                         struct parsed_event *parsed)
{
    if (parsed->phase == 'E') {
        parsed->is_for_viewers = track->skips_next_end;
    } else if (!parsed->name) {
        parsed->name = track->name ? track->name : strings_intern_text(&reader->import->strings, "unnamed");
    }
    if (parsed->phase != 'B' && parsed->phase != 'E')
        return;
    track->skips_next_end = parsed->phase == 'B' && parsed->is_for_viewers;
    if (is_thread)
        return;
    parsed->phase = parsed->phase == 'B' ? 'b' : 'e';
    parsed->flags |= RECORD_OF_TRACK;
    parsed->has_id = true;
    parsed->id = track->id;
}

/* A state is a range that lasts until the track's next. This makes `parsed` its begin, or nothing if it has no name. */
static void end_last_state(struct perfetto_reader *reader, struct perfetto_track *track, struct parsed_event *parsed)
{
    struct parsed_event end = { .time_ns = parsed->time_ns,
                                .pid = parsed->pid,
                                .tid = parsed->tid,
                                .phase = 'E',
                                .flags = RECORD_OPTIONAL,
                                .has_keys = true,
                                .has_time = true };
    fit_to_track(reader, track, false, &end);
    import_event(reader->import, &end);
    parsed->phase = 'B';
    parsed->has_keys = parsed->name != NULL;
}

static void add_event(struct perfetto_reader *reader, struct packet_reader *packets, const Perfetto__Event *event,
                      int64_t time_ns)
{
    const struct packet_sequence *sequence = reader->sequence;
    struct perfetto_track *track = tracks_get(&reader->tracks, event->has_track      ? event->track
                                                               : sequence->has_track ? sequence->track
                                                                                     : 0);
    if (event->type == PERFETTO__EVENT__TYPE__COUNTER) {
        add_sample(reader, packets, event, track, time_ns,
                   event->has_value ? event->value : (double)event->integer_value);
        return;
    }
    struct parsed_event *parsed = &reader->arguments.parsed;
    arguments_start_event(&reader->arguments);
    *parsed = (struct parsed_event){ .time_ns = time_ns,
                                     .name = name_of(reader, event),
                                     .category = category_of(reader, event),
                                     .phase = "\0BEi?"[MIN((unsigned)event->type, 4)],
                                     .has_keys = true,
                                     .has_time = true };
    place(reader, track, parsed);
    bool is_state = event->type == PERFETTO__EVENT__TYPE__STATE;
    if (is_state)
        end_last_state(reader, track, parsed);
    read_site(reader, event, parsed);
    read_links(reader->links, event, parsed);
    if (event->legacy)
        read_legacy(reader->import, event->legacy, parsed);
    annotations_read(&reader->arguments, packets, sequence, event);
    bool has_older_thread = !event->has_track && !sequence->has_track && sequence->tid;
    if (!event->legacy || !event->legacy->phase)
        fit_to_track(reader, track, !is_state && (track->is_thread || has_older_thread), parsed);
    import_event(reader->import, parsed);
}

/* Returns false if the packet has no time, or one that cannot be placed. */
static bool read_time(struct perfetto_reader *reader, const Perfetto__Packet *packet, int64_t *time_ns)
{
    struct packet_sequence *sequence = reader->sequence;
    const Perfetto__Event *event = packet->event;
    uint32_t clock = packet->clock ? packet->clock : sequence->clock ? sequence->clock : reader->clocks.trace_clock;
    bool has_time =
        packet->has_time && clocks_convert(&reader->clocks, sequence->own_clocks, clock, packet->time, time_ns);
    if (!event || (!event->has_time_step_us && !event->has_time_us))
        return has_time;
    sequence->last_us = (int64_t)((uint64_t)sequence->last_us + (uint64_t)event->time_step_us);
    uint64_t time_us = (uint64_t)(event->has_time_us ? event->time_us : sequence->last_us);
    return clocks_convert(&reader->clocks, NULL, PERFETTO_CLOCK_MONOTONIC, time_us * 1000, time_ns);
}

static void read_packet(void *context, struct packet_reader *packets, const void *unpacked)
{
    struct perfetto_reader *reader = context;
    const Perfetto__Packet *packet = unpacked;
    uint64_t *problems = reader->import->model->problems;
    if (!reader->sequence || reader->sequence->id != packet->sequence)
        reader->sequence = keyed_table_ensure(reader->sequences, packet->sequence, sizeof *reader->sequence);
    reader->has_events |= packet->event != NULL;
    reader->other_packets += packet_has_other_data(packet);
    if (!sequence_follow(reader->sequence, reader->import, packet)) {
        problems[PROBLEM_DROPPED_EVENTS] += packet->event != NULL;
        return;
    }
    if (packet->snapshot) {
        clocks_add_own(&reader->clocks, &reader->sequence->own_clocks, packet->snapshot);
        return;
    }
    int64_t time_ns = 0;
    bool has_time = read_time(reader, packet, &time_ns);
    problems[PROBLEM_MALFORMED_EVENTS] += packet->event && !has_time;
    if (packet->event && has_time) {
        add_event(reader, packets, packet->event, time_ns);
        add_extra_samples(reader, packet->event, time_ns);
    }
}

static void read_outline(void *context, G_GNUC_UNUSED struct packet_reader *packets, const void *unpacked)
{
    struct perfetto_reader *reader = context;
    const Perfetto__Outline *packet = unpacked;
    tracks_read(&reader->tracks, packet);
    reader->import->is_excerpt |= packet->has_session_config || packet->has_service_event;
    if (packet->snapshot)
        clocks_add_snapshot(&reader->clocks, packet->snapshot);
}

bool perfetto_import(struct import *import, int descriptor)
{
    g_autoptr(GHashTable) sequences = keyed_table_new(sequence_free);
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct flow_link));
    struct perfetto_reader reader = { .import = import, .sequences = sequences, .links = links };
    import->keeps_tie_order = true;
    clocks_init(&reader.clocks);
    tracks_init(&reader.tracks, import);
    arguments_init(&reader.arguments, import);
    if (packets_read(import, descriptor, &perfetto__outline__descriptor, false, read_outline, &reader))
        packets_read(import, descriptor, &perfetto__packet__descriptor, true, read_packet, &reader);
    import->has_base = clocks_wall_base(&reader.clocks, &import->base_ns);
    import->model->problems[PROBLEM_SKIPPED_EVENTS] += reader.other_packets;
    if (reader.other_packets && !reader.has_events)
        import_fail(import,
                    "%s is a Perfetto trace with no track events, and Lapse reads no kernel events or samples.\n"
                    "Open it in Perfetto, or record it again with the track_event data source.",
                    import->path);
    arguments_clear(&reader.arguments);
    tracks_clear(&reader.tracks);
    clocks_clear(&reader.clocks);
    return !import->error;
}
