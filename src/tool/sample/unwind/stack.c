#include "tool/sample/unwind/stack.h"

enum {
    MOST_FRAMES = 4096,
    ENTRY_BYTES = 64, /* the loader's _start has no rule, and makes its calls within this many bytes */
    WORD = sizeof(uint64_t),
};

#if defined(__aarch64__)
/* Pointer authentication keeps a signature in the high bits of a return address. A call pushes nothing. */
static const uint64_t address_mask = (1ULL << 48) - 1;
static const bool calls_push = false;
#else
static const uint64_t address_mask = UINT64_MAX;
static const bool calls_push = true;
#endif

struct unwinding {
    struct code_map *map;
    const struct raw_sample *sample;
    struct lapse_os_registers registers;
    bool is_in_call; /* the program counter is a return address */
};

/* Guesses that the frame ends with a return address at `slot`, and takes that step if the address is in code. */
static bool return_through(struct unwinding *state, uint64_t slot)
{
    uint64_t address;
    if (!stack_copy_read(&state->sample->stack, slot, &address) ||
        !extents_find(state->map->mappings, address & address_mask))
        return false;
    state->registers.of[LAPSE_OS_PROGRAM_COUNTER] = address;
    state->registers.of[LAPSE_OS_STACK_POINTER] = slot + WORD;
    return true;
}

/* For code with no rules: most often generated code, which keeps a frame pointer unless it calls nothing. Python's
 * trampolines may keep none, but their frame is always one word. */
static enum unwind_step step_by_convention(struct unwinding *state, const char *name)
{
    uint64_t *frame = &state->registers.of[LAPSE_OS_FRAME_POINTER];
    uint64_t top = state->registers.of[LAPSE_OS_STACK_POINTER], outer;
    if (calls_push && !state->is_in_call && return_through(state, top))
        return STEP_TO_CALLER;
    if (calls_push && name && g_str_has_prefix(name, "py::") && *frame != top)
        return return_through(state, top + WORD) ? STEP_TO_CALLER : STEP_FAILED;
    if (*frame < top || !stack_copy_read(&state->sample->stack, *frame, &outer) ||
        !return_through(state, *frame + WORD))
        return STEP_FAILED;
    *frame = outer;
    return STEP_TO_CALLER;
}

static struct code_place place_of(const struct unwinding *state, const struct code_mapping *mapping, uint64_t address)
{
    const struct code_module *module = mapping->module;
    const char *name =
        module && module->elf ? NULL : perf_map_find(state->map->generated, address, state->sample->time_ns);
    if (name || !module)
        return (struct code_place){ .name = name ? name : "[generated]" };
    return (struct code_place){ .binary = module->binary, .address = address - mapping->bias };
}

static enum unwind_step step(struct unwinding *state, const struct code_module *module, struct code_place *place)
{
    if (!module || !module->elf)
        return step_by_convention(state, place->name);
    enum unwind_step result =
        unwind_rules_step(module->rules, place->address, &state->sample->stack, &state->registers);
    /* A handler returns to the very start of the signal's trampoline, which no call precedes. */
    if (result == STEP_TO_INTERRUPTED)
        place->address += state->is_in_call;
    if (result != STEP_NO_RULE)
        return result;
    return module->entry && place->address - module->entry < ENTRY_BYTES ? STEP_AT_ROOT
                                                                         : step_by_convention(state, NULL);
}

static const struct code_mapping *find_mapping(const struct unwinding *state, uint64_t address)
{
    const struct code_mapping *mapping = extents_find(state->map->mappings, address);
    if (mapping)
        return mapping;
    code_map_refresh(state->map, state->sample->time_ns);
    return extents_find(state->map->mappings, address);
}

bool unwind_stack(struct code_map *map, const struct raw_sample *sample, GArray *places)
{
    struct unwinding state = { map, sample, sample->registers, false };
    const uint64_t *registers = state.registers.of;
    for (int depth = 0; depth < MOST_FRAMES; depth++) {
        uint64_t counter = registers[LAPSE_OS_PROGRAM_COUNTER] & address_mask, top = registers[LAPSE_OS_STACK_POINTER];
        if (!counter)
            return true;
        /* A call may be the last instruction of its function, so a return address is taken back into it. */
        uint64_t address = counter - state.is_in_call;
        const struct code_mapping *mapping = find_mapping(&state, address);
        if (!mapping) {
            /* In the middle of an exec, the registers are still those of the program that has gone. */
            if (!depth && !sample->is_in_kernel)
                g_array_append_vals(places, &(struct code_place){ .name = "[unknown]" }, 1);
            return !depth && sample->is_in_kernel;
        }
        struct code_place place = place_of(&state, mapping, address);
        enum unwind_step result = step(&state, mapping->module, &place);
        g_array_append_val(places, place);
        bool is_stuck = registers[LAPSE_OS_STACK_POINTER] <= top && state.is_in_call && result == STEP_TO_CALLER;
        if (result == STEP_AT_ROOT || result == STEP_FAILED || is_stuck)
            return result == STEP_AT_ROOT;
        state.is_in_call = result == STEP_TO_CALLER;
    }
    return false;
}
