/* Decides what may happen to whatever is at a trace's path. Nothing here deletes a trace, or touches anything else. */
#include "runtime/run/folder.h"

#include "format/block.h"
#include "format/decode.h"
#include "format/encode.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"
#include "runtime/run/append.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { JOIN_TRIES = 8, LOCK_TRIES = 100000, MOST_EARLIER_TRACES = 1000000 };
enum { TURN_WAIT_MS = 5000, TURN_POLL_MS = 10 };

/* What may be at a trace's path. */
enum occupant { NOTHING, EMPTY_FOLDER, TRACE_FOLDER, TRACE_FILE, FOREIGN };

/* Too large for the stack of a small thread or a signal handler. */
struct workspace {
    char new_folder[LAPSE_PATH_BYTES];
    char file[LAPSE_PATH_BYTES];
    char turn[LAPSE_PATH_BYTES];
    struct lapse_block block;
    uint8_t content[LAPSE_RUN_FILE_BYTES - sizeof(struct lapse_block)];
};

int lapse_folder_stream_path(char out[LAPSE_PATH_BYTES], const char *folder, uint32_t process_id, uint64_t stream_id)
{
    char name[64];
    snprintf(name, sizeof name, "%" PRIu32 "-%016" PRIx64 LAPSE_STREAM_SUFFIX, process_id, stream_id);
    return lapse_os_path_join(out, folder, name);
}

static char lock_path[LAPSE_PATH_BYTES];
static struct lapse_os_file lock_file;

/* The lock is on a file beside the path, since NFS can't lock a folder. Its holder deletes that file, so whoever has
 * waited must check that it still has the one at the path. Each failed try is another process's success. */
void lapse_folder_lock(const char *path)
{
    lock_file.descriptor = -1;
    for (int tries = 0; tries < LOCK_TRIES && lapse_os_path_beside(lock_path, path, "lock") == 0; tries++) {
        if (lapse_os_file_open(&lock_file, lock_path, LAPSE_OS_ANY) < 0 ||
            lapse_os_file_lock(lock_file.descriptor, LAPSE_OS_EXCLUSIVE) < 0 ||
            lapse_os_file_is_at(&lock_file, lock_path) || lapse_os_path_kind(lock_path) < 0)
            return;
        lapse_os_file_close(&lock_file);
    }
}

void lapse_folder_unlock(void)
{
    if (lock_file.descriptor < 0)
        return;
    lapse_os_path_remove_file(lock_path);
    /* Closing alone would not do: a child that was forked meanwhile shares the descriptor. */
    lapse_os_file_lock(lock_file.descriptor, LAPSE_OS_UNLOCKED);
    lapse_os_file_close(&lock_file);
}

static bool exists(struct lapse_os_entry entry)
{
    (void)entry;
    return true;
}

bool lapse_folder_is_trace_file(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, LAPSE_STREAM_SUFFIX) == 0;
}

static bool is_being_written(struct lapse_os_entry entry)
{
    return lapse_folder_is_trace_file(entry.name) && lapse_os_entry_is_locked(entry);
}

bool lapse_folder_has_writers(const char *path)
{
    return lapse_os_path_any_entry(path, is_being_written, NULL);
}

/* Returns whether the entries have a run entry. They may be cut short after its id. */
static bool find_run_id(struct lapse_cursor in, char run_id[LAPSE_RUN_ID_BYTES])
{
    while (in.at < in.end) {
        unsigned type = *in.at++;
        uint64_t entry_bytes = lapse_get_number(&in);
        if (type == LAPSE_ENTRY_RUN) {
            size_t bytes;
            const char *text = lapse_get_text(&in, &bytes);
            snprintf(run_id, LAPSE_RUN_ID_BYTES, "%.*s", (int)bytes, text);
            return !in.overrun;
        }
        lapse_get_bytes(&in, entry_bytes);
    }
    return false;
}

/* In a packed file, any number of deaths and looks may come before the run entry. */
static void search_first_block(const char *path, size_t content_bytes, char run_id[LAPSE_RUN_ID_BYTES])
{
    size_t capacity = sizeof(struct lapse_block) + content_bytes + 1;
    uint8_t *block = lapse_os_map(capacity);
    if (!block)
        return;
    size_t bytes = lapse_os_read_text(path, (char *)block, capacity);
    find_run_id((struct lapse_cursor){ .at = block + sizeof(struct lapse_block), .end = block + bytes }, run_id);
    lapse_os_unmap(block, capacity);
}

