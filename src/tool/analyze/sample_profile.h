/* What samples say of each function. Memory follows the number of distinct stacks, never that of the samples. */
#ifndef LAPSE_ANALYZE_SAMPLE_PROFILE_H
#define LAPSE_ANALYZE_SAMPLE_PROFILE_H

#include "tool/analyze/walk.h"

/* Some samples, and the CPU time that they stand for. */
struct sample_sum {
    int64_t samples;
    int64_t cpu_ns;
};

static inline void sample_sum_add(struct sample_sum *sum, struct sample_sum more)
{
    sum->samples = add_durations(sum->samples, more.samples);
    sum->cpu_ns = add_durations(sum->cpu_ns, more.cpu_ns);
}

static inline struct sample_sum sample_sum_of(const struct stack_sample *sample)
{
    return (struct sample_sum){ sample->weight, sample->cpu_ns };
}

/* A sample counts once in any figure, however often its stack holds the function. */
struct function_figures {
    struct sample_sum self;  /* in which it was innermost */
    struct sample_sum total; /* in which it was on the stack */
    bool is_ever_called;     /* it was seen other than inlined */
};

struct caller_figures {
    uint32_t caller;
    int64_t samples;
};

struct line_figures {
    const char *file;
    uint32_t line;
    int64_t self_samples;
    int64_t total_samples; /* with those in what it calls from there */
};

struct sample_profile {
    const struct call_stacks *call_stacks;
    struct sample_sum all;
    GArray *stacks; /* of struct sample_sum, by stack; it may be shorter than the model's table */
    /* After sample_profile_finish(), by function. */
    struct function_figures *functions;
    GArray **callers; /* of struct caller_figures, the most samples first; NULL if there are none */
    GArray **lines;   /* of struct line_figures, the most self samples first, and then the most in total; or NULL */
    uint32_t function_count;
};

struct sample_profile *sample_profile_new(const struct model *model);
void sample_profile_free(struct sample_profile *profile);

/* A visitor's `sample`, whose context is the profile. */
void sample_profile_add(void *profile, const struct stack_sample *sample);

/* Without `has_details` it leaves out callers and lines, which cost more than the rest. */
void sample_profile_finish(struct sample_profile *profile, bool has_details);

/* A whole pass. Returns NULL with `error` set. */
struct sample_profile *sample_profile_of(struct selection *selection, bool has_details, GError **error);

#endif
