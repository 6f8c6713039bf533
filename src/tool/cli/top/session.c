#include "tool/cli/top/session.h"

#include "tool/cli/command.h"
#include "tool/output/text.h"

#include <unistd.h>

/* With what it spends past this on each lane's last blocks, it stays under 5%. */
#define CORE_SHARE 0.04

enum { START_WAIT_NS = 1000000000, START_POLL_US = 20000 };

static int64_t monotonic_ns(void)
{
    return g_get_monotonic_time() * 1000;
}

static bool complain_of_absence(const char *path)
{
    g_autofree char *argument = path_as_operand(path);
    if (access(path, R_OK))
        return !complain("cannot open %s: %s.\nName a recording that is running, as in `lapse record -o TRACE`.", path,
                         g_strerror(errno));
    return !complain("nothing is recording into %s.\nFor the last seconds of a trace that has ended: lapse report "
                     "--last 5s %s",
                     path, argument);
}

bool top_session_start(struct top_session *session)
{
    for (int64_t limit_ns = monotonic_ns() + START_WAIT_NS;; g_usleep(START_POLL_US)) {
        session->activity = activity_new(session->path, CORE_SHARE);
        int64_t now_ns = monotonic_ns();
        const struct follow_status *status = activity_poll(session->activity, now_ns);
        session->had_writers = status->has_writers;
        session->poll_ns = now_ns + status->wait_ns;
        session->refresh_ns = now_ns + session->interval_ns;
        if (status->has_writers)
            return true;
        bool is_refused = status->unread_files;
        top_session_end(session);
        if (is_refused)
            return !complain("cannot open the files in %s.\nRun lapse top as the user who records.", session->path);
        if (now_ns >= limit_ns)
            return complain_of_absence(session->path);
    }
}

void top_session_end(struct top_session *session)
{
    g_clear_pointer(&session->activity, activity_free);
}

struct live_frame *top_session_step(struct top_session *session)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < MIN(session->poll_ns, session->refresh_ns))
        return NULL;
    const struct follow_status *status = activity_poll(session->activity, now_ns);
    bool is_due = now_ns >= session->refresh_ns, has_just_ended = session->had_writers && !status->has_writers;
    session->had_writers = status->has_writers;
    session->poll_ns = now_ns + status->wait_ns;
    if (is_due) /* it doesn't make up for those that it missed while it was stopped */
        session->refresh_ns = MAX(session->refresh_ns + session->interval_ns, now_ns + session->interval_ns / 2);
    if (!is_due && !has_just_ended)
        return NULL;
    struct live_frame *frame = activity_refresh(session->activity);
    if (status->has_writers || has_just_ended)
        session->refreshes_left--;
    else
        g_clear_pointer(&frame, live_frame_free);
    return frame;
}

int64_t top_session_wait_ns(const struct top_session *session)
{
    int64_t wait_ns = MIN(session->poll_ns, session->refresh_ns) - monotonic_ns();
    return MAX(wait_ns, 0);
}
