#include "tool/sample/capture_watch.h"

#include "runtime/os/clock.h"
#include "runtime/run/control.h"
#include "runtime/run/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct capture_watch {
    char *path;
    struct lapse_control *control; /* NULL until a process of the run has made it */
    uint64_t looked_ns;
    /* The latest time in which the range stayed closed, and how often it had opened before that. */
    uint64_t closed_from_ns;
    uint64_t closed_to_ns;
    uint64_t openings;
};

struct capture_watch *capture_watch_new(const char *folder)
{
    struct capture_watch *watch = g_new0(struct capture_watch, 1);
    watch->path = g_build_filename(folder, LAPSE_CONTROL_FILE, NULL);
    return watch;
}

void capture_watch_free(struct capture_watch *watch)
{
    if (!watch)
        return;
    if (watch->control)
        munmap(watch->control, sizeof *watch->control);
    g_free(watch->path);
    g_free(watch);
}

/* Returns false if the file is there and can't be mapped. */
static bool map_control(struct capture_watch *watch)
{
    int file = open(watch->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT;
    struct stat status;
    bool is_whole = fstat(file, &status) == 0 && status.st_size >= (off_t)sizeof *watch->control;
    void *mapped = is_whole ? mmap(NULL, sizeof *watch->control, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    watch->control = mapped == MAP_FAILED ? NULL : mapped;
    return watch->control;
}

/* lapse_captures_open() raises `open` and then `openings`, and nothing closes the range until it has done both. So if
 * `open` is 0 at two looks, and `openings` is the same before the first and after the second, it never opened between.
 */
static void look(struct capture_watch *watch)
{
    watch->looked_ns = lapse_os_monotonic_ns();
    if (!watch->control && !map_control(watch))
        return;
    uint64_t openings = 0;
    if (watch->control) {
        struct lapse_captures *captures = &watch->control->captures;
        openings = captures->openings;
        if (captures->open || captures->openings != openings)
            return;
    }
    if (openings != watch->openings)
        watch->closed_from_ns = lapse_os_monotonic_ns();
    watch->closed_to_ns = watch->looked_ns;
    watch->openings = openings;
}

bool capture_watch_was_closed(struct capture_watch *watch, uint64_t time_ns)
{
    if (time_ns > watch->looked_ns)
        look(watch);
    return watch->closed_from_ns <= time_ns && time_ns <= watch->closed_to_ns;
}
