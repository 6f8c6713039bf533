/* Decodes the blocks of one segment of samples (see format/samples.h), and puts its stacks into the model. */
#ifndef LAPSE_READ_NATIVE_SAMPLES_SEGMENT_READER_H
#define LAPSE_READ_NATIVE_SAMPLES_SEGMENT_READER_H

#include "format/decode.h"
#include "tool/read/model.h"

/* A sampler entry. Its texts, like all here, are the model's. */
struct segment_head {
    struct sampler_facts sampler;
    const char *host;
    const char *boot_id;
    const char *run_id;
    int64_t rank;
    uint64_t ring_bytes;
    uint64_t monotonic_ns;
    uint64_t wall_ns;
    uint64_t earlier_samples;
    bool awaits_capture;
};

/* A row of the table of threads. */
struct thread_row {
    uint64_t pid;
    uint64_t process_start_ns;
    const char *program;
    const char *command;
    uint64_t tid;
    const char *name;
    uint64_t stream;
};

struct sample_sink {
    void *context;
    void (*head)(void *context, const struct segment_head *head); /* once, and first */
    /* Returns the number by which `sample` is told of that thread. */
    uint32_t (*thread)(void *context, const struct thread_row *thread);
    void (*sample)(void *context, uint32_t thread, uint64_t monotonic_ns, uint32_t stack, uint32_t weight);
};

struct segment_reader;

struct segment_reader *segment_reader_new(struct model *model, const struct sample_sink *sink);
void segment_reader_free(struct segment_reader *reader);

/* Takes the content of the next block. Returns false if it is malformed, and no later block may then be given. */
bool segment_reader_take(struct segment_reader *reader, struct lapse_cursor content);

#endif
