/* Each makes its own file before it looks at the others', so of any two that overlap, one sees the other. */
#include "tool/cli/record/presence.h"

#include "runtime/run/folder.h"
#include "tool/output/export/packer.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define PRESENT_PREFIX LAPSE_CONTROL_FILE "-present-"
#define NO_LOCKS_FILE LAPSE_CONTROL_FILE "-no-locks"

static bool is_present_but_unlocked(struct lapse_os_entry entry)
{
    return g_str_has_prefix(entry.name, PRESENT_PREFIX) && !lapse_os_entry_is_locked(entry);
}

void presence_announce(struct presence *presence, const char *folder)
{
    presence->path = g_strdup_printf("%s/" PRESENT_PREFIX "%016" G_GINT64_MODIFIER "x", folder, random_id());
    presence->descriptor = open(presence->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    flock(presence->descriptor, LOCK_SH);
    if (lapse_os_path_any_entry(folder, is_present_but_unlocked, NULL)) {
        g_autofree char *mark = g_build_filename(folder, NO_LOCKS_FILE, NULL);
        g_file_set_contents_full(mark, "", 0, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
    }
}

void presence_withdraw(struct presence *presence)
{
    if (!presence->path)
        return;
    /* NFS keeps a deleted file, under another name, for as long as it is open. */
    close(presence->descriptor);
    g_unlink(presence->path);
    g_clear_pointer(&presence->path, g_free);
}

static bool shows_missing_locks(struct lapse_os_entry entry)
{
    return g_str_equal(entry.name, NO_LOCKS_FILE) || is_present_but_unlocked(entry);
}

bool presence_trusts_locks(const char *folder)
{
    return !lapse_os_path_any_entry(folder, shows_missing_locks, NULL);
}
