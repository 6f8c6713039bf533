/* The lines are those of output/live.h, so every name is escaped before ncurses sees it. */
#define NCURSES_WIDECHAR 1
#include "tool/cli/top/screen.h"

#include "tool/cli/snapshots.h"
#include "tool/output/text.h"
#include "tool/read/memory.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { ESCAPE = 27, ESCAPE_DELAY_MS = 25, DELETE = 127 };

struct top_screen {
    struct top_session *session;
    struct live_frame *frame; /* the one shown, or NULL */
    struct live_frame *held;  /* the latest, while the screen is paused; or NULL */
    bool is_paused;
    bool is_typing; /* the search */
    GString *search;
    GString *notice; /* in place of the list of keys, until the next key */
};

static volatile sig_atomic_t is_quitting;

static void quit(G_GNUC_UNUSED int number)
{
    is_quitting = true;
}

/* Cuts it at the screen's edge, where ncurses would wrap it. */
static void draw_line(int row, const char *text, attr_t attributes)
{
    g_autoptr(GString) line = g_string_new(NULL);
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        char character[8] = "";
        g_utf8_strncpy(character, at, 1);
        if ((width += display_width(character)) > (size_t)COLS)
            break;
        g_string_append(line, character);
    }
    mvaddstr(row, 0, line->str);
    mvchgat(row, 0, -1, attributes, 0, NULL);
}

/* Takes over what a memory stream has written. Returns the next row. */
static int draw_lines(int row, char *text, attr_t first_attributes, attr_t attributes)
{
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    free(text);
    for (char **line = lines; *line && row < LINES - 1; line++)
        draw_line(row++, *line, line == lines ? first_attributes : attributes);
    return row;
}

static void append_choice(GString *out, const char *choices, unsigned index)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    g_string_append(out, names[index]);
}

static void draw_choices(const struct top_screen *screen, int row, size_t row_count)
{
    const struct live_choices *choices = &screen->session->choices;
    g_autoptr(GString) text = g_string_new(screen->is_paused ? "PAUSED   View: " : "View: ");
    append_choice(text, LIVE_VIEW_NAMES, choices->view);
    if (choices->view != LIVE_OPEN)
        append_choice(g_string_append(text, "   Sort: "), LIVE_SORT_NAMES, choices->sort);
    if (screen->search->len)
        append_for_terminal(g_string_append(text, "   Filter: "), screen->search->str);
    if (row_count > choices->most_rows)
        g_string_append_printf(text, "   Rows %zu to %zu of %zu", choices->first_row + 1,
                               choices->first_row + choices->most_rows, row_count);
    draw_line(row, text->str, screen->is_paused ? A_BOLD : A_NORMAL);
}

static void draw_frame(struct top_screen *screen)
{
    struct live_choices *choices = &screen->session->choices;
    char *text;
    size_t bytes;
    FILE *out = memory_require(open_memstream(&text, &bytes));
    live_write_status(out, screen->frame, screen->session->path);
    fclose(out);
    int row = draw_lines(0, text, A_BOLD, A_BOLD);

    /* The choices, the titles and the keys take a row each. */
    choices->most_rows = (size_t)MAX(LINES - row - 3, 1);
    choices->style = (struct table_style){ .format = TABLE_TEXT, .width = (unsigned)COLS };
    choices->search = screen->search->str;
    out = memory_require(open_memstream(&text, &bytes));
    size_t row_count = live_write_table(out, screen->frame, choices);
    fclose(out);
    choices->first_row = MIN(choices->first_row, row_count - MIN(choices->most_rows, row_count));
    draw_lines(row + 1, text, row_count ? A_REVERSE : A_NORMAL, A_NORMAL);
    if (row < LINES - 1)
        draw_choices(screen, row, row_count);
}

static void draw(struct top_screen *screen)
{
    erase();
    if (screen->frame)
        draw_frame(screen);
    else
        draw_line(0, "Waiting for the first refresh", A_BOLD);
    g_autoptr(GString) footer = g_string_new(screen->is_typing ? "Filter (Enter keeps it, Esc clears it): " : "");
    append_for_terminal(footer, screen->is_typing ? screen->search->str
                                : screen->notice->len
                                    ? screen->notice->str
                                    : "s sort  / filter  p pause  t tree  o open now  w save a snapshot  q quit");
    draw_line(LINES - 1, footer->str, A_REVERSE);
    refresh();
}

static void show(struct top_screen *screen, struct live_frame *frame)
{
    struct live_frame **place = screen->is_paused && screen->frame ? &screen->held : &screen->frame;
    g_clear_pointer(place, live_frame_free);
    *place = frame;
}

