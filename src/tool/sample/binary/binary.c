#include "tool/sample/binary/binary.h"

#include "tool/sample/binary/sources.h"
#include "tool/sample/binary/symbols.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

struct named_address {
    uint64_t address;
    size_t count;
    struct stack_frame frames[];
};

struct binary {
    GStringChunk *texts;
    const char *path;
    int descriptor;
    struct timespec modified; /* when it was opened */
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it is no ELF file */
    GHashTable *names;   /* of struct named_address */

    /* Read when they are first needed. */
    GArray *symbols;
    struct source_index *sources;
    Dwarf_Addr source_bias;
};

int open_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

/* The file is read and not mapped, so that one that is cut short meanwhile gives an error and no SIGBUS. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base, char **path, Elf **elf)
{
    (void)module, (void)name, (void)base, (void)path;
    const struct binary *binary = *context;
    *elf = elf_begin(binary->descriptor, ELF_C_READ, NULL);
    return -1;
}

static GElf_Word checksum_of(int descriptor)
{
    Bytef piece[16 << 10];
    uLong checksum = 0;
    off_t offset = 0;
    for (ssize_t bytes; (bytes = pread(descriptor, piece, sizeof piece, offset)) > 0; offset += bytes)
        checksum = crc32(checksum, piece, (uInt)bytes);
    return (GElf_Word)checksum;
}

static bool is_debug_file_of(const struct binary *binary, int descriptor, GElf_Word checksum)
{
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    const void *id;
    ssize_t id_bytes = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    bool matches =
        id_bytes > 0 ? binary_has_build_id(binary, id, (size_t)id_bytes) : checksum_of(descriptor) == checksum;
    elf_end(elf);
    return matches;
}

/* Looks where gdb does. libdwfl's standard search would also ask the servers in DEBUGINFOD_URLS. */
static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base, const char *path,
                           const char *link, GElf_Word checksum, char **found_path)
{
    const struct binary *binary = *context;
    int descriptor = dwfl_build_id_find_debuginfo(module, context, name, base, path, link, checksum, found_path);
    g_autofree char *folder = g_path_get_dirname(binary->path);
    const char *const places[][2] = { { folder, "" }, { folder, ".debug" }, { DEBUG_FOLDER, folder } };
    for (size_t i = 0; link && descriptor < 0 && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *candidate = g_build_filename(places[i][0], places[i][1], link, NULL);
        descriptor = g_str_equal(candidate, binary->path) ? -1 : open_regular_file(candidate);
        if (descriptor >= 0 && !is_debug_file_of(binary, descriptor, checksum)) {
            close(descriptor);
            descriptor = -1;
        }
    }
    return descriptor;
}

