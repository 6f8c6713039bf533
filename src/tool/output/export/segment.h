/* Encodes a segment of samples (see format/samples.h), for `lapse record` and for exports.
 * In all that it is given, a NULL text is an empty one. */
#ifndef LAPSE_OUTPUT_EXPORT_SEGMENT_H
#define LAPSE_OUTPUT_EXPORT_SEGMENT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A writer starts another segment at about this size, which bounds its memory and a reader's. */
enum { FULL_SEGMENT_BYTES = 1 << 20 };

/* How the samples are taken. */
struct sampling_method {
    const char *name;    /* one word, which reports give as "sampler" */
    uint64_t period_ns;  /* the CPU time that a sample of weight 1 stands for */
    const char *note;    /* a sentence for reports, such as why no better method was used; or NULL */
    bool awaits_capture; /* the run has a capture range, so no sample counts until that opens */
};

/* One level of a stack. An address in inlined code is several: the inlined function's, then that of its caller. */
struct stack_frame {
    const char *function;      /* demangled, or "module+0xoffset". Frames of one function must agree on these four */
    const char *module;        /* the path of the binary */
    const char *function_file; /* where the function is defined */
    uint32_t function_line;
    const char *file; /* where it was running, or calling the next frame */
    uint32_t line;
    bool is_inlined; /* into the next frame outwards */
    /* The encoder's own, by which a frame that the caller keeps costs no look-up. Zero it when the rest changes. */
    uint64_t stored_as;
};

/* One program in one process: an exec starts another. */
struct sampled_process {
    uint32_t pid;
    /* Of its fork or exec, or of attaching to it. With `pid` it identifies the process, so it must never change. To be
     * joined to the process's scopes, it must be no later than the first of them. */
    uint64_t start_ns;
    const char *name;    /* of the program, with no folder */
    const char *command; /* with spaces between the arguments */
    uint64_t stream;     /* one that it recorded, for an export, which knows; 0 leaves it to the reader to find */
};

struct taken_sample {
    const struct sampled_process *process;
    uint32_t tid;
    const char *thread_name; /* the latest that is given holds */
    uint64_t time_ns;
    uint32_t weight;                   /* how many periods it stands for; at least 1 */
    struct stack_frame *const *frames; /* innermost first */
    size_t frame_count;                /* may be 0. Past 4,096 the stack is cut */
    bool is_cut;                       /* unwinding stopped before the root. Reports put `[cut]` above the frames */
    bool is_in_kernel;                 /* reports put `[kernel]` below the frames */
};

/* What a segment says of itself. */
struct segment_origin {
    struct sampling_method method;
    const char *host;
    const char *boot_id;
    const char *run_id;
    int64_t rank; /* -1 if there is none */
    uint64_t ring_bytes;
    uint64_t monotonic_ns; /* one moment, on both clocks */
    uint64_t wall_ns;
    uint64_t earlier_samples; /* the weight of all that the sampler's earlier segments held */
};

struct segment;

struct segment *segment_new(const struct segment_origin *origin);
void segment_free(struct segment *segment);

void segment_add(struct segment *segment, const struct taken_sample *sample);
void segment_add_lost(struct segment *segment, uint64_t count);

/* About the length of segment_encode_all(). */
size_t segment_bytes(const struct segment *segment);

/* These append the content of a block: what is new since the last call of either, or all that the segment holds. */
void segment_encode_new(struct segment *segment, GByteArray *content);
void segment_encode_all(struct segment *segment, GByteArray *content);

#endif
