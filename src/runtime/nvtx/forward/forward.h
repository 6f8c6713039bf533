/* Passes events on to an attached NVTX tool.
 *
 * Apart from the first two, call these only while the gate has LAPSE_GATE_FORWARD, which is never cleared once it is
 * set. They keep errno, and record nothing. An event's `name` need not be terminated. What belongs to a destroyed
 * domain is left out, and so is an end whose beginning the tool never saw. */
#ifndef LAPSE_NVTX_FORWARD_FORWARD_H
#define LAPSE_NVTX_FORWARD_FORWARD_H

#include "runtime/record/events.h"
#include "runtime/support/domain.h"

/* Loads the tool that the environment names, and returns it; or NULL if there is none, or it is Lapse's own. */
void *lapse_forward_load(void);

/* Has that tool attach, and returns whether it did. Call it once. */
bool lapse_forward_attach(void *library);

/* The TRACE_* vocabulary, in the global domain. */

/* A push and a pop. End only a scope whose begin was forwarded. */
void lapse_forward_scope_begin(const struct lapse_event *event);
void lapse_forward_scope_end(void);

/* The end closes the thread's innermost range of that name, or does nothing if there is none. */
void lapse_forward_keyed_begin(const struct lapse_event *event);
void lapse_forward_keyed_end(const struct lapse_event *event);

void lapse_forward_global_mark(const struct lapse_event *event);

/* The tool is given the counter's value: for a delta, the running total of the process. */
void lapse_forward_counter(const struct lapse_event *event, double amount, bool is_delta);

/* The NVTX model, and spans. */

/* An event, with the objects that its label and category came from. */
struct lapse_annotation {
    struct lapse_event event;
    struct lapse_domain *domain;
    struct lapse_string *string;     /* or NULL */
    struct lapse_category *category; /* or NULL */
};

void lapse_forward_domain_create(struct lapse_domain *domain);
void lapse_forward_domain_destroy(struct lapse_domain *domain);
void lapse_forward_string(struct lapse_string *string);
void lapse_forward_category(struct lapse_category *category);
void lapse_forward_thread_name(uint32_t kernel_id, const char *name);

/* A random id, for something that is forwarded but not recorded. */
uint64_t lapse_forward_random(void);

void lapse_forward_mark(const struct lapse_annotation *annotation);
void lapse_forward_push(const struct lapse_annotation *annotation);
void lapse_forward_pop(struct lapse_domain *domain);

/* An NVTX event has room for a payload or for fields, not both. If a range's start has both, its fields are left out,
 * and may be given to its end instead. */
struct lapse_tool_handle lapse_forward_range_start(const struct lapse_annotation *annotation);
void lapse_forward_range_end(struct lapse_domain *domain, struct lapse_tool_handle range,
                             const struct lapse_field *fields, size_t field_count);

struct lapse_tool_handle lapse_forward_resource_name(const struct lapse_annotation *name, uint32_t type, uint64_t id);
void lapse_forward_resource_release(struct lapse_domain *domain, struct lapse_tool_handle resource);
void lapse_forward_cuda_name(const struct lapse_annotation *name, uint32_t type, uint64_t id);

struct lapse_tool_handle lapse_forward_lock_create(const struct lapse_annotation *name);
void lapse_forward_lock_step(struct lapse_domain *domain, struct lapse_tool_handle lock, enum lapse_lock_step step);

#endif
