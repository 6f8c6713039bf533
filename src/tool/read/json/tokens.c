/* yajl does the parsing. It cannot go on after an error, so a repair starts a new parser, feeds it the brackets of the
 * containers that were open with its callbacks muted, and feeds it the text from just after the fault. */
#include "tool/read/json/tokens.h"

#include "tool/read/import/arguments.h"
#include "tool/read/import/input.h"

#include <yajl/yajl_parse.h>

enum { CHUNK_BYTES = 128 << 10, LONGEST_BARE_WORD = sizeof "-infinity" };

struct json_scanner {
    struct import_input input;
    json_handler *handler;
    void *context;
    yajl_handle parser;
    GString *text;    /* all that follows the last token, and perhaps some that precedes it */
    size_t fed;       /* of `text`, the bytes that the parser had before the present call */
    size_t token_end; /* in `text` */
    uint64_t line;    /* where `text` starts, from 0 */
    uint64_t column;
    enum json_type last;
    bool has_tokens;
    bool is_muted;
    bool is_cut;
    unsigned depth;
    bool is_object[JSON_MAX_DEPTH];
};

static void forget_text(struct json_scanner *scanner, size_t bytes)
{
    const char *at = scanner->text->str;
    const char *end = at + bytes;
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        scanner->line++;
        scanner->column = 0;
    }
    scanner->column += (uint64_t)(end - at);
    g_string_erase(scanner->text, 0, (gssize)bytes);
}

static bool fail_at(struct json_scanner *scanner, size_t offset, const char *cause)
{
    forget_text(scanner, offset);
    struct import *import = scanner->input.import;
    return import_fail(import,
                       "%s is not a readable trace: its JSON has a fault at line %" G_GUINT64_FORMAT
                       ", column %" G_GUINT64_FORMAT ": %s. Mend it there, or write the trace again.",
                       import->path, scanner->line + 1, scanner->column + 1, cause);
}

static bool deliver(struct json_scanner *scanner, enum json_type type, const void *text, size_t bytes)
{
    scanner->last = type;
    scanner->has_tokens = true;
    return scanner->handler(scanner->context, &(struct json_token){ type, scanner->depth, text, bytes });
}

static int on_token(struct json_scanner *scanner, enum json_type type, const void *text, size_t bytes)
{
    if (scanner->is_muted)
        return true;
    scanner->token_end = scanner->fed + yajl_get_bytes_consumed(scanner->parser);
    if (type == JSON_CLOSE)
        scanner->depth--;
    if (type != JSON_OBJECT && type != JSON_ARRAY)
        return deliver(scanner, type, text, bytes);
    if (scanner->depth == JSON_MAX_DEPTH)
        return fail_at(scanner, scanner->token_end - 1, "brackets nest more than 1024 deep");
    bool goes_on = deliver(scanner, type, text, bytes);
    scanner->is_object[scanner->depth++] = type == JSON_OBJECT;
    return goes_on;
}

static int on_null(void *scanner)
{
    return on_token(scanner, JSON_NULL, "", 0);
}

static int on_bool(void *scanner, int truth)
{
    return on_token(scanner, JSON_BOOL, truth ? "true" : "false", truth ? 4 : 5);
}

static int on_number(void *scanner, const char *text, size_t bytes)
{
    return on_token(scanner, JSON_NUMBER, text, bytes);
}

static int on_string(void *scanner, const unsigned char *text, size_t bytes)
{
    return on_token(scanner, JSON_STRING, text, bytes);
}

static int on_key(void *scanner, const unsigned char *text, size_t bytes)
{
    return on_token(scanner, JSON_KEY, text, bytes);
}

static int on_object(void *scanner)
{
    return on_token(scanner, JSON_OBJECT, "", 0);
}

static int on_array(void *scanner)
{
    return on_token(scanner, JSON_ARRAY, "", 0);
}

static int on_close(void *scanner)
{
    return on_token(scanner, JSON_CLOSE, "", 0);
}

/* Parses on from `offset`, as if the innermost container had just opened, or had just been given a value. */
static void restart(struct json_scanner *scanner, size_t offset, bool after_value)
{
    static const yajl_callbacks callbacks = { on_null,   on_bool, NULL,     NULL,     on_number, on_string,
                                              on_object, on_key,  on_close, on_array, on_close };
    if (scanner->parser)
        yajl_free(scanner->parser);
    scanner->parser = yajl_alloc(&callbacks, &yajl_glib_allocator, scanner);
    yajl_config(scanner->parser, yajl_dont_validate_strings, 1);

    g_autoptr(GString) lead = g_string_new(NULL);
    for (unsigned level = 0; level < scanner->depth; level++) {
        bool has_key = level + 1 < scanner->depth || after_value;
        g_string_append(lead, !scanner->is_object[level] ? "[" : has_key ? "{\"\":" : "{");
    }
    g_string_append(lead, after_value ? "null" : "");
    scanner->is_muted = true;
    yajl_parse(scanner->parser, (const unsigned char *)lead->str, lead->len);
    scanner->is_muted = false;
    scanner->fed = scanner->token_end = offset;
}

