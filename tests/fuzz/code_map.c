/* Fuzzes what a sampled program says of its code: its perf map, and its listing of mappings. */
#include "tool/sample/process/code_map.h"
#include "runtime/os/clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_WHOLE_LINE = 16000 };

/* In place of modules.c, so that no path in the input is opened. */
struct code_module *modules_find(struct modules *modules, uint32_t pid, const struct mapped_file *file, uint64_t *bias)
{
    (void)modules, (void)pid;
    *bias = strlen(file->path);
    return NULL;
}

static void read_listing(const char *text, size_t size)
{
    g_autofree char *copy = g_strndup(text, size);
    struct code_map map;
    code_map_init(&map, NULL, 0, 0, 0);
    code_map_add_listed(&map, copy);
    for (guint i = 0; i < map.mappings->len; i++) {
        g_assert(extent_at(map.mappings, i)->start < extent_at(map.mappings, i)->end);
        g_assert(!i || extent_at(map.mappings, i - 1)->end <= extent_at(map.mappings, i)->start);
    }
    code_map_clear(&map);
}

/* A map that was followed while its file grew must agree with one that read it at the end. */
static void read_perf_map(const char *text, size_t size)
{
    uint32_t pid = (uint32_t)getpid();
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", pid);
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    struct perf_map *followed = perf_map_new(0, pid, 0), *whole = perf_map_new(0, pid, 0);
    for (size_t at = 0, step = size / 3 + 1; at < size; at += step) {
        g_assert_true(write(file, text + at, MIN(step, size - at)) > 0);
        perf_map_find(followed, 0, lapse_os_monotonic_ns() + 1);
    }
    g_autofree char *copy = g_strndup(text, size);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        uint64_t address = g_ascii_strtoull(line, NULL, 16);
        const char *name = perf_map_find(whole, address, 1);
        g_assert(!name || *name);
        g_assert(size > LONGEST_WHOLE_LINE || g_strcmp0(name, perf_map_find(followed, address, 1)) == 0);
    }
    perf_map_free(followed);
    perf_map_free(whole);
    close(file);
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_listing((const char *)data, size);
    read_perf_map((const char *)data, size);
    return 0;
}
