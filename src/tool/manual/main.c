/* Writes FOLDER/man1/, FOLDER/lapse for bash and FOLDER/_lapse for zsh. */
#include "tool/manual/manual.h"

/* Takes `text`. */
static bool save(const char *folder, const char *name, GString *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *content = g_string_free(text, false);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(parent, 0777);
    if (!g_file_set_contents(path, content, -1, &error))
        complain("%s", error->message);
    return !error;
}

static GString *text_of(void (*append)(GString *out))
{
    GString *text = g_string_new(NULL);
    append(text);
    return text;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return complain("give the folder to write the manual in");
    const char *folder = arguments[1];
    for (size_t i = 0; i < command_count; i++) {
        g_autofree char *name = g_strdup_printf("man1/lapse-%s.1", commands[i]->name);
        GString *page = g_string_new(NULL);
        append_command_page(page, commands[i]);
        if (!save(folder, name, page))
            return EXIT_UNUSABLE;
    }
    bool is_saved = save(folder, "lapse", text_of(append_bash_completion)) &&
                    save(folder, "_lapse", text_of(append_zsh_completion)) &&
                    save(folder, "man1/lapse.1", text_of(append_program_page));
    return is_saved ? EXIT_OK : EXIT_UNUSABLE;
}
