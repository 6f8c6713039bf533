/* Several processes may do this at once, with no lock: only the one whose removal of a file succeeds, or whose
 * claim of a stream in the run file does, counts its events. */
#include "runtime/record/stream/eviction.h"

#include "format/block.h"
#include "format/decode.h"
#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"

#include <stdio.h>
#include <string.h>

enum {
    KEPT_PROCESSES = 16,
    /* A search looks at every file, so after one that finds N live processes, N / this many new ones make none. */
    LOOKS_PER_START = 8,
    MOST_LANES = 1 << 18, /* more than a process can have mappings */
};

/* Where a stream's blocks are. */
struct stream_place {
    int descriptor;
    uint64_t stream_id;
    uint64_t status_offset; /* 0, unless it is in the run file */
};

struct ended_process {
    char name[64]; /* of its own file */
    struct stream_place place;
    struct lapse_ring_fate fate;
    uint64_t dropped_events;
};

struct lane_tail {
    uint64_t sequence;
    uint64_t offset; /* of the lane's last block, or 0 */
};

/* Few of its pages are ever touched. */
struct folder_search {
    const struct lapse_destination *destination;
    uint32_t boot;
    uint64_t process_id_namespace;
    uint64_t now_ns;
    int live_count;
    size_t kept_count;
    struct ended_process kept[KEPT_PROCESSES];
    char path[LAPSE_PATH_BYTES];
    struct lane_tail tails[MOST_LANES];
    uint8_t content[LAPSE_MAX_BLOCK_BYTES];
};

/* A loop over the headers of a file, from the offset `first`. */
#define FOR_EACH_BLOCK(descriptor, first, offset, header)                                       \
    for (uint64_t offset = (first); lapse_append_next_header(descriptor, &(offset), &(header)); \
         (offset) += lapse_block_aligned(sizeof(header) + (header).size))

/* Fills in `tails`, and returns how many lanes there are. */
static uint32_t find_tails(struct folder_search *search, struct stream_place place)
{
    uint32_t count = 0;
    struct lapse_block block;
    FOR_EACH_BLOCK(place.descriptor, place.status_offset ? LAPSE_RUN_FILE_BYTES : 0, offset, block)
    {
        if (block.stream != place.stream_id || block.kind != LAPSE_BLOCK_EVENTS || !block.length ||
            block.lane >= MOST_LANES)
            continue;
        while (count <= block.lane)
            search->tails[count++] = (struct lane_tail){ 0 };
        if (block.sequence >= search->tails[block.lane].sequence)
            search->tails[block.lane] = (struct lane_tail){ block.sequence, offset };
    }
    return count;
}

/* A block's checkpoint says how many events came before it, and how many scopes were open. */
static void tally_tail(struct folder_search *search, int descriptor, uint64_t offset, struct lapse_ring_fate *fate)
{
    struct lapse_block block;
    if (!lapse_os_read_at(descriptor, &block, sizeof block, offset) || block.length > sizeof search->content ||
        !lapse_os_read_at(descriptor, search->content, block.length, offset + sizeof block))
        return;
    struct lapse_cursor in = { search->content, search->content + block.length, .ticks = block.first_ticks };
    uint64_t depth = 0;
    for (struct lapse_record record; lapse_get_record(&in, &record);) {
        fate->finished_events += record.flags & LAPSE_FINISHES;
        if (record.kind == LAPSE_RECORD_CHECKPOINT) {
            fate->finished_events += record.values[0].number;
            depth = record.values[1].number;
        }
        depth += record.kind == LAPSE_RECORD_BEGIN || record.kind == LAPSE_RECORD_SPAN_ENTER;
        depth -= record.kind == LAPSE_RECORD_END || record.kind == LAPSE_RECORD_ABANDON;
        depth = record.kind == LAPSE_RECORD_THREAD_END ? 0 : depth;
    }
    fate->has_open_scopes |= depth > 0;
    fate->last_ticks = in.ticks > fate->last_ticks ? in.ticks : fate->last_ticks;
}