/* Whether the file is a trace. If its first block has a run entry, that gives `run_id`. */
static bool read_run_id(const char *path, char run_id[LAPSE_RUN_ID_BYTES])
{
    struct {
        struct lapse_block block;
        uint8_t content[256];
    } head;
    size_t bytes = lapse_os_read_text(path, (char *)&head, sizeof head);
    if (bytes < sizeof head.block.magic || head.block.magic != LAPSE_BLOCK_MAGIC)
        return false;
    if (bytes < sizeof head.block || head.block.kind != LAPSE_BLOCK_TRACE || head.block.codec != LAPSE_CODEC_PLAIN)
        return true;
    if (!find_run_id((struct lapse_cursor){ .at = head.content, .end = (uint8_t *)&head + bytes }, run_id) &&
        head.block.size <= LAPSE_MAX_BLOCK_BYTES)
        search_first_block(path, head.block.size, run_id);
    return true;
}

/* Returns an `enum occupant`, or an error. `room` is scratch space. */
static int look_at(const char *path, char run_id[LAPSE_RUN_ID_BYTES], char room[LAPSE_PATH_BYTES])
{
    run_id[0] = '\0';
    int kind = lapse_os_path_kind(path);
    if (kind < 0 || kind == LAPSE_OS_MISSING)
        return kind < 0 ? kind : NOTHING;
    if (kind == LAPSE_OS_FILE)
        return read_run_id(path, run_id) ? TRACE_FILE : FOREIGN;
    if (kind != LAPSE_OS_FOLDER || lapse_os_path_join(room, path, LAPSE_RUN_FILE) < 0)
        return FOREIGN;
    if (read_run_id(room, run_id))
        return TRACE_FOLDER;
    return lapse_os_path_any_entry(path, exists, NULL) ? FOREIGN : EMPTY_FOLDER;
}

static int move_aside(const char *path, char moved_to[LAPSE_PATH_BYTES])
{
    int result = LAPSE_OS_OTHER;
    for (unsigned number = 1; result > LAPSE_OS_MISSING && number <= MOST_EARLIER_TRACES; number++)
        if ((result = lapse_os_path_numbered(moved_to, path, LAPSE_STREAM_SUFFIX, number)) == 0)
            result = lapse_os_path_kind(moved_to);
    int error = result == LAPSE_OS_MISSING ? lapse_os_path_rename(path, moved_to) : result < 0 ? result : -EEXIST;
    if (error)
        moved_to[0] = '\0';
    return error;
}

int lapse_folder_vacate(const char *path, char moved_to[LAPSE_PATH_BYTES])
{
    char run_id[LAPSE_RUN_ID_BYTES];
    int occupant = look_at(path, run_id, moved_to);
    moved_to[0] = '\0';
    if (occupant <= NOTHING)
        return occupant;
    if (occupant != TRACE_FOLDER && occupant != TRACE_FILE)
        return -EEXIST;
    return occupant == TRACE_FOLDER && lapse_folder_has_writers(path) ? -EBUSY : move_aside(path, moved_to);
}

static uint64_t status_offset(const struct lapse_block *first)
{
    return lapse_block_aligned(sizeof *first + (uint64_t)first->size);
}

struct lapse_run_status_block *lapse_folder_map_status(int run_file)
{
    struct lapse_block first;
    struct lapse_run_status_block status;
    if (!lapse_os_read_at(run_file, &first, sizeof first, 0) ||
        !lapse_os_read_at(run_file, &status, sizeof status, status_offset(&first)) ||
        !lapse_block_header_is_sound(&status.header) || status.header.kind != LAPSE_BLOCK_STATUS ||
        status.header.stream)
        return NULL;
    return lapse_os_file_map(run_file, status_offset(&first), sizeof status);
}

/* Puts the status block after the first one, and returns the size of the two. Its sequence number is random, so that a
 * reader who is given the folder twice counts it once. */
static size_t add_status_block(struct workspace *work)
{
    struct lapse_run_status_block status;
    memset(&status, 0, sizeof status);
    status.header = (struct lapse_block){ .magic = LAPSE_BLOCK_MAGIC,
                                          .version = LAPSE_FORMAT_VERSION,
                                          .kind = LAPSE_BLOCK_STATUS,
                                          .live = 1,
                                          .size = sizeof status - sizeof status.header,
                                          .length = sizeof status.losses,
                                          .sequence = lapse_os_random() };
    status.header.header_crc = lapse_block_header_crc(&status.header);
    size_t offset = (size_t)status_offset(&work->block);
    memcpy(work->content + offset - sizeof work->block, &status, sizeof status);
    return offset + sizeof status;
}

