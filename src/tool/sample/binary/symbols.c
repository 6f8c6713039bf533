#include "tool/sample/binary/symbols.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

enum { UNNAMED = INT_MAX };

/* Prefers `read` to `__read`, and `free` to `cfree`. */
static int obscurity_of(const char *name, const GElf_Sym *symbol)
{
    int underscores = g_str_has_prefix(name, "_Z") ? 0 : (int)MIN(strspn(name, "_"), 3);
    int is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    return !symbol->st_size << 16 | underscores << 12 | is_local << 11 | (int)MIN(strcspn(name, "@"), 1024);
}

static void add_symbols(GArray *table, Dwfl_Module *module)
{
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF)
            continue;
        /* Assembly often gives a function no type. */
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && (type != STT_NOTYPE || !symbol.st_size))
            continue;
        struct function_symbol function = { { address, address + symbol.st_size }, name, obscurity_of(name, &symbol) };
        g_array_append_val(table, function);
    }
}

/* .eh_frame_hdr lists where each function starts, even in a stripped binary. Every linker writes it in one encoding: a
 * header of three words, the last of them the count, and then pairs of offsets from the header. */
static void add_unwind_entries(GArray *table, Elf *elf, GElf_Addr bias)
{
    static const uint8_t encoding[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4 };
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *data = segment.p_type == PT_GNU_EH_FRAME
                             ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_SWORD)
                             : NULL;
        size_t words = data ? data->d_size / sizeof(int32_t) : 0;
        if (words < 3 || memcmp(data->d_buf, encoding, sizeof encoding) != 0)
            continue;
        const int32_t *word = data->d_buf;
        for (size_t entry = 0; entry < MIN((uint32_t)word[2], (words - 3) / 2); entry++) {
            uint64_t start = bias + segment.p_vaddr + (uint64_t)word[3 + 2 * entry];
            struct function_symbol function = { { start, start }, NULL, UNNAMED };
            g_array_append_val(table, function);
        }
        return;
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    int order = extent_compare(a, b);
    return order ? order : (a->obscurity > b->obscurity) - (a->obscurity < b->obscurity);
}

/* Drops aliases and entries inside another function, and lets a function of unknown size reach to the next. */
static void remove_overlaps(GArray *table)
{
    struct function_symbol *functions = (struct function_symbol *)(void *)table->data;
    guint kept = 0;
    for (guint i = 0; i < table->len; i++) {
        struct extent *last = kept ? &functions[kept - 1].extent : NULL;
        uint64_t start = functions[i].extent.start;
        if (last && (start == last->start || start < last->end))
            continue;
        if (last && last->end == last->start)
            last->end = start;
        functions[kept++] = functions[i];
    }
    if (kept && functions[kept - 1].extent.end == functions[kept - 1].extent.start)
        functions[kept - 1].extent.end = UINT64_MAX;
    g_array_set_size(table, kept);
}

GArray *symbols_read(Dwfl_Module *module)
{
    GArray *table = g_array_new(false, false, sizeof(struct function_symbol));
    GElf_Addr bias;
    Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
    if (!elf)
        return table;
    add_symbols(table, module);
    add_unwind_entries(table, elf, bias);
    g_array_sort(table, compare_symbols);
    remove_overlaps(table);
    return table;
}

char *symbol_display_name(const char *mangled)
{
    static const char *const suffixes[] = { "@",      ".cold",      ".part.",   ".isra.",     ".constprop.",
                                            ".llvm.", ".lto_priv.", ".__uniq.", ".localalias" };
    char *name = g_strdup(mangled);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = *name ? strstr(name + 1, suffixes[i]) : NULL;
        if (suffix && !(g_str_equal(suffixes[i], ".cold") && g_ascii_isalpha(suffix[strlen(".cold")])))
            *suffix = 0;
    }
    char *demangled = cplus_demangle(name, DMGL_AUTO | DMGL_ANSI);
    if (demangled) {
        g_free(name);
        name = g_strdup(demangled);
        free(demangled);
    }
    return name;
}