/* The result is kept in the file, for later searches. */
static void tally(struct folder_search *search, struct stream_place place, struct lapse_ring_fate *fate)
{
    *fate = (struct lapse_ring_fate){ fate->boot, fate->is_finished, .noticed_ns = search->now_ns };
    for (uint32_t lane = find_tails(search, place); lane-- > 0;)
        if (search->tails[lane].offset)
            tally_tail(search, place.descriptor, search->tails[lane].offset, fate);
    lapse_os_write_at(place.descriptor, (struct lapse_os_bytes){ fate, sizeof *fate }, (struct lapse_os_bytes){ 0 },
                      place.status_offset + offsetof(struct lapse_status_block, fate), &(uint64_t){ 0 });
}

/* Returns whether `search->path` is a ring's file whose process has ended. A writer locks its file before it sets
 * `boot`, so the two are looked at in the other order. */
static bool examine(struct folder_search *search, const char *name, int descriptor, struct ended_process *process)
{
    struct lapse_status_block status;
    if (!lapse_os_read_at(descriptor, &status, sizeof status, 0) || !lapse_block_header_is_sound(&status.header) ||
        status.header.kind != LAPSE_BLOCK_STATUS || !status.header.live || status.fate.boot != search->boot)
        return false;
    if (!status.fate.noticed_ns) {
        /* It may have gone on since the first reading. */
        if (!lapse_os_path_is_unlocked(search->path) || !lapse_os_read_at(descriptor, &status, sizeof status, 0)) {
            search->live_count++;
            return false;
        }
        tally(search, (struct stream_place){ descriptor, status.header.stream, 0 }, &status.fate);
    }
    *process = (struct ended_process){ .fate = status.fate, .dropped_events = status.status.dropped_events };
    return snprintf(process->name, sizeof process->name, "%s", name) < (int)sizeof process->name;
}

static int worth(const struct lapse_ring_fate *fate)
{
    return fate->is_finished ? 0 : 1 + fate->has_open_scopes;
}

static bool goes_before(const struct lapse_ring_fate *a, const struct lapse_ring_fate *b)
{
    if (worth(a) != worth(b))
        return worth(a) < worth(b);
    return a->noticed_ns != b->noticed_ns ? a->noticed_ns < b->noticed_ns : a->last_ticks < b->last_ticks;
}

/* Maps the status of a stream in the run file, for this process alone to change. Returns NULL if another has it, or if
 * the block is no longer that stream's. */
static struct lapse_status_block *claim(struct stream_place place)
{
    struct lapse_status_block *status = lapse_os_file_map(place.descriptor, place.status_offset, sizeof *status);
    if (status && atomic_compare_exchange_strong(&status->unclaimed_id, &place.stream_id, 0))
        return status;
    lapse_os_file_unmap(status, sizeof *status);
    return NULL;
}

/* Its events go first, so that a reader never finds them without their names. */
static bool free_blocks(const struct folder_search *search, struct stream_place place)
{
    struct lapse_status_block *status = claim(place);
    if (!status)
        return false;
    lapse_os_file_unmap(status, sizeof *status);
    struct lapse_block block;
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH_BLOCK(place.descriptor, LAPSE_RUN_FILE_BYTES, offset, block)
        {
            if (block.stream == place.stream_id && (pass || block.kind == LAPSE_BLOCK_EVENTS))
                search->destination->control->free_blocks +=
                    lapse_append_free(place.descriptor, offset, block.size) == 0;
        }
    }
    return true;
}

static bool remove_file(struct folder_search *search, const char *name)
{
    return lapse_os_path_join(search->path, search->destination->path, name) == 0 &&
           lapse_os_path_remove_file(search->path) == 0;
}

static void evict(struct folder_search *search, const struct ended_process *process)
{
    if (process->place.status_offset ? !free_blocks(search, process->place) : !remove_file(search, process->name))
        return;
    struct lapse_run_losses *losses = &search->destination->status->losses;
    __atomic_fetch_add(&losses->overwritten_events, process->fate.finished_events, __ATOMIC_RELAXED);
    __atomic_fetch_add(&losses->status.dropped_events, process->dropped_events, __ATOMIC_RELAXED);
}

