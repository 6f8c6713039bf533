/* The sampled call stacks of a trace, which are part of its model. Ids are dense, count from 0, and are the same for
 * equal content. Texts are from model_text(), or "". An accessor's result is valid until the next addition. */
#ifndef LAPSE_READ_CALL_STACKS_H
#define LAPSE_READ_CALL_STACKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NO_STACK UINT32_MAX

/* The reader puts functions with these names, and no module, where a stack has no real one. */
#define CUT_FUNCTION "[cut]"         /* at the root of a stack that could not be unwound to its end */
#define KERNEL_FUNCTION "[kernel]"   /* innermost, for time in the kernel */
#define UNKNOWN_FUNCTION "[unknown]" /* alone, for a sample with no frames */

struct sampled_function {
    const char *name;
    const char *module; /* the path of its binary */
    const char *file;   /* where it is defined */
    uint32_t line;
};

/* A place in a function. */
struct sampled_frame {
    uint32_t function;
    uint32_t line;
    const char *file;
    bool is_inlined;      /* into its caller */
    uint32_t source_line; /* the table sets it: the frame that is like this one, but not inlined */
};

/* A stack is its innermost frame, on the stack of its callers, which has a lower id. */
struct call_stack {
    uint32_t callers; /* or NO_STACK */
    uint32_t frame;
    uint32_t function; /* the frame's */
    uint16_t depth;    /* its frames */
    bool is_cut;
};

/* How some of the samples were taken. */
struct sampler_facts {
    const char *method;
    const char *note;
    int64_t period_ns; /* from 1 to a second */
};

struct call_stacks {
    GArray *functions;
    GArray *frames;
    GArray *stacks;
    GArray *samplers; /* with no two alike; empty if the trace was not sampled */
    GHashTable *function_ids;
    GHashTable *frame_ids;
    GHashTable *sampler_ids;
    GHashTable *stack_ids;
};

struct call_stacks *call_stacks_new(void);
void call_stacks_free(struct call_stacks *all);

/* These find or add. */
uint32_t call_stacks_add_function(struct call_stacks *all, struct sampled_function function);
uint32_t call_stacks_add_frame(struct call_stacks *all, struct sampled_frame frame);
uint32_t call_stacks_push(struct call_stacks *all, uint32_t callers, uint32_t frame);
uint32_t call_stacks_add_sampler(struct call_stacks *all, struct sampler_facts sampler);

/* The methods of the samplers, with ", " between them. Free it with g_free(). */
char *call_stacks_methods(const struct call_stacks *all);

static inline const struct sampled_function *function_at(const struct call_stacks *all, uint32_t id)
{
    return &g_array_index(all->functions, struct sampled_function, id);
}

static inline const struct sampled_frame *frame_at(const struct call_stacks *all, uint32_t id)
{
    return &g_array_index(all->frames, struct sampled_frame, id);
}

static inline const struct call_stack *stack_at(const struct call_stacks *all, uint32_t id)
{
    return &g_array_index(all->stacks, struct call_stack, id);
}

static inline const struct sampler_facts *sampler_at(const struct call_stacks *all, uint32_t id)
{
    return &g_array_index(all->samplers, struct sampler_facts, id);
}

/* Whether it is the reader's function of that name, rather than the program's. */
static inline bool function_stands_for(const struct sampled_function *function, const char *name)
{
    return !*function->module && g_str_equal(function->name, name);
}

/* What follows the last slash of a module or a file. */
static inline const char *path_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
