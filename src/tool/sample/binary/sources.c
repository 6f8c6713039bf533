/* libdw's own look-ups by address are not used. dwarf_addrdie() needs .debug_aranges, which clang leaves out, and
 * dwarf_getscopes() walks a whole unit for each address. Here a unit is walked once, when it is first needed. */
#include "tool/sample/binary/sources.h"

#include "tool/sample/binary/extents.h"
#include "tool/sample/binary/symbols.h"

#include <dwarf.h>

enum { DEEPEST_NESTING = 256 };

/* A stretch of code, and the unit or function that it belongs to. */
struct code_range {
    struct extent extent;
    Dwarf_Die die;
};

struct source_index {
    GStringChunk *texts;
    GArray *units;         /* of struct code_range */
    GHashTable *functions; /* a unit's Dwarf_CU to such a table of its functions */
};

static GArray *new_table(void)
{
    return g_array_new(false, false, sizeof(struct code_range));
}

/* The linker moves a function that it discards to address 0. */
static void add_ranges(GArray *table, Dwarf_Die *die)
{
    struct code_range range = { .die = *die };
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.extent.start, &range.extent.end)) > 0;)
        if (range.extent.start && range.extent.start < range.extent.end)
            g_array_append_val(table, range);
}

struct source_index *source_index_new(Dwarf *dwarf, GStringChunk *texts)
{
    struct source_index *index = g_new(struct source_index, 1);
    *index = (struct source_index){ texts, new_table(),
                                    g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref) };
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_ranges(index->units, &die);
    g_array_sort(index->units, extent_compare);
    return index;
}

void source_index_free(struct source_index *index)
{
    g_array_unref(index->units);
    g_hash_table_unref(index->functions);
    g_free(index);
}

static void add_functions_within(GArray *table, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && depth < DEEPEST_NESTING; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(table, &die);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
            add_functions_within(table, &die, depth + 1);
    }
}

static GArray *functions_of(struct source_index *index, Dwarf_Die *unit)
{
    GArray *table = g_hash_table_lookup(index->functions, unit->cu);
    if (table)
        return table;
    table = new_table();
    /* With -gsplit-dwarf the functions are in a .dwo file. */
    Dwarf_Die split = { 0 };
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    add_functions_within(table, split.addr ? &split : unit, 0);
    g_array_sort(table, extent_compare);
    g_hash_table_insert(index->functions, unit->cu, table);
    return table;
}

/* Replaces `scope` with the inlined call directly within it that holds the address, if there is one. */
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address, int depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end && depth < DEEPEST_NESTING; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        Dwarf_Die inner = die;
        if ((tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) ||
            (tag == DW_TAG_lexical_block && enter_inlined_call(&inner, address, depth + 1))) {
            *scope = inner;
            return true;
        }
    }
    return false;
}

static const char *keep_path(struct source_index *index, Dwarf_Die *unit, const char *path)
{
    if (!path)
        return NULL;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *whole = folder && *folder == '/' ? g_canonicalize_filename(path, folder) : NULL;
    return g_string_chunk_insert_const(index->texts, whole ? whole : path);
}

/* dwarf_decl_file() takes file 0 for no file, but since DWARF 5 it is the unit's own. */
static const char *file_in(struct source_index *index, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) || (!number && version < 5) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return keep_path(index, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static uint32_t line_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) == 0 ? (uint32_t)line : 0;
}

static struct stack_frame frame_of(struct source_index *index, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *mangled = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    /* In C a linkage name is some internal alias, such as glibc's __GI_memcpy. */
    bool is_mangled = mangled && (g_str_has_prefix(mangled, "_Z") || g_str_has_prefix(mangled, "_R"));
    const char *plain = dwarf_diename(function);
    g_autofree char *name = is_mangled ? symbol_display_name(mangled) : g_strdup(plain);
    return (struct stack_frame){ .function = name ? g_string_chunk_insert_const(index->texts, name) : NULL,
                                 .function_file = file_in(index, function, DW_AT_decl_file),
                                 .function_line = line_in(function, DW_AT_decl_line) };
}

void source_index_describe(struct source_index *index, uint64_t address, GArray *frames)
{
    struct code_range *unit = extents_find(index->units, address);
    struct code_range *function = unit ? extents_find(functions_of(index, &unit->die), address) : NULL;
    struct stack_frame frame = { 0 };
    guint first = frames->len;
    if (function) {
        Dwarf_Die scope = function->die;
        frame = frame_of(index, &scope);
        while (frames->len - first < DEEPEST_NESTING && enter_inlined_call(&scope, address, 0)) {
            frame.file = file_in(index, &scope, DW_AT_call_file);
            frame.line = line_in(&scope, DW_AT_call_line);
            g_array_insert_val(frames, first, frame);
            frame = frame_of(index, &scope);
            frame.is_inlined = true;
        }
    }
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame.file = keep_path(index, &unit->die, dwarf_linesrc(line, NULL, NULL));
        frame.line = (uint32_t)number;
    }
    g_array_insert_val(frames, first, frame);
}
