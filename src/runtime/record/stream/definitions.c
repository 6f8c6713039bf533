/* What a stream says about its process, its clock and its names. */
#include "runtime/record/stream/definitions.h"

#include "format/block.h"
#include "runtime/os/process.h"
#include "runtime/os/usage.h"
#include "runtime/record/names/labels.h"
#include "runtime/record/state.h"

enum { FIRST_BLOCK_BYTES = 8 << 10, MOST_BLOCK_BYTES = 256 << 10, COUNTER_BITS = 64, LABEL_NUMBERS_BYTES = 64 };

#define ADD(entries, type, ...) lapse_entries_add(entries, type, LAPSE_WIRE_VALUES(__VA_ARGS__))
#define NUMBER(value) lapse_wire_number(value)

static struct lapse_wire_value text(const char *terminated)
{
    return lapse_wire_text(terminated, strlen(terminated));
}

static void checksum(struct lapse_entry_writer *entries)
{
    struct lapse_block *block = entries->block;
    if (!block)
        return;
    block->body_crc = lapse_block_body_crc(block, block + 1, block->length);
    __atomic_store_n(&block->flags, LAPSE_BLOCK_CHECKED, __ATOMIC_RELEASE);
}

void lapse_entries_close(struct lapse_entry_writer *entries)
{
    lapse_os_file_unmap(entries->block, entries->block_bytes);
}

static bool has_room(const struct lapse_entry_writer *entries, size_t bytes)
{
    return entries->block && sizeof *entries->block + entries->block->length + bytes <= entries->block_bytes;
}

static bool add_block(struct lapse_entry_writer *entries, size_t least_bytes, bool releases_lock)
{
    uint32_t bytes = entries->block ? 2 * entries->block_bytes : FIRST_BLOCK_BYTES;
    for (bytes = bytes < MOST_BLOCK_BYTES ? bytes : MOST_BLOCK_BYTES; bytes < sizeof *entries->block + least_bytes;)
        bytes *= 2;
    if (releases_lock)
        lapse_state_release();
    struct lapse_block *block = lapse_stream_file_add_live(entries->file, LAPSE_BLOCK_DEFINITIONS, bytes, NULL);
    if (releases_lock)
        lapse_state_reacquire();
    if (!block)
        return false;
    checksum(entries);
    lapse_entries_close(entries);
    block->sequence = entries->block_count++;
    entries->block = block;
    entries->block_bytes = bytes;
    return true;
}

void lapse_entries_reserve(struct lapse_entry_writer *entries, size_t text_bytes)
{
    size_t bytes =
        LABEL_NUMBERS_BYTES + (text_bytes < 2 * LAPSE_MAX_TEXT_BYTES ? text_bytes : 2 * LAPSE_MAX_TEXT_BYTES);
    if (!has_room(entries, bytes) && !entries->is_behind)
        add_block(entries, bytes, true);
}

bool lapse_entries_add(struct lapse_entry_writer *entries, enum lapse_entry_type type,
                       const struct lapse_wire_value *values, size_t count)
{
    LAPSE_ASSERT(lapse_state_is_locked());
    size_t bytes = lapse_entry_bytes(values, count);
    if (!has_room(entries, bytes) && !add_block(entries, bytes, false))
        return false;
    struct lapse_block *block = entries->block;
    uint8_t *content = (uint8_t *)(block + 1);
    __atomic_store_n(&block->flags, 0, __ATOMIC_RELAXED);
    uint8_t *end = lapse_put_entry(content + block->length, type, values, count);
    /* Release: whoever reads the file and sees this length sees the entry, and that the old checksum is void. */
    __atomic_store_n(&block->length, (uint32_t)(end - content), __ATOMIC_RELEASE);
    return true;
}

static bool add_definition(struct lapse_entry_writer *entries, const struct lapse_definition *definition)
{
    const struct lapse_place *place = &definition->place;
    struct lapse_wire_value name = lapse_wire_text(definition->name.key.text, definition->name.key.bytes);
    uint32_t value = definition->name.value;
    if (definition->type == LAPSE_ENTRY_DOMAIN)
        return ADD(entries, LAPSE_ENTRY_DOMAIN, NUMBER(value), name);
    if (definition->type == LAPSE_ENTRY_CATEGORY)
        return ADD(entries, LAPSE_ENTRY_CATEGORY, NUMBER(place->domain), NUMBER(value), name);
    return ADD(entries, LAPSE_ENTRY_LABEL, NUMBER(value & LAPSE_LABEL_ID), NUMBER(place->domain), name,
               lapse_wire_text(place->file, place->file_bytes), NUMBER(place->line), NUMBER(place->level));
}

void lapse_entries_define_names(struct lapse_entry_writer *entries)
{
    const struct lapse_definition *next = entries->last_defined ? entries->last_defined->next : lapse_definitions();
    for (; next && add_definition(entries, next); next = next->next)
        entries->last_defined = next;
    entries->is_behind = next != NULL;
}

