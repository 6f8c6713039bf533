/* Fuzzes the follower of a running recording, under both its visitors: those of `lapse top` and of snapshot rules.
 * The input is a stream's file, which grows between polls. */
#include "checksums.h"

#include "tool/analyze/live/activity.h"
#include "tool/analyze/live/rules.h"
#include "tool/output/live.h"
#include "tool/read/native/storage/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { POLLS = 3, POLL_NS = 1000000000 };

static void show(struct activity *activity, enum live_view view)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    struct live_frame *frame = activity_refresh(activity);
    live_write_status(nowhere, frame, "trace");
    live_write_table(nowhere, frame, &(struct live_choices){ view, .filter = FILTER_NONE, .most_rows = 10 });
    live_frame_free(frame);
}

static void follow(const char *folder, int file, const uint8_t *bytes, size_t count)
{
    struct snapshot_rule rules[2];
    snapshot_rule_parse(&rules[0], "*>50ns");
    snapshot_rule_parse(&rules[1], "m*");
    struct rule_watch *watch = rule_watch_new(folder, -1, rules, G_N_ELEMENTS(rules));
    struct activity *activity = activity_new(folder, 0);
    for (int poll = 0; poll < POLLS; poll++) {
        size_t from = count * poll / POLLS, to = count * (poll + 1) / POLLS;
        int64_t now_ns = (poll + INT64_C(1)) * POLL_NS;
        if (!write_whole(file, bytes + from, to - from))
            abort();
        rule_watch_poll(watch, now_ns);
        rule_watch_saved(watch, now_ns);
        activity_poll(activity, now_ns);
        show(activity, (poll + count) % LIVE_VIEWS);
    }
    activity_free(activity);
    rule_watch_free(watch);
    snapshot_rule_clear(&rules[0]);
    snapshot_rule_clear(&rules[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    g_autofree uint8_t *copy = g_memdup2(data, size);
    mend_checksums(copy, size);
    g_autofree char *folder = g_dir_make_tmp("lapse-fuzz-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "1" LAPSE_STREAM_SUFFIX, NULL);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0 || flock(file, LOCK_SH) != 0) /* as a writer that is alive does */
        abort();
    follow(folder, file, copy, size);
    close(file);
    unlink(path);
    rmdir(folder);
    return 0;
}