static void keep_or_evict(struct folder_search *search, struct ended_process *process)
{
    if (search->kept_count < KEPT_PROCESSES) {
        search->kept[search->kept_count++] = *process;
        return;
    }
    struct ended_process *first = process;
    for (size_t i = 0; i < KEPT_PROCESSES; i++)
        if (goes_before(&search->kept[i].fate, &first->fate))
            first = &search->kept[i];
    evict(search, first);
    if (first != process)
        *first = *process;
}

static bool visit(struct lapse_os_entry entry)
{
    struct folder_search *search = entry.context;
    struct lapse_os_file file;
    if (!lapse_folder_is_trace_file(entry.name) ||
        lapse_os_path_join(search->path, search->destination->path, entry.name) < 0 ||
        lapse_os_file_open(&file, search->path, LAPSE_OS_EXISTING) < 0)
        return false;
    struct ended_process process;
    bool has_ended = examine(search, entry.name, file.descriptor, &process);
    lapse_os_file_close(&file);
    if (has_ended)
        keep_or_evict(search, &process);
    return false;
}

static void visit_in_run_file(struct folder_search *search, struct stream_place place)
{
    struct lapse_status_block status;
    if (!lapse_os_read_at(place.descriptor, &status, sizeof status, place.status_offset) ||
        status.unclaimed_id != place.stream_id || status.fate.boot != search->boot ||
        status.process_id_namespace != search->process_id_namespace)
        return;
    struct ended_process process = { .place = place,
                                     .fate = status.fate,
                                     .dropped_events = status.status.dropped_events };
    if (!status.fate.noticed_ns) {
        struct lapse_status_block *claimed =
            lapse_os_thread_is_gone(status.process_id, status.process_id) ? claim(place) : NULL;
        if (!claimed) {
            search->live_count++;
            return;
        }
        process.fate = claimed->fate;
        process.dropped_events = claimed->status.dropped_events;
        tally(search, place, &process.fate);
        claimed->unclaimed_id = place.stream_id;
        lapse_os_file_unmap(claimed, sizeof *claimed);
    }
    keep_or_evict(search, &process);
}

static void search_folder(struct folder_search *search, struct lapse_destination *destination)
{
    bool has_streams = search->process_id_namespace && destination->control &&
                       destination->control->run_file_end > LAPSE_RUN_FILE_BYTES;
    int run_file = has_streams ? lapse_destination_borrow_run_file(destination, search->path) : -1;
    struct lapse_block block;
    if (run_file >= 0) {
        FOR_EACH_BLOCK(run_file, LAPSE_RUN_FILE_BYTES, offset, block)
        {
            if (block.kind == LAPSE_BLOCK_STATUS)
                visit_in_run_file(search, (struct stream_place){ run_file, block.stream, offset });
        }
    }
    lapse_os_path_any_entry(destination->path, visit, search);
    if (has_streams)
        lapse_os_file_return(&destination->run_file);
}

void lapse_eviction_join(struct lapse_stream_file *file, struct lapse_destination *destination)
{
    if ((!file->is_locked && !file->is_run_file) || !destination->status)
        return;
    /* Only a stream of this boot is evicted, since a shared file system may not show the locks of other hosts. */
    char boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_boot_id(boot_id);
    struct lapse_status_block *status = file->status;
    status->fate.boot = lapse_crc32c(0, boot_id, strlen(boot_id)) | 1;
    status->process_id_namespace = lapse_os_process_id_namespace();
    status->process_id = file->process_id;
    status->unclaimed_id = file->stream_id;
    struct folder_search *search =
        destination->status->starts_until_eviction-- > 0 ? NULL : lapse_os_map(sizeof *search);
    if (!search)
        return;
    search->destination = destination;
    search->boot = status->fate.boot;
    search->process_id_namespace = status->process_id_namespace;
    search->now_ns = lapse_os_clock_sync().wall_ns | 1;
    search_folder(search, destination);
    destination->status->starts_until_eviction = search->live_count / LOOKS_PER_START;
    lapse_os_unmap(search, sizeof *search);
}
