/* Reads a loaded object's dynamic symbols, and finds the slots through which its code reaches them. */
#ifndef LAPSE_OS_ELF_H
#define LAPSE_OS_ELF_H

#include "runtime/os/loader.h"

#include <stddef.h>

struct lapse_elf {
    uintptr_t base;
    const ElfW(Sym) * symbols;
    size_t symbol_count;
    const char *strings;
    struct {
        const ElfW(Rela) * entries;
        size_t count;
    } relocations[2]; /* the general ones, and those of the procedure linkage table */
};

struct lapse_elf lapse_elf_read(const struct dl_phdr_info *object);

static inline const char *lapse_elf_name(const struct lapse_elf *elf, size_t symbol)
{
    return elf->strings + elf->symbols[symbol].st_name;
}

/* Where the object has that symbol, or NULL if it only refers to it. */
static inline void *lapse_elf_definition(const struct lapse_elf *elf, size_t symbol)
{
    return elf->symbols[symbol].st_shndx == SHN_UNDEF ? NULL : (void *)(elf->base + elf->symbols[symbol].st_value);
}

/* A word that the loader fills with a symbol's address: at once, or for a function perhaps at the first call. */
struct lapse_elf_slot {
    size_t next; /* start with 0 */
    const char *name;
    void **address;
};

/* Moves to the next slot, and returns false if there is none. */
bool lapse_elf_next_slot(const struct lapse_elf *elf, struct lapse_elf_slot *slot);

#endif
