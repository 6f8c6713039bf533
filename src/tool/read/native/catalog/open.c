/* Gathers the blocks of files and folders into streams, and streams into processes. */
#include "tool/read/native/catalog/open.h"

#include "tool/read/native/catalog/look.h"
#include "tool/read/native/catalog/scan.h"
#include "tool/read/native/catalog/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* One block of every lane of a process may be in memory at once. */
#define MOST_LANE_MEBIBYTES 4096

struct catalog *catalog_new(struct model *model)
{
    struct catalog *catalog = g_new(struct catalog, 1);
    *catalog = (struct catalog){
        .model = model,
        .files = files_new(),
        .streams = g_ptr_array_new_with_free_func(stream_free),
        .streams_by_id = number_table_new(NULL),
        .processes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .unknown_streams = g_ptr_array_new_with_free_func(stream_free),
        .looks = g_array_new(false, false, sizeof(struct look_entry)),
        .trace_entries = g_byte_array_new(),
        .packs = number_table_new(NULL),
    };
    g_ptr_array_add(catalog->unknown_streams, stream_new(0, ""));
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    g_hash_table_unref(catalog->packs);
    g_array_unref(catalog->looks);
    g_byte_array_unref(catalog->trace_entries);
    g_ptr_array_unref(catalog->processes);
    g_ptr_array_unref(catalog->unknown_streams);
    g_hash_table_unref(catalog->streams_by_id);
    g_ptr_array_unref(catalog->streams);
    loader_clear(&catalog->loader);
    files_free(catalog->files);
    g_free(catalog);
}

/* If another file has taken a port's constant id, the stream gets the next that is free. */
static struct stream *add_stream(struct catalog *catalog, uint64_t id, const struct file *file)
{
    while (g_hash_table_contains(catalog->streams_by_id, number_key(id)))
        id = (id + 1) % FIRST_RANDOM_STREAM_ID;
    struct stream *stream = stream_new(id, file->path);
    stream->index = catalog->streams->len;
    g_ptr_array_add(catalog->streams, stream);
    g_hash_table_insert(catalog->streams_by_id, number_key(id), stream);
    return stream;
}

static void sort_into_streams(struct catalog *catalog, const struct file *file, const GArray *blocks)
{
    g_autoptr(GHashTable) constants = number_table_new(NULL);
    for (guint i = 0; i < blocks->len; i++) {
        const struct block *block = &g_array_index(blocks, struct block, i);
        const struct lapse_block *header = &block->header;
        bool is_known = block_kind_is_known(header);
        if (header->kind == LAPSE_BLOCK_PADDING || manifest_covers(header) ||
            (!header->length && (is_known || header->live)))
            continue;
        GHashTable *known = header->stream < FIRST_RANDOM_STREAM_ID ? constants : catalog->streams_by_id;
        struct stream *stream = g_hash_table_lookup(known, number_key(header->stream));
        if (!is_known && !header->stream) {
            stream = catalog->unknown_streams->pdata[0];
        } else if (!stream) {
            stream = add_stream(catalog, header->stream, file);
            g_hash_table_insert(known, number_key(header->stream), stream);
        }
        stream->running |= file->running;
        g_array_append_vals(stream->blocks, block, 1);
    }
}

/* A file with no blocks counts as damage only in a folder: elsewhere it is some other kind of file. */
static int64_t add_file(struct catalog *catalog, struct file *file, bool is_in_folder, GError **error)
{
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    struct scan_findings findings = { .blocks = blocks };
    uint64_t missing = 0;
    if (!scan_file(file, &findings, error) || !manifest_read(catalog, blocks, &findings.is_cut, &missing, error))
        return -1;
    if (blocks->len || is_in_folder) {
        catalog->problems[PROBLEM_DAMAGED_BLOCKS] += MAX(findings.garbled_places, missing);
        catalog->problems[PROBLEM_CUT_FILES] += findings.is_cut;
    }
    sort_into_streams(catalog, file, blocks);
    return blocks->len;
}

