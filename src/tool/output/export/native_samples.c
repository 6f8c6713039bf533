/* Each of the model's samplers gets a stream. `[cut]` and `[kernel]` are written as the functions that they are by now.
 */
#include "tool/output/export/native_samples.h"

#include "tool/output/export/segment.h"

struct out_sampler {
    uint64_t stream;
    struct segment *segment; /* NULL between segments */
    uint32_t segments;
    uint64_t weight;
};

struct native_samples {
    struct packer *packer;
    const struct model *model;
    GArray *samplers;
    struct stack_frame *frames; /* for each of the model's */
    GPtrArray *stack;
};

struct native_samples *native_samples_new(struct packer *packer, const struct model *model)
{
    const struct call_stacks *all = model->call_stacks;
    struct native_samples *writer = g_new(struct native_samples, 1);
    *writer = (struct native_samples){ packer, model, g_array_new(false, true, sizeof(struct out_sampler)),
                                       g_new(struct stack_frame, all->frames->len + 1), g_ptr_array_new() };
    for (uint32_t id = 0; id < all->frames->len; id++) {
        const struct sampled_frame *frame = frame_at(all, id);
        const struct sampled_function *function = function_at(all, frame->function);
        writer->frames[id] = (struct stack_frame){ .function = function->name,
                                                   .module = function->module,
                                                   .function_file = function->file,
                                                   .function_line = function->line,
                                                   .file = frame->file,
                                                   .line = frame->line,
                                                   .is_inlined = frame->is_inlined };
    }
    return writer;
}

static void close_segment(struct native_samples *writer, struct out_sampler *sampler)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    segment_encode_all(sampler->segment, content);
    struct lapse_block header = { .kind = LAPSE_BLOCK_SAMPLES,
                                  .stream = sampler->stream,
                                  .length = content->len,
                                  .flags = LAPSE_BLOCK_COMPLETE,
                                  .lane = sampler->segments++ };
    packer_add(writer->packer, &header, content->data);
    g_clear_pointer(&sampler->segment, segment_free);
}

void native_samples_add(struct native_samples *writer, const struct stack_sample *sample, uint64_t stream)
{
    const struct call_stacks *all = writer->model->call_stacks;
    struct out_sampler *sampler = ARRAY_ITEM(writer->samplers, struct out_sampler, sample->sampler);
    if (!sampler->segment) {
        const struct sampler_facts *facts = sampler_at(all, sample->sampler);
        sampler->stream = sampler->stream ? sampler->stream : random_id();
        sampler->segment = segment_new(&(struct segment_origin){
            .method = { .name = facts->method, .period_ns = (uint64_t)facts->period_ns, .note = facts->note },
            .rank = -1,
            .earlier_samples = sampler->weight });
    }
    g_ptr_array_set_size(writer->stack, 0);
    for (uint32_t id = sample->stack; id != NO_STACK; id = stack_at(all, id)->callers)
        g_ptr_array_add(writer->stack, &writer->frames[stack_at(all, id)->frame]);
    const struct thread *thread = model_thread(writer->model, sample->thread);
    const struct process *process = model_process(writer->model, thread->process);
    segment_add(
        sampler->segment,
        &(struct taken_sample){ .process = &(struct sampled_process){ .pid = (uint32_t)process->pid, .stream = stream },
                                .tid = (uint32_t)thread->tid,
                                .thread_name = thread->name,
                                .time_ns = (uint64_t)sample->time_ns,
                                .weight = sample->weight,
                                .frames = (struct stack_frame *const *)writer->stack->pdata,
                                .frame_count = writer->stack->len });
    sampler->weight += sample->weight;
    if (segment_bytes(sampler->segment) >= FULL_SEGMENT_BYTES)
        close_segment(writer, sampler);
}

void native_samples_finish(struct native_samples *writer)
{
    for (guint i = 0; i < writer->samplers->len; i++)
        if (g_array_index(writer->samplers, struct out_sampler, i).segment)
            close_segment(writer, &g_array_index(writer->samplers, struct out_sampler, i));
    g_array_unref(writer->samplers);
    g_ptr_array_unref(writer->stack);
    g_free(writer->frames);
    g_free(writer);
}