/* Places the module where the linker did, so that libdwfl's addresses are the linker's. */
static void report_module(struct binary *binary)
{
    static const Dwfl_Callbacks callbacks = { .find_elf = find_elf, .find_debuginfo = find_debug_file };
    binary->session = dwfl_begin(&callbacks);
    Elf *elf = binary->session ? elf_begin(binary->descriptor, ELF_C_READ, NULL) : NULL;
    GElf_Ehdr header;
    GElf_Phdr segment;
    bool is_loadable = elf && gelf_getehdr(elf, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    for (int i = 0; is_loadable && !binary->module && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            binary->module =
                dwfl_report_module(binary->session, binary->path, segment.p_vaddr & -segment.p_align, UINT64_MAX);
    elf_end(elf);
    void **context;
    if (binary->module && dwfl_module_info(binary->module, &context, NULL, NULL, NULL, NULL, NULL, NULL))
        *context = binary;
}

struct binary *binary_adopt(int descriptor, const char *path)
{
    struct binary *binary = g_new(struct binary, 1);
    *binary = (struct binary){ .texts = g_string_chunk_new(4096),
                               .descriptor = descriptor,
                               .names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL) };
    binary->path = g_string_chunk_insert(binary->texts, path);
    struct stat status;
    if (fstat(descriptor, &status) == 0) {
        binary->modified = status.st_mtim;
        report_module(binary);
    }
    return binary;
}

void binary_close(struct binary *binary)
{
    g_clear_pointer(&binary->sources, source_index_free);
    g_clear_pointer(&binary->symbols, g_array_unref);
    dwfl_end(binary->session);
    if (binary->descriptor >= 0)
        close(binary->descriptor);
    g_hash_table_unref(binary->names);
    g_string_chunk_free(binary->texts);
    g_free(binary);
}

bool binary_has_build_id(const struct binary *binary, const uint8_t *id, size_t bytes)
{
    GElf_Addr unused;
    const unsigned char *own;
    return bytes && binary->module && dwfl_module_getelf(binary->module, &unused) &&
           dwfl_module_build_id(binary->module, &own, &unused) == (int)bytes && memcmp(own, id, bytes) == 0;
}

/* A file that has been written over since it was opened would give wrong names. */
static Dwfl_Module *module_to_read(struct binary *binary)
{
    struct stat status;
    bool is_same = fstat(binary->descriptor, &status) == 0 && status.st_mtim.tv_sec == binary->modified.tv_sec &&
                   status.st_mtim.tv_nsec == binary->modified.tv_nsec;
    return is_same ? binary->module : NULL;
}

static GArray *symbols_of(struct binary *binary)
{
    if (!binary->symbols)
        binary->symbols = symbols_read(module_to_read(binary));
    return binary->symbols;
}

static struct source_index *sources_of(struct binary *binary)
{
    if (!binary->sources)
        binary->sources =
            source_index_new(dwfl_module_getdwarf(module_to_read(binary), &binary->source_bias), binary->texts);
    return binary->sources;
}

/* A symbol's name is fuller than the DWARF's, which lacks the namespace of a function that is local to its file. A
 * function with neither goes by the address of its start, so that its samples stay together. */
static char *name_of_function(struct binary *binary, uint64_t address, const char *source_name)
{
    const struct function_symbol *symbol = extents_find(symbols_of(binary), address);
    if (symbol && symbol->name)
        return symbol_display_name(symbol->name);
    if (source_name)
        return g_strdup(source_name);
    g_autofree char *module = g_path_get_basename(binary->path);
    return g_strdup_printf("%s+0x%" PRIx64, module, symbol ? symbol->extent.start : address);
}

static struct named_address *name_address(struct binary *binary, uint64_t address)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct stack_frame));
    struct source_index *sources = sources_of(binary);
    source_index_describe(sources, address - binary->source_bias, frames);
    struct named_address *named = g_malloc(sizeof *named + frames->len * sizeof *named->frames);
    *named = (struct named_address){ .address = address, .count = frames->len };
    for (guint i = 0; i < frames->len; i++) {
        struct stack_frame *frame = &named->frames[i];
        *frame = g_array_index(frames, struct stack_frame, i);
        frame->module = binary->path;
        if (!frame->is_inlined || !frame->function) {
            g_autofree char *name = name_of_function(binary, address, frame->function);
            frame->function = g_string_chunk_insert_const(binary->texts, name);
        }
    }
    return named;
}

struct stack_frame *binary_name(struct binary *binary, uint64_t address, size_t *count)
{
    struct named_address *named = g_hash_table_lookup(binary->names, &address);
    if (!named) {
        named = name_address(binary, address);
        g_hash_table_add(binary->names, named);
    }
    *count = named->count;
    return named->frames;
}

void binary_visit_functions(struct binary *binary, void (*visit)(void *context, uint64_t address, uint64_t bytes),
                            void *context)
{
    GArray *symbols = symbols_of(binary);
    for (guint i = 0; i < symbols->len; i++) {
        const struct function_symbol *symbol = &g_array_index(symbols, struct function_symbol, i);
        if (symbol->name)
            visit(context, symbol->extent.start, symbol->extent.end - symbol->extent.start);
    }
}
