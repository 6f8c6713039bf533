#include "tool/cli/record/crash.h"

#include <glib.h>
#include <glob.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/stat.h>

/* The kernel's PF_DUMPCORE: this thread took a signal that dumps core, even if to nowhere. */
enum { DUMPED_CORE_FLAG = 0x200 };

static char *read_text(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool has_dumped_core(pid_t process, pid_t thread)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/stat", process, thread);
    g_autofree char *text = read_text(path);
    /* The flags are the seventh field after the name, which is in brackets and may hold anything. */
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')') ?: "", " ", 9);
    return g_strv_length(fields) == 9 && g_ascii_strtoull(fields[7], NULL, 10) & DUMPED_CORE_FLAG;
}

pid_t crash_thread_in_proc(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", process);
    g_autofree char *status = read_text(path);
    if (!strstr(status, "\nCoreDumping:\t1"))
        return !strstr(status, "\nCoreDumping:") && has_dumped_core(process, process) ? process : 0;
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        pid_t thread = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (has_dumped_core(process, thread))
            return thread;
    }
    return 0;
}

/* The kernel's pattern for the names of cores, as a glob. It may add the process's id at the end. */
static char *core_glob(pid_t process)
{
    g_autofree char *pattern = g_strchomp(read_text("/proc/sys/kernel/core_pattern"));
    GString *glob = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || !at[1])
            g_string_append_c(glob, strchr("[\\", *at) ? '?' : *at);
        else if (*++at == 'p')
            g_string_append_printf(glob, "%d", process);
        else
            g_string_append_c(glob, '*');
    }
    return g_string_free(g_string_append_c(glob, '*'), false);
}

/* Reads the next note of a core, if it is of that type and size. */
static bool read_note(FILE *core, uint32_t type, void *content, size_t bytes)
{
    struct {
        ElfW(Nhdr) header;
        char name[8]; /* "CORE", padded */
    } note;
    return fread(&note, sizeof note, 1, core) && note.header.n_type == type && note.header.n_descsz == bytes &&
           fread(content, bytes, 1, core);
}

/* A core's first segment is its notes. They open with the thread that took the signal, and then the process. */
static pid_t read_core(const char *path, pid_t process)
{
    FILE *core = fopen(path, "rbe");
    if (!core)
        return 0;
    ElfW(Ehdr) header;
    ElfW(Phdr) notes;
    struct elf_prstatus thread;
    struct elf_prpsinfo whole;
    bool is_its_core = fread(&header, sizeof header, 1, core) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                       header.e_type == ET_CORE && fseeko(core, (off_t)header.e_phoff, SEEK_SET) == 0 &&
                       fread(&notes, sizeof notes, 1, core) && notes.p_type == PT_NOTE &&
                       fseeko(core, (off_t)notes.p_offset, SEEK_SET) == 0 &&
                       read_note(core, NT_PRSTATUS, &thread, sizeof thread) &&
                       read_note(core, NT_PRPSINFO, &whole, sizeof whole) && whole.pr_pid == process;
    fclose(core);
    return is_its_core ? thread.pr_pid : 0;
}

pid_t crash_thread_in_core(pid_t process, time_t start)
{
    g_autofree char *pattern = core_glob(process);
    glob_t found = { 0 };
    pid_t thread = 0;
    struct stat file;
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !thread; i++)
        if (stat(found.gl_pathv[i], &file) == 0 && S_ISREG(file.st_mode) && file.st_mtime >= start)
            thread = read_core(found.gl_pathv[i], process);
    globfree(&found);
    return thread;
}
