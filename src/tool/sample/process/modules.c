#include "tool/sample/process/modules.h"

#include "tool/output/export/packer.h"

#include <gelf.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO "[vdso]"
#define DELETED " (deleted)"

enum { SPARE_MODULES = 64 };

struct modules {
    struct namer *namer;
    GHashTable *by_identity; /* text that differs for each version of a file */
    guint kept;              /* how many were in use at the last count */
};

void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

struct modules *modules_new(struct namer *namer)
{
    elf_version(EV_CURRENT);
    struct modules *modules = g_new(struct modules, 1);
    *modules = (struct modules){ namer, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), 0 };
    return modules;
}

static gboolean close_if_unused(void *identity, void *item, void *namer)
{
    (void)identity;
    struct code_module *module = item;
    if (module->is_in_use) {
        module->is_in_use = false;
        return false;
    }
    g_clear_pointer(&module->rules, unwind_rules_free);
    elf_end(module->elf);
    namer_close_binary(namer, module->binary);
    return true;
}

bool modules_are_many(const struct modules *modules)
{
    return g_hash_table_size(modules->by_identity) > modules->kept + SPARE_MODULES;
}

void modules_close_unused(struct modules *modules)
{
    g_hash_table_foreach_remove(modules->by_identity, close_if_unused, modules->namer);
    modules->kept = g_hash_table_size(modules->by_identity);
}

void modules_free(struct modules *modules)
{
    modules_close_unused(modules);
    g_hash_table_unref(modules->by_identity);
    g_free(modules);
}

/* The kernel gives every 64-bit process the same one. Its section headers come last. */
static int copy_own_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    int descriptor = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (descriptor >= 0)
        write_whole(descriptor, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    return descriptor;
}

static int64_t modified_ns(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec);
}

/* Overlay file systems and btrfs give a mapping another device than stat() does, and may add high bits to an inode.
 * A file that has been written since it was mapped keeps its inode, and a new file may get a deleted one's. */
static bool is_the_file(const struct stat *status, const struct mapped_file *file)
{
    int64_t now_ns = g_get_real_time() * 1000;
    bool is_newer = modified_ns(status) > now_ns - file->age_ns && modified_ns(status) <= now_ns;
    return S_ISREG(status->st_mode) && (uint32_t)status->st_ino == (uint32_t)file->inode && !is_newer;
}

/* The path may be in another mount namespace, or lead elsewhere by now. The last way needs privilege. */
static char *find_file(uint32_t pid, const struct mapped_file *file, const char *path, struct stat *status)
{
    if (stat(path, status) == 0 && is_the_file(status, file))
        return g_strdup(path);
    char *ways[] = { g_strdup_printf("/proc/%u/root%s", pid, path), g_strdup_printf("/proc/%u/exe", pid),
                     g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, file->extent.start,
                                     file->extent.end) };
    char *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!found && stat(ways[i], status) == 0 && is_the_file(status, file))
            found = g_steal_pointer(&ways[i]);
        g_free(ways[i]);
    }
    return found;
}

static struct code_module *module_new(int descriptor, const char *path)
{
    struct code_module *module = g_new0(struct code_module, 1);
    module->binary = binary_adopt(descriptor, path);
    Elf *elf = descriptor >= 0 ? elf_begin(descriptor, ELF_C_READ, NULL) : NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header)) {
        elf_end(elf);
        return module;
    }
    module->elf = elf;
    module->rules = unwind_rules_new(elf);
    module->entry = header.e_entry;
    return module;
}

/* Without a segment to say otherwise, an address is an offset in the file. */
static uint64_t bias_of(const struct code_module *module, const struct mapped_file *file)
{
    uint64_t bias = file->extent.start - file->offset;
    uint64_t end_offset = file->extent.end - bias;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_offset < end_offset &&
            file->offset < segment.p_offset + segment.p_filesz)
            return bias + segment.p_offset - segment.p_vaddr;
    return bias;
}

struct code_module *modules_find(struct modules *modules, uint32_t pid, const struct mapped_file *file, uint64_t *bias)
{
    bool is_vdso = g_str_equal(file->path, VDSO) && file->extent.start > UINT32_MAX;
    if (!is_vdso && (!file->inode || *file->path != '/'))
        return NULL;
    g_autofree char *path = g_strdup(file->path);
    if (g_str_has_suffix(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = 0;
    struct stat status;
    g_autofree char *way = is_vdso ? NULL : find_file(pid, file, path, &status);
    g_autofree char *identity = way ? g_strdup_printf("%ju %jd %" PRId64 " %s", (uintmax_t)status.st_ino,
                                                      (intmax_t)status.st_size, modified_ns(&status), path)
                                    : g_strdup(path);
    struct code_module *module = g_hash_table_lookup(modules->by_identity, identity);
    if (!g_hash_table_size(modules->by_identity))
        allow_many_descriptors();
    if (!module) {
        module = module_new(is_vdso ? copy_own_vdso() : way ? open_regular_file(way) : -1, path);
        g_hash_table_insert(modules->by_identity, g_steal_pointer(&identity), module);
    }
    *bias = bias_of(module, file);
    return module;
}
