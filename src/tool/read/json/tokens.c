/* yajl does the parsing. It cannot go on after an error, so a repair starts a new parser, feeds it the brackets of the
 * containers that were open with its callbacks muted, and feeds it the text from just after the fault. */
#include "tool/read/json/tokens.h"

#include "tool/read/trace.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

enum { CHUNK_BYTES = 128 << 10, LONGEST_BARE_WORD = sizeof "-infinity" };

struct json_scanner {
    const char *path;
    json_handler *handler;
    void *context;
    GError **error;
    gzFile file;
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
    g_set_error(scanner->error, TRACE_ERROR, 0,
                "%s is not a readable trace: its JSON has a fault at line %" G_GUINT64_FORMAT
                ", column %" G_GUINT64_FORMAT ": %s. Mend it there, or write the trace again.",
                scanner->path, scanner->line + 1, scanner->column + 1, cause);
    return false;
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
    scanner->parser = yajl_alloc(&callbacks, NULL, scanner);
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

    size_t wanted = MAX(CHUNK_BYTES, MIN(kept, JSON_MAX_TOKEN_BYTES - kept));
    g_string_set_size(text, kept + wanted);
    int got = gzread(scanner->file, text->str + kept, (unsigned)wanted);
    g_string_set_size(text, kept + (size_t)MAX(got, 0));
    int status;
    gzerror(scanner->file, &status);
    if (status == Z_BUF_ERROR) {
        scanner->is_cut = true;
    } else if (status != Z_OK) {
        g_set_error(scanner->error, TRACE_ERROR, 0, "cannot read %s: %s. Get a sound copy of it.", scanner->path,
                    status == Z_ERRNO ? g_strerror(errno) : "its gzip data is damaged");
        return false;
    }
    return true;
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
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
    const char *at = skip_space(scanner->text->str + scanner->token_end);
    char separator = (char)(*at == ',' || *at == ':' ? *at : '\0');
    at = skip_space(at + (separator != '\0'));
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

static bool refuse(struct json_scanner *scanner, const char *reason)
{
    g_set_error(scanner->error, TRACE_ERROR, 0, "%s %s", scanner->path, reason);
    return false;
}

static bool start(struct json_scanner *scanner)
{
    if (!read_more(scanner))
        return false;
    if (g_str_has_prefix(scanner->text->str, "\xEF\xBB\xBF"))
        g_string_erase(scanner->text, 0, 3);
    const char *first = skip_space(scanner->text->str);
    if (g_str_has_prefix(first, "\xFF\xFE") || g_str_has_prefix(first, "\xFE\xFF"))
        return refuse(scanner, "is UTF-16 text, and a JSON trace is UTF-8. Convert it with: iconv -f UTF-16 -t UTF-8");
    if (*first != '[' && *first != '{' && first != scanner->text->str + scanner->text->len)
        return refuse(scanner, "is not a trace: it is neither a Lapse recording nor Trace Event JSON. "
                               "Make one with: lapse record -- COMMAND");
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
    return scanner->has_tokens ||
           refuse(scanner, "is not a trace: it is empty. Make one with: lapse record -- COMMAND");
}

bool json_read_tokens(int descriptor, const char *path, json_handler *handler, void *context, bool *is_cut,
                      GError **error)
{
    struct json_scanner scanner = { .path = path, .handler = handler, .context = context, .error = error };
    lseek(descriptor, 0, SEEK_SET);
    scanner.file = gzdopen(descriptor, "rb");
    if (!scanner.file) {
        close(descriptor);
        return refuse(&scanner, "cannot be read: there is not enough memory.");
    }
    gzbuffer(scanner.file, CHUNK_BYTES / 2);
    scanner.text = g_string_new(NULL);
    bool done = start(&scanner) && scan(&scanner);
    *is_cut = scanner.is_cut;
    if (scanner.parser)
        yajl_free(scanner.parser);
    g_string_free(scanner.text, TRUE);
    gzclose(scanner.file);
    return done;
}
