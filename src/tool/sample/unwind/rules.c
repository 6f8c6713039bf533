#include "tool/sample/unwind/rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_RULES = 1 << 15, /* kept for one binary */
    MOST_OPERATIONS = 160,
    DEEPEST_EXPRESSION = 8,
    FRAME_ADDRESS = LAPSE_OS_REGISTERS, /* the target that is DWARF's canonical frame address */
};

/* A DWARF operation, in less space than libdw's. Those of one expression have one target, and stand together. */
struct rule_operation {
    uint8_t target; /* a register, or FRAME_ADDRESS */
    uint8_t atom;
    uint8_t source; /* the register that DW_OP_bregx reads */
    int32_t number;
};

/* The expression for the frame address comes first. A register with none keeps its value. */
struct unwind_rule {
    uint64_t address;
    enum unwind_step step;
    uint8_t return_register;
    uint8_t count;
    struct rule_operation operations[];
};

struct unwind_rules {
    Elf *elf;
    bool is_read;
    Dwarf_CFI *eh_frame;
    Dwarf *dwarf; /* only if it has .debug_frame, as Go's programs do */
    GHashTable *by_address;
};

bool stack_copy_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    if (stack->length < sizeof *word || address - stack->address > stack->length - sizeof *word)
        return false;
    memcpy(word, stack->bytes + (address - stack->address), sizeof *word);
    return true;
}

struct unwind_rules *unwind_rules_new(Elf *elf)
{
    struct unwind_rules *rules = g_new0(struct unwind_rules, 1);
    rules->elf = elf;
    rules->by_address = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return rules;
}

void unwind_rules_free(struct unwind_rules *rules)
{
    dwarf_cfi_end(rules->eh_frame);
    dwarf_end(rules->dwarf);
    g_hash_table_unref(rules->by_address);
    g_free(rules);
}

/* Opening the DWARF reads all of it, which is too slow to do for nothing. */
static bool has_debug_frame(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && g_str_has_suffix(name, "debug_frame"))
            return true;
    }
    return false;
}

/* Free the result with free(). */
static Dwarf_Frame *find_frame(struct unwind_rules *rules, uint64_t address)
{
    if (!rules->is_read) {
        rules->is_read = true;
        rules->eh_frame = dwarf_getcfi_elf(rules->elf);
        rules->dwarf = has_debug_frame(rules->elf) ? dwarf_begin_elf(rules->elf, DWARF_C_READ, NULL) : NULL;
    }
    Dwarf_Frame *frame;
    bool is_found = dwarf_cfi_addrframe(rules->eh_frame, address, &frame) == 0 ||
                    dwarf_cfi_addrframe(dwarf_getcfi(rules->dwarf), address, &frame) == 0;
    return is_found ? frame : NULL;
}

static struct rule_operation operation_of(const Dwarf_Op *op, int target)
{
    uint8_t atom = op->atom;
    Dwarf_Word source = 0, number = op->number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        source = atom - DW_OP_breg0;
        atom = DW_OP_bregx;
    } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
        source = op->number;
        number = op->number2;
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        number = atom - DW_OP_lit0;
        atom = DW_OP_consts;
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        atom = DW_OP_consts;
    }
    bool fits = source < LAPSE_OS_REGISTERS && (int64_t)number == (int32_t)number;
    return (struct rule_operation){ (uint8_t)target, fits ? atom : DW_OP_hi_user, (uint8_t)source, (int32_t)number };
}

static void add_expression(struct unwind_rule *rule, int target, const Dwarf_Op *ops, size_t count)
{
    if (count > (size_t)MOST_OPERATIONS - rule->count)
        rule->step = STEP_FAILED;
    for (size_t i = 0; i < count && rule->step != STEP_FAILED; i++)
        rule->operations[rule->count++] = operation_of(&ops[i], target);
}

static void translate(struct unwind_rule *rule, Dwarf_Frame *frame)
{
    bool is_signal;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *ops, room[3];
    size_t count;
    if (return_register < 0 || return_register >= LAPSE_OS_REGISTERS || dwarf_frame_cfa(frame, &ops, &count) || !count)
        return;
    rule->step = is_signal ? STEP_TO_INTERRUPTED : STEP_TO_CALLER;
    rule->return_register = (uint8_t)return_register;
    add_expression(rule, FRAME_ADDRESS, ops, count);
    for (int target = 0; target < LAPSE_OS_REGISTERS; target++) {
        if (dwarf_frame_register(frame, target, room, &ops, &count) != 0)
            continue;
        add_expression(rule, target, ops, count);
        /* This is how libdw says "undefined", by which _start and clone() mark the root. */
        if (target == return_register && !count && ops)
            rule->step = STEP_AT_ROOT;
    }
}