static void add_clock_sync(struct lapse_entry_writer *entries, struct lapse_os_clock_sync sync)
{
    if (sync.ticks != entries->synced_ticks)
        ADD(entries, LAPSE_ENTRY_CLOCK_SYNC, NUMBER(sync.ticks), NUMBER(sync.monotonic_ns), NUMBER(sync.wall_ns),
            NUMBER((uint64_t)entries->timeline.namespace_ns));
    entries->synced_ticks = sync.ticks;
}

void lapse_entries_check_clock(struct lapse_entry_writer *entries, uint64_t least_ticks)
{
    struct lapse_timeline *timeline = &entries->timeline;
    struct lapse_os_clock_sync before = timeline->latest;
    bool has_jumped = lapse_timeline_check(timeline, least_ticks) == LAPSE_TIMELINE_JUMPED;
    if (has_jumped)
        add_clock_sync(entries, before);
    if (has_jumped || timeline->latest.ticks - entries->synced_ticks >= entries->synced_ticks - timeline->first_ticks)
        add_clock_sync(entries, timeline->latest);
}

void lapse_entries_sync_clock(struct lapse_entry_writer *entries)
{
    lapse_entries_check_clock(entries, 0);
    add_clock_sync(entries, entries->timeline.latest);
}

void lapse_entries_finish(struct lapse_entry_writer *entries)
{
    lapse_entries_sync_clock(entries);
    lapse_entries_add(entries, LAPSE_ENTRY_FINISH, NULL, 0);
    checksum(entries);
    entries->file->status->fate.is_finished = true;
}

static bool add_process(struct lapse_entry_writer *entries, const char *run_id)
{
    char host[LAPSE_OS_HOST_NAME_BYTES], boot_id[LAPSE_OS_BOOT_ID_BYTES] = "";
    lapse_os_host_name(host);
    /* A boot id promises the boot's own monotonic time. Without one, readers place the process by its wall clock. */
    if (entries->timeline.is_namespace_known)
        lapse_os_boot_id(boot_id);
    size_t command_bytes;
    const char *command = lapse_destination_command(&command_bytes);
    struct lapse_recorder *recorder = &lapse_recorder;
    if (!recorder->process_key)
        recorder->process_key = lapse_os_process_key(recorder->forks > 1);
    return ADD(entries, LAPSE_ENTRY_PROCESS, NUMBER(recorder->process_key), NUMBER(recorder->process_id),
               NUMBER(lapse_os_parent_id()), NUMBER((uint64_t)(lapse_run_rank() + 1)), text(host), text(boot_id),
               text(run_id), lapse_wire_text(command, command_bytes), NUMBER(lapse_os_core_count()));
}

static void add_left_out(struct lapse_entry_writer *entries, uint64_t min_duration_ns)
{
    const struct lapse_patterns *lists[] = { lapse_selection_excluded_names(), lapse_opted_out_names };
    for (size_t i = 0; i < LAPSE_COUNT(lists); i++) {
        size_t bytes = lists[i] ? lists[i]->bytes : 0;
        if (bytes || (min_duration_ns && !i))
            ADD(entries, LAPSE_ENTRY_LEFT_OUT, NUMBER(min_duration_ns),
                lapse_wire_text(bytes ? lists[i]->text : "",
                                bytes < LAPSE_MAX_TEXT_BYTES ? bytes : LAPSE_MAX_TEXT_BYTES));
    }
}

bool lapse_entries_introduce(struct lapse_entry_writer *entries, const struct lapse_destination *destination)
{
    if (!ADD(entries, LAPSE_ENTRY_STREAM, NUMBER(lapse_os_clock), NUMBER(lapse_os_clock_rate()), NUMBER(COUNTER_BITS),
             NUMBER(destination->ring_bytes), text(LAPSE_RELEASE)) ||
        !add_process(entries, destination->run_id))
        return false;
    ADD(entries, LAPSE_ENTRY_BIRTH, NUMBER(lapse_os_birth_id(0)),
        NUMBER(lapse_recorder.generation != lapse_recorder.whole_generation), NUMBER(lapse_os_process_id_namespace()));
    for (unsigned kind = LAPSE_FIRST_DECLARED; kind < LAPSE_RECORD_KIND_END; kind++) {
        struct lapse_wire_value declaration[LAPSE_DECLARATION_VALUES];
        lapse_declaration_of(kind, declaration);
        lapse_entries_add(entries, LAPSE_ENTRY_RECORD_KIND, declaration, LAPSE_COUNT(declaration));
    }
    add_left_out(entries, destination->min_duration_ns);
    add_clock_sync(entries, entries->timeline.latest);
    struct lapse_overhead overhead = destination->overhead;
    ADD(entries, LAPSE_ENTRY_OVERHEAD, NUMBER(overhead.inside_ticks),
        NUMBER(overhead.inside_ticks + overhead.around_ticks));
    lapse_entries_define_names(entries);
    /* The work above sets this sync apart from the first, so even a program that is killed at once has a rate. */
    lapse_entries_sync_clock(entries);
    return true;
}
