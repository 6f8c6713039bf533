/* Finds a folder's files, and paces the polls. */
#include "tool/read/native/follow/follower.h"

#include "tool/read/native/follow/followed_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_WAIT_NS = 1000000,
    /* Waiting this long for each lane, range or name that was looked at keeps looking to about 2% of a core. */
    WAIT_A_LANE_NS = 60000,
    WAIT_A_LIFE_NS = 500,
    WAIT_A_NAME_NS = 20000,
    /* Unused processor time is saved up for this long, and overuse is forgiven after it. */
    SAVINGS_NS = 1000000000,
};

/* A name in the folder, whose file is followed or has been. */
struct folder_member {
    ino_t inode;
    uint64_t listing; /* the last that had it */
};

struct follower {
    char *folder;
    struct follow_options options;
    struct follow_round round;
    struct follow_status status;
    GHashTable *members; /* by name */
    GPtrArray *files;    /* of struct followed_file: those that may still grow */
    uint64_t most_files;
    uint64_t listings;
    int64_t next_listing_ns;
    int64_t cpu_ns;    /* the thread's, when the last poll began */
    int64_t credit_ns; /* of processor time */
    int64_t ring_wait_ns;
};

struct follower *follower_new(const char *folder, struct model *model, const struct follow_visitor *visitor,
                              struct follow_options options)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    struct follower *follower = g_new(struct follower, 1);
    *follower = (struct follower){
        .folder = g_strdup(folder),
        .options = options,
        .round = { .model = model, .visitor = visitor, .rank = options.rank },
        .members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)followed_file_free),
        .most_files = limit.rlim_cur / 2,
        .credit_ns = (int64_t)(options.core_share * SAVINGS_NS),
        .ring_wait_ns = LEAST_WAIT_NS,
    };
    return follower;
}

void follower_free(struct follower *follower)
{
    g_ptr_array_unref(follower->files);
    g_hash_table_unref(follower->members);
    batch_clear(&follower->round.batch);
    buffer_clear(&follower->round.scratch);
    g_free(follower->folder);
    g_free(follower);
}

/* Returns false if it is to be tried again. */
static bool add_file(struct follower *follower, const char *name)
{
    g_autofree char *path = g_build_filename(follower->folder, name, NULL);
    if (follower->files->len >= follower->most_files)
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno == ENOENT;
    struct stat status;
    if (fstat(descriptor, &status) || !S_ISREG(status.st_mode) ||
        (follower->round.skips_the_past && status.st_size && writer_probe(descriptor) == WRITER_ABSENT))
        close(descriptor);
    else
        g_ptr_array_add(follower->files, followed_file_new(path, descriptor));
    return true;
}

static gboolean is_gone(G_GNUC_UNUSED void *name, void *member, void *follower)
{
    return ((struct folder_member *)member)->listing != ((struct follower *)follower)->listings;
}

/* A new run at the same path has new files, so it is followed too. */
static void list_folder(struct follower *follower)
{
    DIR *folder = opendir(follower->folder);
    if (!folder)
        return;
    follower->listings++;
    follower->status.unread_files = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!g_str_has_suffix(entry->d_name, LAPSE_STREAM_SUFFIX))
            continue;
        struct folder_member *known = g_hash_table_lookup(follower->members, entry->d_name);
        struct folder_member member = { entry->d_ino, follower->listings };
        if (known && known->inode == member.inode)
            *known = member;
        else if (add_file(follower, entry->d_name))
            g_hash_table_insert(follower->members, g_strdup(entry->d_name), g_memdup2(&member, sizeof member));
        else
            follower->status.unread_files++;
    }
    closedir(folder);
    g_hash_table_foreach_remove(follower->members, is_gone, follower);
}

static void begin_round(struct follower *follower, int64_t now_ns)
{
    struct follow_round *round = &follower->round;
    round->skips_the_past = follower->options.skips_the_past && !round->start_ns;
    round->elapsed_ns = round->start_ns ? now_ns - round->start_ns : 0;
    round->wall_ns = g_get_real_time() * 1000;
    round->read_events = round->skipped_events = round->life_buckets = 0;
    round->ring_turns = 0;
    round->processes = round->threads = 0;
    round->cpu_limit_ns = INT64_MAX;
    double share = follower->options.core_share;
    if (share > 0) {
        int64_t cpu_ns = thread_cpu_ns(), most_ns = (int64_t)(share * SAVINGS_NS);
        if (round->start_ns)
            follower->credit_ns += (int64_t)(share * (double)round->elapsed_ns) - (cpu_ns - follower->cpu_ns);
        follower->credit_ns = CLAMP(follower->credit_ns, -most_ns, most_ns);
        follower->cpu_ns = cpu_ns;
        round->cpu_limit_ns = cpu_ns + follower->credit_ns;
    }
    round->start_ns = now_ns;
}

/* It aims to come back before a quarter of any ring is new, unless it has no time to spend. */
static int64_t choose_wait(struct follower *follower)
{
    const struct follow_round *round = &follower->round;
    int64_t most_ns = follower->options.most_wait_ns, wait_ns = follower->ring_wait_ns;
    if (follower->credit_ns < 0)
        wait_ns = most_ns;
    else if (round->ring_turns > 1.0 / 4)
        wait_ns /= round->ring_turns < 1 ? 2 : 4;
    else if (round->ring_turns < 1.0 / 16)
        wait_ns *= 2;
    follower->ring_wait_ns = MIN(MAX(wait_ns, LEAST_WAIT_NS), most_ns);
    return MAX(follower->ring_wait_ns,
               (int64_t)round->threads * WAIT_A_LANE_NS + (int64_t)round->life_buckets * WAIT_A_LIFE_NS);
}

const struct follow_status *follower_poll(struct follower *follower)
{
    int64_t now_ns = g_get_monotonic_time() * 1000;
    struct follow_status *status = &follower->status;
    begin_round(follower, now_ns);
    if (now_ns >= follower->next_listing_ns) {
        list_folder(follower);
        follower->next_listing_ns = now_ns + (int64_t)g_hash_table_size(follower->members) * WAIT_A_NAME_NS;
    }
    for (guint i = 0; i < follower->files->len;) {
        if (followed_file_poll(follower->files->pdata[i], &follower->round))
            i++;
        else
            g_ptr_array_remove_index(follower->files, i);
    }
    status->read_events += follower->round.read_events;
    status->skipped_events += follower->round.skipped_events;
    status->processes = follower->round.processes;
    status->threads = follower->round.threads;
    status->has_writers = follower->files->len > 0;
    status->wait_ns = choose_wait(follower);
    return status;
}

void follower_visit_open(struct follower *follower, follow_open_callback *visit, void *context)
{
    for (guint i = 0; i < follower->files->len; i++)
        followed_file_visit_open(follower->files->pdata[i], visit, context);
}
