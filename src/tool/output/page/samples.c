/* Chooses and writes `Sample` of viewer/src/data.ts. */
#include "tool/output/page/samples.h"

#include "tool/output/page/list.h"

#include <string.h>

enum { SAMPLE_BYTES = 40 /* more than is usual */ };

struct kept_sample {
    struct stack_sample sample;
    uint32_t lot; /* random. The sample stays while this is a multiple of the stride */
};

struct sample_choice {
    GArray *kept;
    GRand *random;
    size_t most;
    uint64_t stride;
};

uint32_t name_of_stack(struct model *model, uint32_t stack)
{
    const char *text = function_at(model->call_stacks, stack_at(model->call_stacks, stack)->function)->name;
    return model_add_name(model, 0, text, strlen(text));
}

static void double_stride(struct sample_choice *choice)
{
    choice->stride *= 2;
    struct kept_sample *all = (struct kept_sample *)(void *)choice->kept->data;
    guint count = 0;
    for (guint i = 0; i < choice->kept->len; i++)
        if (all[i].lot % choice->stride == 0)
            all[count++] = all[i];
    g_array_set_size(choice->kept, count);
}

static void visit_sample(void *context, const struct stack_sample *sample)
{
    struct sample_choice *choice = context;
    struct kept_sample kept = { *sample, g_rand_int(choice->random) };
    if (kept.lot % choice->stride == 0)
        g_array_append_val(choice->kept, kept);
    if (choice->kept->len > choice->most)
        double_stride(choice);
}

static bool write_kept(json_writer *json, struct model *model, const GArray *kept, struct dictionary *dictionary,
                       size_t allowance_bytes)
{
    struct bounded_list list = list_open(json, "samples", allowance_bytes);
    for (bool fits = true; fits && list.count < kept->len; fits = list_close_item(&list)) {
        const struct stack_sample *sample = &g_array_index(kept, struct kept_sample, list.count).sample;
        uint32_t callers = stack_at(model->call_stacks, sample->stack)->callers;
        WRITE_NUMBERS(list_open_item(&list), sample->thread, sample->time_ns, sample->cpu_ns,
                      dictionary_name(dictionary, name_of_stack(model, sample->stack)),
                      callers == NO_STACK ? 0 : dictionary_name(dictionary, name_of_stack(model, callers)));
    }
    json_close(json, ']');
    return list.count == kept->len;
}

bool write_samples(json_writer *json, struct selection *selection, struct dictionary *dictionary,
                   size_t allowance_bytes, GError **error)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct kept_sample));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct sample_choice choice = { kept, random, allowance_bytes / SAMPLE_BYTES, 1 };
    struct visitor visitor = { .context = &choice, .sample = visit_sample, .ignores_attributes = true };
    if (selection_has_samples(selection) && !walk(selection, &visitor, error))
        return false;
    size_t before_bytes = json->text->len;
    while (!write_kept(json, trace_model(selection->trace), kept, dictionary, allowance_bytes)) {
        g_string_truncate(json->text, before_bytes);
        double_stride(&choice);
    }
    json_integer(json, "sample_stride", (int64_t)choice.stride);
    return true;
}