/* Reads at least as much as it keeps, because yajl scans an unfinished token from its start on every call. */
static bool read_more(struct json_scanner *scanner)
{
    GString *text = scanner->text;
    forget_text(scanner, scanner->token_end);
    scanner->fed -= MIN(scanner->fed, scanner->token_end);
    scanner->token_end = 0;
    size_t kept = text->len;
    if (kept > JSON_MAX_TOKEN_BYTES)
        return fail_at(scanner, 0, "one value is longer than 64 MiB");

    return input_read(&scanner->input, text, MAX(CHUNK_BYTES, MIN(kept, JSON_MAX_TOKEN_BYTES - kept)));
}

/* The length of the nan or infinity at `at`, as printf, Python or JavaScript spell it; or 0. */
static size_t non_finite_bytes(const char *at)
{
    size_t sign = *at == '-';
    if (g_ascii_strncasecmp(at + sign, "infinity", 8) == 0)
        return sign + 8;
    return g_ascii_strncasecmp(at + sign, "inf", 3) == 0 || g_ascii_strncasecmp(at + sign, "nan", 3) == 0 ? sign + 3
                                                                                                          : 0;
}

static bool fail_with_parser(struct json_scanner *scanner, const char *at)
{
    char *message = (char *)yajl_get_error(scanner->parser, 0, NULL, 0);
    const char *colon = strstr(message, ": ");
    g_autofree char *cause = g_strdup(colon ? colon + 2 : message);
    yajl_free_error(scanner->parser, (unsigned char *)message);
    if (g_str_has_suffix(g_strchomp(cause), "."))
        cause[strlen(cause) - 1] = '\0';
    return fail_at(scanner, (size_t)(at - scanner->text->str), cause);
}

/* Resumes after the syntax error that follows the last token, if it is one whose repair is unambiguous. */
static bool repair(struct json_scanner *scanner)
{
    const char *at = json_skip_space(scanner->text->str + scanner->token_end);
    char separator = (char)(*at == ',' || *at == ':' ? *at : '\0');
    at = json_skip_space(at + (separator != '\0'));
    size_t offset = (size_t)(at - scanner->text->str);
    if (scanner->text->len - offset < LONGEST_BARE_WORD) {
        offset -= scanner->token_end;
        if (!read_more(scanner))
            return false;
        at = scanner->text->str + offset;
    }
    if (scanner->depth == 0)
        return fail_with_parser(scanner, at);

    bool in_object = scanner->is_object[scanner->depth - 1];
    bool follows_value = scanner->last != JSON_OBJECT && scanner->last != JSON_ARRAY && scanner->last != JSON_KEY;
    bool expects_value =
        in_object ? scanner->last == JSON_KEY && separator == ':' : separator == (follows_value ? ',' : 0);
    size_t word_bytes = expects_value ? non_finite_bytes(at) : 0;
    if (word_bytes) {
        restart(scanner, offset + word_bytes, true);
        return deliver(scanner, JSON_NUMBER, at, word_bytes);
    }
    bool has_spare_comma = separator == ',' && *at == (in_object ? '}' : ']');
    bool lacks_comma = !separator && *at == (in_object ? '"' : '{');
    if (!follows_value || !(has_spare_comma || lacks_comma))
        return fail_with_parser(scanner, at);
    scanner->is_cut |= has_spare_comma && !in_object;
    scanner->last = in_object ? JSON_OBJECT : JSON_ARRAY;
    restart(scanner, offset, false);
    return true;
}

static bool start(struct json_scanner *scanner)
{
    if (!read_more(scanner))
        return false;
    if (g_str_has_prefix(scanner->text->str, JSON_BYTE_ORDER_MARK))
        g_string_erase(scanner->text, 0, strlen(JSON_BYTE_ORDER_MARK));
    restart(scanner, 0, false);
    return true;
}

static bool scan(struct json_scanner *scanner)
{
    for (GString *text = scanner->text; scanner->fed < text->len;) {
        yajl_status status =
            yajl_parse(scanner->parser, (const unsigned char *)text->str + scanner->fed, text->len - scanner->fed);
        if (status == yajl_status_ok)
            scanner->fed = text->len;
        else if (status == yajl_status_client_canceled || !repair(scanner))
            return false;
        if (scanner->fed == text->len && !read_more(scanner))
            return false;
    }
    scanner->is_cut |= scanner->depth > 0;
    struct import *import = scanner->input.import;
    return scanner->has_tokens ||
           import_fail(import, "%s is not a trace: it is empty. Make one with: lapse record -- COMMAND", import->path);
}

bool json_read_tokens(struct import *import, int descriptor, json_handler *handler, void *context, bool *is_cut)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct json_scanner scanner = { .handler = handler, .context = context, .text = text };
    bool done = input_open(&scanner.input, import, descriptor) && start(&scanner) && scan(&scanner);
    *is_cut = scanner.is_cut || scanner.input.is_cut;
    if (scanner.parser)
        yajl_free(scanner.parser);
    input_close(&scanner.input);
    return done;
}