int64_t catalog_add_file(struct catalog *catalog, const char *path, int descriptor, bool can_reopen, GError **error)
{
    return add_file(catalog, files_add(catalog->files, path, descriptor, can_reopen), false, error);
}

static gint compare_paths(gconstpointer left, gconstpointer right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list_folder(const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder) {
        g_set_error(error, TRACE_ERROR, errno == ENOTDIR ? TRACE_MOVED : TRACE_UNUSABLE, "cannot read %s: %s.", path,
                    g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, LAPSE_STREAM_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

struct folder_tally {
    uint64_t blocks;
    uint64_t empty_files;
    bool running;
};

static bool add_member(struct catalog *catalog, const char *path, struct folder_tally *tally, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* A ring has evicted it. If the whole folder has moved, the caller finds that out. */
    if (descriptor < 0 && errno == ENOENT && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return true;
    if (descriptor < 0) {
        g_set_error(error, TRACE_ERROR, errno == ENOTDIR ? TRACE_MOVED : TRACE_UNUSABLE, "cannot read %s: %s.", path,
                    g_strerror(errno));
        return false;
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return true;
    }
    struct file *file = files_add(catalog->files, path, descriptor, true);
    int64_t blocks = add_file(catalog, file, true, error);
    tally->blocks += (uint64_t)MAX(blocks, 0);
    tally->empty_files += status.st_size == 0;
    tally->running |= file->running;
    return blocks >= 0;
}

static ino_t inode_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

bool catalog_add_folder(struct catalog *catalog, const char *path, GError **error)
{
    ino_t inode = inode_at(path);
    g_autoptr(GPtrArray) paths = list_folder(path, error);
    if (!paths)
        return false;
    struct folder_tally tally = { 0 };
    for (guint i = 0; i < paths->len; i++)
        if (!add_member(catalog, paths->pdata[i], &tally, error))
            return false;
    if (inode_at(path) != inode) {
        g_set_error(error, TRACE_ERROR, TRACE_MOVED, "%s was packed or moved while it was read.\nTry again.", path);
        return false;
    }
    if (!tally.blocks) {
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE,
                    "%s is a folder with no trace in it.\nName the path that `lapse record -o` or LAPSE_OUTPUT gave.",
                    path);
        return false;
    }
    /* In a run that goes on, an empty file is one that has just been made. */
    if (!tally.running)
        catalog->problems[PROBLEM_CUT_FILES] += tally.empty_files;
    return true;
}

static gint compare_streams(gconstpointer left, gconstpointer right)
{
    const struct stream *a = *(struct stream *const *)left;
    const struct stream *b = *(struct stream *const *)right;
    if (a->identity.rank != b->identity.rank)
        return a->identity.rank < b->identity.rank ? -1 : 1;
    if (a->first_sync.wall_ns != b->first_sync.wall_ns)
        return a->first_sync.wall_ns < b->first_sync.wall_ns ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Processes come in order of rank and then of age, however their files are named. */
static void group_into_processes(struct catalog *catalog)
{
    g_autoptr(GHashTable) by_key = number_table_new(NULL);
    g_ptr_array_sort(catalog->streams, compare_streams);
    for (guint i = 0; i < catalog->streams->len; i++) {
        struct stream *stream = catalog->streams->pdata[i];
        stream->index = i;
        GPtrArray *members = g_hash_table_lookup(by_key, number_key(stream->process_key));
        if (members && stream->process_key) {
            stream->process = ((struct stream *)members->pdata[0])->process;
        } else {
            stream->process = model_add_process(catalog->model);
            *model_process(catalog->model, stream->process) = stream->identity;
            g_ptr_array_add(catalog->processes, members = g_ptr_array_new());
            g_hash_table_insert(by_key, number_key(stream->process_key), members);
        }
        g_ptr_array_add(members, stream);
        catalog->event_bytes += stream->event_bytes;
    }
}

static uint64_t largest_blocks_bytes(const struct stream *stream)
{
    uint64_t sum = 0;
    for (guint i = 0; i < stream->lanes->len; i++) {
        const struct lane *lane = stream_lane(stream, i);
        uint32_t largest = 0;
        for (size_t j = 0; j < lane->block_count; j++)
            if (!lane->blocks[j].is_unsound)
                largest = MAX(largest, lane->blocks[j].header.length);
        sum += largest;
    }
    return sum;
}

static bool describe_process(struct catalog *catalog, const GPtrArray *streams, GError **error)
{
    struct model *model = catalog->model;
    struct process *process = model_process(model, ((struct stream *)streams->pdata[0])->process);
    uint64_t lane_bytes = 0;
    process->streams = streams->len;
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        process->ring_bytes = MAX(process->ring_bytes, stream->ring_bytes);
        process->finished &= stream->identity.finished;
        process->began_late |= stream->identity.began_late;
        process->defers |= stream->defers;
        process->is_old |= !stream->has_birth;
        process->running |= stream->running && !stream->is_outlived && !stream->identity.finished;
        model->problems[PROBLEM_DROPPED_EVENTS] += stream->dropped_events;
        for (guint j = 0; stream->short_calls && j < stream->short_calls->len; j++) {
            const struct short_calls *calls = &g_array_index(stream->short_calls, struct short_calls, j);
            left_out_add_calls(&model->left_out, stream->process, calls->label, calls->count);
        }
        lane_bytes += largest_blocks_bytes(stream);
        if (lane_bytes >> 20 > MOST_LANE_MEBIBYTES)
            return trace_refuse(error, stream->path, "a process whose lanes need more MiB", MOST_LANE_MEBIBYTES);
    }
    if (!*model->command)
        model->command = process->command;
    return true;
}

/* A stream that has only samples, and blocks of unknown kinds, is no part of any process. */
static void set_unknown_streams_aside(struct catalog *catalog)
{
    gsize count;
    g_autofree struct stream **streams = (struct stream **)g_ptr_array_steal(catalog->streams, &count);
    for (gsize i = 0; i < count; i++) {
        bool is_known = false;
        for (guint j = 0; j < streams[i]->blocks->len && !is_known; j++) {
            const struct lapse_block *header = &stream_block(streams[i], j)->header;
            is_known = block_kind_is_known(header) && header->kind != LAPSE_BLOCK_SAMPLES;
        }
        g_ptr_array_add(is_known ? catalog->streams : catalog->unknown_streams, streams[i]);
    }
}

bool catalog_finish(struct catalog *catalog, struct collected_samples *samples, GError **error)
{
    set_unknown_streams_aside(catalog);
    for (guint i = 0; i < catalog->streams->len; i++) {
        struct stream *stream = catalog->streams->pdata[i];
        if (!lanes_arrange(catalog, stream, error) || !definitions_read(catalog, stream, error) ||
            !lanes_finish(catalog, stream, error))
            return false;
        stream->is_outlived =
            stream->running && look_finds_no_process(stream->boot_id, stream->pid_namespace, stream->identity.pid);
        /* It may have ended while it was read, so it is still a snapshot, but one that adds no time to its life. */
        if (stream->is_outlived)
            stream->snapshot_wall_ns = stream->last_sync.wall_ns ?: stream->snapshot_wall_ns;
    }
    if (samples && !samples_collect(samples, catalog, error))
        return false;
    manifest_apply(catalog);
    group_into_processes(catalog);
    for (guint i = 0; i < catalog->processes->len; i++)
        if (!describe_process(catalog, catalog->processes->pdata[i], error))
            return false;
    align_processes(catalog);
    ends_describe(catalog);
    if (!pauses_find(catalog, error))
        return false;
    for (size_t i = 0; i < PROBLEM_KINDS; i++)
        catalog->model->problems[i] += catalog->problems[i];
    return true;
}
