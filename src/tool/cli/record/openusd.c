/* Without the flag nothing is put into the command. OpenUSD gives itself away by reading the file of settings that its
 * variable names, which is ours and holds only a comment: that moves the file's access time. */
#include "tool/cli/record/openusd.h"

#include "runtime/run/folder.h"
#include "tool/cli/command.h"
#include "tool/cli/record/launch.h"
#include "tool/output/export/packer.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

#define SETTINGS_VARIABLE "PIXAR_TF_ENV_SETTING_FILE"

char **openusd_watch_start(struct openusd_watch *watch, char **environment, const char *folder)
{
    static const struct timespec never_read[] = { { 0 }, { .tv_nsec = UTIME_OMIT } };
    watch->sign_path = g_strdup_printf("%s/" LAPSE_CONTROL_FILE "-%016" G_GINT64_MODIFIER "x", folder, random_id());
    if (watch->is_wanted)
        return g_environ_setenv(launch_preload(environment, LAPSE_OPENUSD_LIBRARY, "OpenUSD"),
                                LAPSE_OPENUSD_FOUND_VARIABLE, watch->sign_path, true);
    if (g_environ_getenv(environment, SETTINGS_VARIABLE) ||
        !g_file_set_contents_full(watch->sign_path, "#\n", -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL))
        return environment;
    utimensat(AT_FDCWD, watch->sign_path, never_read, 0);
    return g_environ_setenv(environment, SETTINGS_VARIABLE, watch->sign_path, true);
}

void openusd_watch_end(struct openusd_watch *watch, const char *program)
{
    GStatBuf sign;
    watch->was_seen = g_stat(watch->sign_path, &sign) == 0 && (watch->is_wanted || sign.st_atime != 0);
    g_unlink(watch->sign_path);
    g_clear_pointer(&watch->sign_path, g_free);
    if (watch->is_wanted && !watch->was_seen)
        complain("--openusd found no OpenUSD to record in %s.\n"
                 "It can't reach one that is linked statically, or a program that is set-uid or loses LD_PRELOAD.",
                 program);
}

/* A program that uses only OpenUSD's lowest libraries reads no setting, but it names their namespace. */
static bool links_openusd(const char *program)
{
    static const char mark[] = "__pxrReserved__";
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    return file && g_mapped_file_get_length(file) &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), mark, strlen(mark));
}

bool openusd_explain_empty(const struct openusd_watch *watch, const char *path, const char *program)
{
    if (watch->is_wanted && watch->was_seen)
        complain("%s holds no events: %s loaded OpenUSD, but none of its scopes was recorded.", path, program);
    else if (!watch->is_wanted && (watch->was_seen || links_openusd(program)))
        complain("%s holds no events: %s made no NVTX or lapse call, but it uses OpenUSD.\n"
                 "To record OpenUSD's own scopes, add --openusd: lapse record --openusd -- COMMAND",
                 path, program);
    else
        return false;
    return true;
}
