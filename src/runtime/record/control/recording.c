/* Starts and ends recordings: from the environment, by <lapse/recording.h>, and at exit. */
#include "format/units.h"
#include "runtime/os/process.h"
#include "runtime/os/thread_exit.h"
#include "runtime/record/control/looks.h"
#include "runtime/record/control/overhead.h"
#include "runtime/record/control/snapshot.h"
#include "runtime/record/events.h"
#include "runtime/record/lane/entry.h"
#include "runtime/record/lane/threads.h"
#include "runtime/record/lane/usage.h"
#include "runtime/record/names/selection.h"

#include <errno.h>
#include <lapse/recording.h>
#include <string.h>

/* Returns false, having said why, if the variable is wrong. */
static bool read_min_duration(uint64_t *ns, const char *outcome)
{
    const char *time = lapse_os_setting("LAPSE_MIN_DURATION");
    if (!time || lapse_duration_parse(time, (int64_t *)ns))
        return true;
    lapse_os_warn("LAPSE_MIN_DURATION is '%s', but must be a time with its unit, such as 50us. %s", time, outcome);
    return false;
}

static int start(const char *path, const char *run_id, const struct lapse_options *options, bool awaits_capture)
{
    static const struct lapse_patterns *last_names; /* so that many recordings with the same ones take no more memory */
    if (lapse_recorder.destination)
        return -EBUSY;
    lapse_selection_read();
    const struct lapse_patterns *names = lapse_patterns_from_array(options->exclude_names, last_names);
    last_names = names ? names : last_names;
    struct lapse_destination *destination;
    int error = lapse_destination_open(&destination, path, run_id);
    if (error)
        return error;
    destination->ring_bytes = options->ring_bytes;
    const char *no_usage = lapse_os_setting("LAPSE_NO_USAGE");
    lapse_usage_choose(!options->no_usage && (!no_usage || strcmp(no_usage, "0") == 0));
    destination->min_duration_ns = options->min_duration_ns;
    destination->overhead = lapse_overhead_measure();
    destination->checks_every_label = !lapse_labels_opt_out(names);
    destination->awaits_capture = destination->is_control_in_use = awaits_capture && destination->control;
    lapse_recorder.destination = destination;
    lapse_recorder.generation++;
    lapse_state_announce(LAPSE_MODE_ON);
    return 0;
}

static void start_from_environment(const char *output)
{
    const char *ring = lapse_os_setting("LAPSE_RING");
    struct lapse_options options = { 0 };
    if (!read_min_duration(&options.min_duration_ns, "The program runs on unrecorded."))
        return;
    if (ring && !lapse_size_parse(ring, &options.ring_bytes)) {
        lapse_os_warn("LAPSE_RING is '%s', but must be a size such as 8M. The program runs on unrecorded.", ring);
        return;
    }
    char run_id[LAPSE_RUN_ID_BYTES];
    if (!lapse_run_id_inherited(run_id))
        lapse_run_id_by_ancestry(run_id, output);
    lapse_selection_read();
    int error = start(output, run_id, &options, lapse_selection_has_capture_range());
    if (error) {
        const char *cause =
            error == -EEXIST ? "something other than a trace is there" : lapse_stream_file_explain(error);
        lapse_os_warn("can't record into %s: %s. The program runs on unrecorded; set LAPSE_OUTPUT to another path.",
                      output, cause);
        return;
    }
    lapse_recorder.whole_generation = lapse_recorder.generation;
    if (lapse_recorder.destination->awaits_capture)
        lapse_os_thread_exit_prepare();
    const char *queue = lapse_os_setting("LAPSE_QUEUE");
    if (queue)
        lapse_destination_find_queue(lapse_recorder.destination, queue);
    /* So that the programs that this one starts join it, from whatever directory. */
    lapse_os_setting_pass_on("LAPSE_OUTPUT", lapse_recorder.destination->path);
    lapse_os_setting_pass_on("LAPSE_RUN", lapse_recorder.destination->run_id);
}

/* Takes the lock, and first starts any recording that the environment asks for. */
static bool lock_resolved(struct lapse_os_uninterrupted *saved)
{
    static bool is_resolved;
    if (!lapse_state_lock(saved))
        return false;
    if (!is_resolved) {
        /* This may be the child of a fork that came while another thread was in here. It starts afresh. */
        lapse_recorder.destination = NULL;
        lapse_os_warn_prepare();
        lapse_os_clock_choose();
        const char *output = lapse_os_setting("LAPSE_OUTPUT");
        if (output)
            start_from_environment(output);
        is_resolved = true;
    }
    return true;
}

