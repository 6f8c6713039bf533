#include "tool/read/native/catalog/look.h"

#include "format/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Looks must leave room for the rest of a trace's own entries. */
enum { TEXT_BYTES = 72, MOST_ENTRY_BYTES = 1 << 20 };

static bool read_start(const char *threads, const char *tid, const char *name, char text[TEXT_BYTES])
{
    g_autofree char *path = g_build_filename(threads, tid, name, NULL);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t bytes = read(descriptor, text, TEXT_BYTES - 1);
    close(descriptor);
    text[MAX(bytes, 0)] = '\0';
    return bytes > 0;
}

GArray *look_at_process(int64_t pid, uint64_t birth_id)
{
    GArray *looks = g_array_new(false, false, sizeof(struct look_entry));
    g_autofree char *threads = g_strdup_printf("/proc/%" G_GINT64_FORMAT "/task", pid);
    g_autoptr(GDir) folder = g_dir_open(threads, 0, NULL);
    for (const char *tid; folder && (tid = g_dir_read_name(folder));) {
        char status[TEXT_BYTES], totals[TEXT_BYTES], *rest;
        if (!read_start(threads, tid, "stat", status) || !read_start(threads, tid, "schedstat", totals))
            continue;
        struct look_entry look = { birth_id, (uint64_t)g_get_real_time() * 1000,
                                   .tid = g_ascii_strtoull(tid, NULL, 10) };
        look.cpu_ns = g_ascii_strtoull(totals, &rest, 10);
        look.queued_ns = g_ascii_strtoull(rest, NULL, 10);
        /* The state follows the thread's name, which is in brackets and may hold anything. */
        look.is_runnable = g_str_has_prefix(strrchr(status, ')') ?: "", ") R");
        g_array_append_val(looks, look);
    }
    return looks;
}

bool look_finds_no_process(const char *boot_id, uint64_t pid_namespace, int64_t pid)
{
    if (!*boot_id || !pid_namespace || pid <= 0 || pid > INT32_MAX || kill((pid_t)pid, 0) == 0 || errno != ESRCH)
        return false;
    char own_boot_id[TEXT_BYTES];
    struct stat own_namespace;
    return stat("/proc/self/ns/pid", &own_namespace) == 0 && own_namespace.st_ino == pid_namespace &&
           read_start("/proc/sys/kernel", "random", "boot_id", own_boot_id) && g_str_has_prefix(own_boot_id, boot_id);
}

void look_read(GArray *looks, struct lapse_cursor *values)
{
    struct look_entry look;
    look.birth_id = lapse_get_number(values);
    look.wall_ns = lapse_get_number(values);
    look.tid = lapse_get_number(values);
    look.cpu_ns = lapse_get_number(values);
    look.queued_ns = lapse_get_number(values);
    look.is_runnable = lapse_get_number(values);
    g_array_append_val(looks, look);
}

void look_append(GByteArray *entries, const struct look_entry *look)
{
    uint8_t entry[64];
    const uint8_t *end =
        lapse_put_entry(entry, LAPSE_ENTRY_LOOK,
                        LAPSE_WIRE_VALUES(lapse_wire_number(look->birth_id), lapse_wire_number(look->wall_ns),
                                          lapse_wire_number(look->tid), lapse_wire_number(look->cpu_ns),
                                          lapse_wire_number(look->queued_ns), lapse_wire_number(look->is_runnable)));
    if (entries->len < MOST_ENTRY_BYTES)
        g_byte_array_append(entries, entry, (guint)(end - entry));
}