static int write_run_file(const char *folder, const struct lapse_join *join, struct workspace *work)
{
    size_t command_bytes = join->command_bytes < LAPSE_MAX_TEXT_BYTES ? join->command_bytes : LAPSE_MAX_TEXT_BYTES;
    const struct lapse_wire_value values[] = {
        lapse_wire_text(join->joined, strlen(join->joined)),
        lapse_wire_text(join->command, command_bytes),
    };
    uint32_t length = (uint32_t)(lapse_put_entry(work->content, LAPSE_ENTRY_RUN, values, 2) - work->content);
    work->block = (struct lapse_block){ .kind = LAPSE_BLOCK_TRACE, .length = length };
    lapse_block_seal(&work->block, work->content, length);
    struct lapse_os_file file;
    int result = lapse_os_path_join(work->file, folder, LAPSE_RUN_FILE);
    if (result < 0 || (result = lapse_os_file_open(&file, work->file, LAPSE_OS_NEW)) < 0)
        return result;
    result = lapse_os_write(file.descriptor, &work->block, add_status_block(work));
    lapse_os_file_close(&file);
    if (result < 0)
        lapse_os_path_remove_file(work->file);
    return result;
}

/* Prepares the folder under another name, so that nobody meets one that has no run file. */
static int make_folder(const char *path, bool holds_packed_file, const struct lapse_join *join, struct workspace *work)
{
    char name[64];
    snprintf(name, sizeof name, "%016" PRIx64, lapse_os_random());
    int error = lapse_os_path_beside(work->new_folder, path, name);
    if (error || (error = lapse_os_path_make_folder(work->new_folder)))
        return error;
    error = write_run_file(work->new_folder, join, work);
    if (!error && holds_packed_file) {
        snprintf(name, sizeof name, "packed-%016" PRIx64 LAPSE_STREAM_SUFFIX, lapse_os_random());
        if (!(error = lapse_os_path_join(work->file, work->new_folder, name)))
            error = lapse_os_path_rename(path, work->file);
    }
    if (!error)
        error = lapse_os_path_rename(work->new_folder, path);
    if (error && lapse_os_path_join(work->file, work->new_folder, LAPSE_RUN_FILE) == 0) {
        lapse_os_path_remove_file(work->file);
        lapse_os_path_remove_folder(work->new_folder);
    }
    return error;
}

static int try_to_join(const char *path, struct lapse_join *join, struct workspace *work)
{
    char found[LAPSE_RUN_ID_BYTES];
    int occupant = look_at(path, found, work->file);
    bool is_ours = strcmp(found, join->joined) == 0;
    if (occupant < 0 || occupant == FOREIGN)
        return occupant < 0 ? occupant : -EEXIST;
    if (occupant == EMPTY_FOLDER)
        return write_run_file(path, join, work);
    if (occupant == NOTHING || (occupant == TRACE_FILE && is_ours))
        return make_folder(path, occupant == TRACE_FILE, join, work);
    if (is_ours)
        return 0;
    if (occupant == TRACE_FOLDER && lapse_folder_has_writers(path)) {
        if (join->joins_any_live_run)
            memcpy(join->joined, found, sizeof found);
        return join->joins_any_live_run ? 0 : -EBUSY;
    }
    int error = join->never_moves ? -EEXIST : move_aside(path, join->moved_to);
    return error ? error : make_folder(path, false, join, work);
}

static bool is_folder_of_run(const char *path, const char *run_id, struct workspace *work)
{
    char found[LAPSE_RUN_ID_BYTES];
    return look_at(path, found, work->file) == TRACE_FOLDER && strcmp(found, run_id) == 0;
}

/* Where locks are missing, or reach no other host, ranks that start together would move each other's folders aside. So
 * they also take turns by making a folder beside the path, which is atomic everywhere. A turn takes moments, so one
 * that lasts belongs to a process that died. Returns false if there is no need of a turn any more. */
static bool take_turn(const char *path, const char *run_id, struct workspace *work)
{
    for (unsigned waited_ms = 0; !is_folder_of_run(path, run_id, work); waited_ms += TURN_POLL_MS) {
        if (lapse_os_path_make_folder(work->turn) != -EEXIST || waited_ms >= TURN_WAIT_MS)
            return true;
        lapse_os_thread_sleep(TURN_POLL_MS);
    }
    return false;
}

int lapse_folder_join(const char *path, struct lapse_join *join)
{
    struct workspace *work = lapse_os_map(sizeof *work);
    if (!work)
        return -ENOMEM;
    join->moved_to[0] = '\0';
    snprintf(join->joined, sizeof join->joined, "%s", join->run_id);
    int error = lapse_os_path_beside(work->turn, path, "turn");
    if (!error && take_turn(path, join->joined, work)) {
        /* A process whose turn was taken from it may yet make the folder first. */
        error = -ENOTEMPTY;
        for (int i = 0; i < JOIN_TRIES && error == -ENOTEMPTY; i++)
            error = try_to_join(path, join, work);
        lapse_os_path_remove_folder(work->turn);
    }
    lapse_os_unmap(work, sizeof *work);
    return error;
}