void lapse_record_resolve(void)
{
    struct lapse_os_uninterrupted saved;
    if (lock_resolved(&saved))
        lapse_state_unlock(&saved);
}

/* What reached the deleted file is copied to a new folder, so that the loss of the rest is on record. */
static void restore_deleted(struct lapse_stream *stream)
{
    static char path[LAPSE_PATH_BYTES];
    struct lapse_destination *destination = lapse_recorder.destination;
    if (lapse_destination_restore(destination) < 0 ||
        lapse_folder_stream_path(path, destination->path, stream->file.process_id, stream->file.stream_id) < 0 ||
        lapse_snapshot_save(stream, path) < 0)
        lapse_os_warn("the trace was deleted while it was being written, and can't be put back.");
}

/* The scopes that hold the capture range open will have no end, and the run's other processes go on. */
static struct lapse_thrown_switch close_captures(void)
{
    struct lapse_capture_holder *holder = lapse_recorder.capture_holder;
    return holder ? lapse_captures_close(&lapse_recorder.destination->control->captures, holder, UINT32_MAX)
                  : (struct lapse_thrown_switch){ 0 };
}

/* Writes it in the calling thread's lane, which must not hold the recorder's lock. */
static void record_switch(struct lapse_thrown_switch thrown)
{
    struct lapse_lane *lane = thrown.number ? lapse_lane_open_always(false) : NULL;
    if (!lane)
        return;
    lapse_lane_put_switch(lane);
    lane_keep_switch(lane, thrown);
    lapse_lane_leave(lane);
}

/* Comes before the recording finishes, so that its switch can still be recorded. */
static void give_up_captures(void)
{
    struct lapse_os_uninterrupted saved;
    if (!lapse_state_lock(&saved))
        return;
    /* The child of a vfork is in its parent's memory. */
    bool is_own = lapse_os_process_id() == lapse_recorder.process_id;
    struct lapse_thrown_switch closing = is_own ? close_captures() : (struct lapse_thrown_switch){ 0 };
    lapse_state_unlock(&saved);
    record_switch(closing);
}

static void add_look(void *entries, const struct lapse_wire_value *values, size_t count)
{
    lapse_entries_add(entries, LAPSE_ENTRY_LOOK, values, count);
}

static void finish(void)
{
    struct lapse_stream *stream = lapse_recorder.stream;
    if (!stream)
        return;
    lapse_entries_define_names(&stream->entries);
    lapse_threads_finish(stream);
    lapse_looks_take(stream, add_look, &stream->entries);
    lapse_entries_finish(&stream->entries);
    /* A thread that goes on must reopen its chunk. */
    lapse_state_announce(lapse_recorder.mode);
    lapse_stream_file_borrow(&stream->file);
    lapse_os_file_return(&stream->file.os);
    if (stream->file.is_deleted)
        restore_deleted(stream);
}

/* A copy of Lapse that is linked into a plug-in can't tell dlclose() from the exit. Without this, each load of that
 * plug-in would leak two descriptors. */
static void close_descriptors_for_now(void)
{
    struct lapse_stream *stream = lapse_recorder.stream;
    if (stream && !stream->file.is_run_file)
        lapse_os_file_close_for_now(&stream->file.os, stream->file.path);
    if (lapse_recorder.destination)
        lapse_destination_close_for_now(lapse_recorder.destination);
}

/* The recording stays on, for later destructors and for threads that are still running. */
__attribute__((destructor(101))) static void finish_at_exit(void)
{
    give_up_captures();
    struct lapse_os_uninterrupted saved;
    if (!lapse_state_lock(&saved))
        return;
    /* The child of a vfork is in its parent's memory. */
    if (lapse_os_process_id() == lapse_recorder.process_id) {
        finish();
        close_descriptors_for_now();
    }
    lapse_state_unlock(&saved);
}

static void end_generation(bool discard, enum lapse_mode mode)
{
    lapse_recorder.generation++;
    lapse_recorder.last_switch = mode == LAPSE_MODE_PAUSED;
    lapse_state_announce(mode);
    lapse_stream_retire(discard);
    lapse_threads_detach_idle();
}

static int stop(void)
{
    close_captures();
    lapse_recorder.capture_holder = NULL;
    finish();
    struct lapse_destination *destination = lapse_recorder.destination;
    if (!destination)
        return -ENOENT;
    lapse_recorder.destination = NULL;
    end_generation(false, LAPSE_MODE_OFF);
    lapse_destination_close(destination);
    return 0;
}

