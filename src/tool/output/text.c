/* Escapes users' text, and formats numbers without the locale. */
#include "tool/output/text.h"

#include "tool/read/failure.h"

#include <math.h>
#include <string.h>

#define INVALID_BYTE ((gunichar)-1)
#define REPLACEMENT_CHARACTER 0xFFFD

/* Steps over a character, or over one byte that starts none. */
static gunichar next_character(const char **text)
{
    gunichar character = g_utf8_get_char_validated(*text, -1);
    bool is_valid = character <= 0x10FFFF;
    *text = is_valid ? g_utf8_next_char(*text) : *text + 1;
    return is_valid ? character : INVALID_BYTE;
}

/* Controls, line separators, and the marks that reorder the text around them. */
static bool steers_terminal(gunichar character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) || character == 0x61C || character == 0x200E ||
           character == 0x200F || (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Steps over printable ASCII other than the two special characters, and appends it. Returns whether there is more. */
static bool append_ordinary(GString *out, const char **text, char special, char other_special)
{
    const char *end = *text;
    while (g_ascii_isprint(*end) && *end != special && *end != other_special)
        end++;
    g_string_append_len(out, *text, end - *text);
    *text = end;
    return *end;
}

static bool append_short_escape(GString *out, gunichar character)
{
    const char *escape = character == '\n' ? "\\n" : character == '\r' ? "\\r" : character == '\t' ? "\\t" : NULL;
    if (escape)
        g_string_append(out, escape);
    return escape;
}

/* `byte` is the character's first. */
static void append_visible(GString *out, gunichar character, unsigned char byte)
{
    if (character != INVALID_BYTE && !steers_terminal(character))
        g_string_append_unichar(out, character);
    else if (character != INVALID_BYTE && character >= 0x80)
        g_string_append_printf(out, "\\u%04x", character);
    else if (!append_short_escape(out, character))
        g_string_append_printf(out, "\\x%02x", byte);
}

void append_for_terminal(GString *out, const char *text)
{
    while (append_ordinary(out, &text, 0, 0)) {
        unsigned char byte = (unsigned char)*text;
        append_visible(out, next_character(&text), byte);
    }
}

void append_message(GString *out, const char *message, const char *line_break)
{
    g_autoptr(GString) marked = g_string_new(message);
    g_string_replace(marked, ".\n", "." MESSAGE_BREAK, 0);
    g_auto(GStrv) lines = g_strsplit(marked->str, MESSAGE_BREAK, 0);
    for (char **line = lines; *line; line++)
        append_for_terminal(g_string_append(out, line == lines ? "" : line_break), *line);
}

void append_markdown(GString *out, const char *text)
{
    g_autoptr(GString) visible = g_string_new(NULL);
    append_for_terminal(visible, text);
    for (const char *at = visible->str; *at; at++) {
        if (strchr("\\`*_[]<>|&~#$@", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

static size_t character_width(const char *text)
{
    if (!(*text & 0x80))
        return 1;
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
}

size_t display_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

void append_shortened(GString *out, const char *text, size_t width)
{
    size_t rest = display_width(text);
    if (rest <= width) {
        g_string_append(out, text);
        return;
    }
    const char *at = text;
    size_t used = 0;
    for (; used + character_width(at) <= width / 2; at = g_utf8_next_char(at))
        used += character_width(at);
    g_string_append_len(out, text, at - text);
    g_string_append(out, "…");
    for (rest -= used; *at && (used + 1 + rest > width || !character_width(at)); at = g_utf8_next_char(at))
        rest -= character_width(at);
    g_string_append(out, at);
}

void append_for_json(GString *out, const char *text)
{
    while (append_ordinary(out, &text, '"', '\\')) {
        gunichar character = next_character(&text);
        if (character == '"' || character == '\\')
            g_string_append_c(out, '\\');
        if (!steers_terminal(character))
            g_string_append_unichar(out, character == INVALID_BYTE ? REPLACEMENT_CHARACTER : character);
        else if (!append_short_escape(out, character))
            g_string_append_printf(out, "\\u%04x", character);
    }
}

/* A spreadsheet may trim a cell first, and some take the full-width signs for the ASCII ones. */
static bool may_be_formula(const char *text)
{
    if (*text == '\t' || *text == '\r')
        return true;
    while (*text) {
        gunichar character = next_character(&text);
        if (character == INVALID_BYTE || !(g_unichar_isspace(character) || g_unichar_iszerowidth(character)))
            return character != INVALID_BYTE && g_utf8_strchr("=+-@＝＋－＠", -1, character);
    }
    return false;
}

void append_csv_cell(GString *out, const char *text)
{
    bool is_formula = may_be_formula(text);
    /* Some spreadsheets split at a semicolon or a tab, where a formula could start. */
    bool needs_quotes = strpbrk(text, "\",;\t\r\n") || *text == ' ';
    if (needs_quotes)
        g_string_append_c(out, '"');
    if (is_formula)
        g_string_append_c(out, '\'');
    while (append_ordinary(out, &text, '"', 0)) {
        gunichar character = next_character(&text);
        if (character == '"')
            g_string_append_c(out, '"');
        if (character == '\t' || character == '\n' || character == '\r')
            g_string_append_c(out, (char)character);
        else
            append_visible(out, character == INVALID_BYTE ? REPLACEMENT_CHARACTER : character,
                           (unsigned char)character);
    }
    if (needs_quotes)
        g_string_append_c(out, '"');
}

void append_shell_word(GString *out, const char *word)
{
    g_autoptr(GString) visible = g_string_new(NULL);
    append_for_terminal(visible, word);
    if (*word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:@,")]) {
        g_string_append(out, word);
    } else if (g_str_equal(visible->str, word)) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append(out, quoted);
    } else { /* Only these quotes can spell what a terminal must not be sent. */
        g_string_append(out, "$'");
        for (; append_ordinary(out, &word, '\'', '\\'); word++)
            g_string_append_printf(out, "\\%03o", (unsigned char)*word);
        g_string_append_c(out, '\'');
    }
}

char *path_as_operand(const char *path)
{
    g_autofree char *operand = g_strconcat(path[0] == '-' && path[1] ? "./" : "", path, NULL);
    GString *out = g_string_new(NULL);
    append_shell_word(out, operand);
    return g_string_free(out, false);
}

void append_unsigned(GString *out, uint64_t number)
{
    char digits[20];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(out, first, digits + sizeof digits - first);
}

void append_integer(GString *out, int64_t number)
{
    if (number < 0)
        g_string_append_c(out, '-');
    append_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void append_formatted(GString *out, const char *format, double number)
{
    char digits[400];
    g_string_append(out, g_ascii_formatd(digits, sizeof digits, format, number));
}

/* Tries each format in turn, until one reads back the same. */
static void append_shortest(GString *out, double number, bool is_float)
{
    static const char *const formats[2][5] = { { "%.15g", "%.16g", "%.17g" }, { "%.6g", "%.7g", "%.8g", "%.9g" } };
    if (!isfinite(number)) {
        g_string_append(out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    if (fabs(number) < (is_float ? 1e7 : 1e15) && number == trunc(number) && (number || !signbit(number))) {
        append_integer(out, (int64_t)number);
        return;
    }
    size_t start = out->len;
    for (const char *const *format = formats[is_float]; *format; format++) {
        append_formatted(g_string_truncate(out, start), *format, number);
        double read = g_ascii_strtod(out->str + start, NULL);
        if (is_float ? (float)read == (float)number : read == number)
            return;
    }
}

void append_real(GString *out, double number)
{
    append_shortest(out, number, false);
}

void append_duration(GString *out, double duration_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { " ns", 1 }, { " µs", 1e3 }, { " ms", 1e6 }, { " s", 1e9 }, { " min", 60e9 }, { " h", 3600e9 } };
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && fabs(duration_ns) >= 999.5 * units[unit].ns)
        unit++;
    double number = duration_ns / units[unit].ns;
    bool is_whole = fabs(number) >= 99.95 || (!unit && number == trunc(number));
    append_formatted(out, is_whole ? "%.0f" : fabs(number) >= 9.995 ? "%.1f" : "%.2f", number);
    g_string_append(out, units[unit].name);
}

/* A zero byte becomes U+FFFD, as it does in a name. */
static void append_string_value(GString *out, const struct lapse_value *value)
{
    g_string_append(out, value->as.string);
    const char *end = value->as.string + value->string_bytes;
    for (const char *zero = strchr(value->as.string, 0); zero < end; zero = strchr(zero + 1, 0))
        g_string_append(g_string_append_unichar(out, REPLACEMENT_CHARACTER), zero + 1);
}

void append_value(GString *out, const struct lapse_value *value)
{
    switch (value->type) {
    case LAPSE_TYPE_I64:
    case LAPSE_TYPE_I32:
        append_integer(out, value->as.i64);
        break;
    case LAPSE_TYPE_U64:
    case LAPSE_TYPE_U32:
        append_unsigned(out, value->as.u64);
        break;
    case LAPSE_TYPE_F64:
    case LAPSE_TYPE_F32:
        append_shortest(out, value->as.f64, value->type == LAPSE_TYPE_F32);
        break;
    case LAPSE_TYPE_BOOL:
        g_string_append(out, value->as.u64 ? "true" : "false");
        break;
    case LAPSE_TYPE_STRING:
        append_string_value(out, value);
        break;
    default:
        g_string_append(out, "null");
    }
}
