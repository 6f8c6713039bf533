/* Several processes may do this at once, with no lock: only the one whose removal succeeds counts a file's events. */
#include "runtime/record/stream/eviction.h"

#include "format/block.h"
#include "format/decode.h"
#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"

#include <stdio.h>
#include <string.h>

enum {
    KEPT_PROCESSES = 16,
    /* A search looks at every file, so after one that finds N live processes, N / this many new ones make none. */
    LOOKS_PER_START = 8,
    MOST_LANES = 1 << 18, /* more than a process can have mappings */
};

struct ended_process {
    char name[64];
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
    uint64_t now_ns;
    int live_count;
    size_t kept_count;
    struct ended_process kept[KEPT_PROCESSES];
    char path[LAPSE_PATH_BYTES];
    struct lane_tail tails[MOST_LANES];
    uint8_t content[LAPSE_MAX_BLOCK_BYTES];
};

/* Fills in `tails`, and returns how many lanes there are. */
static uint32_t find_tails(struct folder_search *search, int descriptor)
{
    uint32_t count = 0;
    struct lapse_block block;
    for (uint64_t offset = 0; lapse_os_read_at(descriptor, &block, sizeof block, offset); offset += sizeof block) {
        if (!lapse_block_header_is_sound(&block))
            continue;
        if (block.kind == LAPSE_BLOCK_EVENTS && block.length && block.lane < MOST_LANES) {
            while (count <= block.lane)
                search->tails[count++] = (struct lane_tail){ 0 };
            if (block.sequence >= search->tails[block.lane].sequence)
                search->tails[block.lane] = (struct lane_tail){ block.sequence, offset };
        }
        offset += lapse_block_aligned(block.size);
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
static void tally(struct folder_search *search, int descriptor, struct lapse_ring_fate *fate)
{
    *fate = (struct lapse_ring_fate){ fate->boot, fate->is_finished, .noticed_ns = search->now_ns };
    for (uint32_t lane = find_tails(search, descriptor); lane-- > 0;)
        if (search->tails[lane].offset)
            tally_tail(search, descriptor, search->tails[lane].offset, fate);
    lapse_os_write_at(descriptor, (struct lapse_os_bytes){ fate, sizeof *fate }, (struct lapse_os_bytes){ 0 },
                      offsetof(struct lapse_status_block, fate), &(uint64_t){ 0 });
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
        tally(search, descriptor, &status.fate);
    }
    process->fate = status.fate;
    process->dropped_events = status.status.dropped_events;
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

static void evict(struct folder_search *search, const struct ended_process *process)
{
    if (lapse_os_path_join(search->path, search->destination->path, process->name) < 0 ||
        lapse_os_path_remove_file(search->path) < 0)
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

void lapse_eviction_join(struct lapse_stream_file *file, const struct lapse_destination *destination)
{
    if (!file->is_locked || !destination->status)
        return;
    /* Only a file of this boot is evicted, since a shared file system may not show the locks of other hosts. */
    char boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_boot_id(boot_id);
    uint32_t boot = file->status->fate.boot = lapse_crc32c(0, boot_id, strlen(boot_id)) | 1;
    struct folder_search *search =
        destination->status->starts_until_eviction-- > 0 ? NULL : lapse_os_map(sizeof *search);
    if (!search)
        return;
    search->destination = destination;
    search->boot = boot;
    search->now_ns = lapse_os_clock_sync().wall_ns | 1;
    lapse_os_path_any_entry(destination->path, visit, search);
    destination->status->starts_until_eviction = search->live_count / LOOKS_PER_START;
    lapse_os_unmap(search, sizeof *search);
}
