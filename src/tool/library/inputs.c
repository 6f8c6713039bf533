#include "tool/library/inputs.h"

#include <sys/stat.h>

static bool is_regular_file(const char *path, struct stat *status)
{
    return !g_str_equal(path, "-") && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

static bool has_running_process(const struct model *model)
{
    for (uint32_t process = 0; process < model->processes->len; process++)
        if (model_process(model, process)->running)
            return true;
    return false;
}

struct trace *inputs_open(struct inputs *inputs, const char *const *paths, size_t count, GError **error)
{
    *inputs = (struct inputs){ g_new0(char *, count + 1), g_new(struct stat, count) };
    bool are_files = true;
    for (size_t i = 0; i < count; i++) {
        inputs->paths[i] = g_strdup(paths[i]);
        are_files &= is_regular_file(paths[i], &inputs->statuses[i]);
    }
    struct trace *trace = trace_open(paths, count, error);
    if (!trace || !are_files || !trace_catalog(trace) || has_running_process(trace_model(trace)))
        g_clear_pointer(&inputs->statuses, g_free);
    return trace;
}

void inputs_clear(struct inputs *inputs)
{
    g_clear_pointer(&inputs->paths, g_strfreev);
    g_clear_pointer(&inputs->statuses, g_free);
}

static bool are_unchanged(const struct inputs *inputs)
{
    for (size_t i = 0; inputs->statuses && inputs->paths[i]; i++) {
        const struct stat *before = &inputs->statuses[i];
        struct stat now;
        if (!is_regular_file(inputs->paths[i], &now) || now.st_dev != before->st_dev || now.st_ino != before->st_ino ||
            now.st_size != before->st_size || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != before->st_mtim.tv_nsec)
            return false;
    }
    return inputs->statuses;
}

struct trace *inputs_open_again(const struct inputs *inputs)
{
    if (!are_unchanged(inputs))
        return NULL;
    g_autoptr(GError) unused = NULL;
    struct trace *trace = trace_open((const char *const *)inputs->paths, g_strv_length(inputs->paths), &unused);
    if (!are_unchanged(inputs))
        g_clear_pointer(&trace, trace_close);
    return trace;
}
