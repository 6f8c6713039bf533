#include "runtime/os/elf.h"

/* On any other processor there are no slots, and so nothing is hooked. */
static bool is_slot(const ElfW(Rela) * relocation)
{
    uint32_t type = (uint32_t)ELF64_R_TYPE(relocation->r_info);
#if defined(__x86_64__) && defined(__LP64__)
    return !relocation->r_addend && (type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT || type == R_X86_64_64);
#elif defined(__aarch64__) && defined(__LP64__)
    return !relocation->r_addend &&
           (type == R_AARCH64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_ABS64);
#else
    (void)type;
    return false;
#endif
}

/* No table gives the count. The hashed symbols come last, in chains whose last entries are odd. */
static size_t count_by_gnu_hash(const uint32_t *table)
{
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2], last = 0;
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first_hashed)
        return first_hashed;
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

static void read_entry(struct lapse_elf *elf, const ElfW(Dyn) * entry)
{
    /* glibc adds the base to the addresses here, unless the section is read-only. */
    uintptr_t value = entry->d_un.d_ptr;
    const void *address = (const void *)(value < elf->base ? elf->base + value : value);
    if (entry->d_tag == DT_SYMTAB)
        elf->symbols = address;
    else if (entry->d_tag == DT_STRTAB)
        elf->strings = address;
    else if (entry->d_tag == DT_HASH)
        elf->symbol_count = ((const Elf_Symndx *)address)[1];
    else if (entry->d_tag == DT_GNU_HASH && !elf->symbol_count)
        elf->symbol_count = count_by_gnu_hash(address);
    else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
        elf->relocations[entry->d_tag == DT_JMPREL].entries = address;
    else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
        elf->relocations[entry->d_tag == DT_PLTRELSZ].count = value / sizeof(ElfW(Rela));
}

struct lapse_elf lapse_elf_read(const struct dl_phdr_info *object)
{
    struct lapse_elf elf = { .base = object->dlpi_addr };
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (const void *)(elf.base + segment->p_vaddr); entry->d_tag; entry++)
                read_entry(&elf, entry);
    return elf.symbols && elf.strings ? elf : (struct lapse_elf){ 0 };
}

bool lapse_elf_next_slot(const struct lapse_elf *elf, struct lapse_elf_slot *slot)
{
    size_t general_count = elf->relocations[0].count;
    while (slot->next < general_count + elf->relocations[1].count) {
        size_t index = slot->next++;
        const ElfW(Rela) *relocation = index < general_count ? &elf->relocations[0].entries[index]
                                                             : &elf->relocations[1].entries[index - general_count];
        if (is_slot(relocation)) {
            slot->name = lapse_elf_name(elf, ELF64_R_SYM((uint64_t)relocation->r_info));
            slot->address = (void **)(elf->base + relocation->r_offset);
            return true;
        }
    }
    return false;
}