static void save(struct top_screen *screen)
{
    if (!screen->session->had_writers) {
        g_string_assign(screen->notice, "The recording has ended, so its trace has all that a snapshot would.");
        return;
    }
    g_string_assign(screen->notice, "Saving a snapshot");
    draw(screen);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = snapshot_save(screen->session->path, NULL, &error);
    if (path)
        g_string_printf(screen->notice, "Wrote %s", path);
    else
        append_message(g_string_truncate(screen->notice, 0), error->message, " ");
}

static void type(struct top_screen *screen, wint_t key, bool is_special)
{
    GString *search = screen->search;
    if (is_special ? key == KEY_BACKSPACE : key == '\b' || key == DELETE)
        g_string_truncate(search, search->len ? (gsize)(g_utf8_prev_char(search->str + search->len) - search->str) : 0);
    else if (is_special ? key == KEY_ENTER : key == '\n' || key == ESCAPE)
        screen->is_typing = false;
    else if (!is_special && g_unichar_isprint(key))
        g_string_append_unichar(search, key);
}

static void scroll_by(struct live_choices *choices, wint_t key)
{
    size_t rows = key == KEY_UP || key == KEY_DOWN ? 1 : choices->most_rows;
    if (key == KEY_DOWN || key == KEY_NPAGE)
        choices->first_row += rows;
    else if (key == KEY_UP || key == KEY_PPAGE)
        choices->first_row -= MIN(rows, choices->first_row);
    else if (key == KEY_HOME || key == KEY_END)
        choices->first_row = key == KEY_HOME ? 0 : INT32_MAX;
}

static void obey(struct top_screen *screen, wint_t key)
{
    struct live_choices *choices = &screen->session->choices;
    enum live_view view = key == 't' ? LIVE_TREE : LIVE_OPEN;
    switch (key) {
    case 's':
    case 'S':
        choices->sort = (choices->sort + (key == 's' ? 1 : LIVE_BY_NAME)) % (LIVE_BY_NAME + 1);
        choices->first_row = 0;
        break;
    case 't':
    case 'o':
        choices->view = choices->view == view ? LIVE_NAMES : view;
        choices->first_row = 0;
        break;
    case '/':
        screen->is_typing = true;
        g_string_truncate(screen->search, 0);
        break;
    case 'p':
    case ' ':
        screen->is_paused = !screen->is_paused;
        if (screen->held)
            show(screen, g_steal_pointer(&screen->held));
        break;
    case 'w':
        save(screen);
        break;
    case 'q':
        is_quitting = true;
        break;
    default:
        break;
    }
}

/* Returns whether there were any. A resize counts as one. */
static bool take_keys(struct top_screen *screen)
{
    bool has_keys = false;
    wint_t key;
    for (int kind; (kind = get_wch(&key)) != ERR; has_keys = true) {
        bool is_special = kind == KEY_CODE_YES;
        g_string_truncate(screen->notice, 0);
        if (!is_special && key == ESCAPE)
            g_string_truncate(screen->search, 0);
        if (screen->is_typing)
            type(screen, key, is_special);
        else if (is_special)
            scroll_by(&screen->session->choices, key);
        else
            obey(screen, key);
    }
    return has_keys;
}

static void run(struct top_screen *screen)
{
    struct top_session *session = screen->session;
    draw(screen);
    while (!is_quitting && session->refreshes_left) {
        struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
        if (poll(&keyboard, 1, (int)((top_session_wait_ns(session) + 999999) / 1000000)) > 0 &&
            keyboard.revents & (POLLHUP | POLLERR | POLLNVAL))
            return;
        bool has_keys = take_keys(screen);
        struct live_frame *frame = top_session_step(session);
        if (frame)
            show(screen, frame);
        if (has_keys || frame)
            draw(screen);
    }
}

bool top_screen_run(struct top_session *session)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !g_strcmp0(g_getenv("TERM"), "dumb"))
        return false;
    /* Lapse writes UTF-8 whatever the locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return false;
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){ .sa_handler = quit }, NULL);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    g_autoptr(GString) search = g_string_new(NULL);
    g_autoptr(GString) notice = g_string_new(NULL);
    struct top_screen screen = { .session = session, .search = search, .notice = notice };
    run(&screen);
    g_clear_pointer(&screen.frame, live_frame_free);
    g_clear_pointer(&screen.held, live_frame_free);
    endwin();
    delscreen(terminal);
    return true;
}