/* Makes the stream at once, rather than for the first event, so that the caller hears of any error. */
static int start_by_call(const char *path, struct lapse_options options)
{
    if (!options.min_duration_ns)
        read_min_duration(&options.min_duration_ns, "Calls of any length are kept.");
    char run_id[LAPSE_RUN_ID_BYTES];
    if (!lapse_run_id_inherited(run_id))
        lapse_run_id_fresh(run_id);
    int error = start(path, run_id, &options, false);
    if (!error && (error = lapse_stream_create()))
        stop();
    return error;
}

/* A later release's options are refused, unless they are left at their defaults. */
static int read_options(const struct lapse_options *given, struct lapse_options *options)
{
    if (!given)
        return 0;
    if (given->size < sizeof given->size)
        return -EINVAL;
    memcpy(options, given, given->size < sizeof *options ? (size_t)given->size : sizeof *options);
    for (size_t i = sizeof *options; i < given->size; i++)
        if (((const char *)given)[i])
            return -E2BIG;
    return 0;
}

int lapse_recording_start(const char *path, const struct lapse_options *options)
{
    struct lapse_options known = { 0 };
    struct lapse_os_uninterrupted saved;
    int error = read_options(options, &known);
    if (error || !lock_resolved(&saved))
        return error ? error : -EDEADLK;
    error = start_by_call(path, known);
    lapse_state_unlock(&saved);
    return error;
}

/* Makes the call under the lock, and afterwards records any switch that it has thrown. */
static int locked(int (*call)(struct lapse_thrown_switch *thrown))
{
    struct lapse_os_uninterrupted saved;
    if (!lock_resolved(&saved))
        return -EDEADLK;
    struct lapse_thrown_switch thrown = { 0 };
    int result = call(&thrown);
    lapse_state_unlock(&saved);
    record_switch(thrown);
    return result;
}

int lapse_recording_stop(void)
{
    give_up_captures();
    struct lapse_os_uninterrupted saved;
    if (!lock_resolved(&saved))
        return -EDEADLK;
    int error = stop();
    lapse_state_unlock(&saved);
    return error;
}

static struct lapse_thrown_switch next_pause_switch(void)
{
    return (struct lapse_thrown_switch){ ++lapse_recorder.last_switch, lapse_os_ticks(), LAPSE_SWITCH_PAUSE };
}

static int enable(struct lapse_thrown_switch *thrown)
{
    if (lapse_recorder.mode == LAPSE_MODE_PAUSED) {
        *thrown = next_pause_switch();
        lapse_state_announce(LAPSE_MODE_ON);
    }
    return lapse_recorder.destination ? 0 : start_by_call(NULL, (struct lapse_options){ 0 });
}

int lapse_recording_enable(void)
{
    return locked(enable);
}

static int disable(struct lapse_thrown_switch *thrown)
{
    if (lapse_recorder.mode == LAPSE_MODE_ON) {
        lapse_state_announce(LAPSE_MODE_PAUSED);
        *thrown = next_pause_switch();
    }
    return 0;
}

void lapse_recording_disable(void)
{
    locked(disable);
}

bool lapse_recording_is_enabled(void)
{
    if (__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_UNRESOLVED)
        lapse_record_resolve();
    return __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD;
}

static int clear(struct lapse_thrown_switch *thrown)
{
    if (lapse_recorder.stream && lapse_recorder.stream->file.is_run_file)
        return -EACCES;
    *thrown = close_captures();
    end_generation(true, lapse_recorder.mode);
    return 0;
}

int lapse_recording_clear(void)
{
    return locked(clear);
}

static int snapshot(const char *path, int descriptor)
{
    struct lapse_os_uninterrupted saved;
    if (!lock_resolved(&saved))
        return -EDEADLK;
    int error = lapse_recorder.stream ? 0 : lapse_recorder.destination ? lapse_stream_create() : -ENOENT;
    if (!error)
        error = path ? lapse_snapshot_save(lapse_recorder.stream, path)
                     : lapse_snapshot_write(lapse_recorder.stream, descriptor);
    lapse_state_unlock(&saved);
    return error;
}

int lapse_recording_snapshot(const char *path)
{
    return path && *path ? snapshot(path, -1) : -EINVAL;
}

int lapse_recording_snapshot_to(int descriptor)
{
    return snapshot(NULL, descriptor);
}