static const struct unwind_rule *rule_for(struct unwind_rules *rules, uint64_t address)
{
    struct unwind_rule *rule = g_hash_table_lookup(rules->by_address, &address);
    if (rule)
        return rule;
    rule = g_malloc(sizeof *rule + MOST_OPERATIONS * sizeof *rule->operations);
    *rule = (struct unwind_rule){ .address = address, .step = STEP_NO_RULE };
    Dwarf_Frame *frame = find_frame(rules, address);
    if (frame)
        translate(rule, frame);
    free(frame);
    rule = g_realloc(rule, sizeof *rule + rule->count * sizeof *rule->operations);
    if (g_hash_table_size(rules->by_address) >= MOST_RULES)
        g_hash_table_remove_all(rules->by_address);
    g_hash_table_add(rules->by_address, rule);
    return rule;
}

struct rule_inputs {
    const struct lapse_os_registers *registers;
    const struct stack_copy *stack;
    uint64_t frame_address;
};

/* These are all that compilers, linkers' PLTs and hand-written assembly use. */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_drop:
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* An expression for a register says where it was saved, unless it ends by saying that it is the value itself. */
static bool evaluate(const struct rule_operation *op, const struct rule_operation *end,
                     const struct rule_inputs *inputs, uint64_t *result)
{
    uint64_t values[DEEPEST_EXPRESSION + 1] = { 0 };
    size_t depth = 0;
    bool is_value = op->target == FRAME_ADDRESS;
    for (; op < end; op++) {
        uint64_t number = (uint64_t)(int64_t)op->number;
        if (depth == DEEPEST_EXPRESSION)
            return false;
        is_value |= op->atom == DW_OP_stack_value || op->atom == DW_OP_regx;
        if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
            values[++depth] = inputs->registers->of[op->source] + number;
        else if (op->atom == DW_OP_call_frame_cfa)
            values[++depth] = inputs->frame_address;
        else if (op->atom == DW_OP_consts)
            values[++depth] = number;
        else if (op->atom == DW_OP_plus_uconst)
            values[depth] += number;
        else if (op->atom == DW_OP_deref && stack_copy_read(inputs->stack, values[depth], &values[depth]))
            continue;
        else if (depth && combine(op->atom, &values[depth - 1], values[depth]))
            depth--;
        else if (op->atom != DW_OP_stack_value)
            return false;
    }
    if (!is_value)
        return stack_copy_read(inputs->stack, values[depth], result);
    *result = values[depth];
    return true;
}

enum unwind_step unwind_rules_step(struct unwind_rules *rules, uint64_t address, const struct stack_copy *stack,
                                   struct lapse_os_registers *registers)
{
    const struct unwind_rule *rule = rule_for(rules, address);
    if (rule->step != STEP_TO_CALLER && rule->step != STEP_TO_INTERRUPTED)
        return rule->step;
    struct lapse_os_registers caller = *registers;
    struct rule_inputs inputs = { registers, stack, 0 };
    for (const struct rule_operation *first = rule->operations, *end = first + rule->count, *past; first < end;
         first = past) {
        for (past = first; past < end && past->target == first->target;)
            past++;
        if (first->target == FRAME_ADDRESS) {
            if (!evaluate(first, past, &inputs, &inputs.frame_address))
                return STEP_FAILED;
            caller.of[LAPSE_OS_STACK_POINTER] = inputs.frame_address;
            continue;
        }
        /* In an epilogue a rule still names the slot of a register that has been popped. That slot is no longer in the
         * stack, and the register has its caller's value already. */
        if (!evaluate(first, past, &inputs, &caller.of[first->target]) && first->target == rule->return_register)
            return STEP_FAILED;
    }
    caller.of[LAPSE_OS_PROGRAM_COUNTER] = caller.of[rule->return_register];
    *registers = caller;
    return rule->step;
}
