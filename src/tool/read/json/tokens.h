/* The tokens of a JSON file, plain or gzipped, in bounded memory.
 *
 * It also reads what trace writers commonly get wrong: a bare nan or inf, a missing comma, a comma before a closing
 * bracket, and an end that never comes. Any other fault is an error that gives its line and column. */
#ifndef LAPSE_READ_JSON_TOKENS_H
#define LAPSE_READ_JSON_TOKENS_H

#include "tool/read/import/import.h"

#include <string.h>

enum json_limit { JSON_MAX_DEPTH = 1024, JSON_MAX_TOKEN_BYTES = 64 << 20 };

enum json_type { JSON_OBJECT, JSON_ARRAY, JSON_CLOSE, JSON_KEY, JSON_STRING, JSON_NUMBER, JSON_BOOL, JSON_NULL };

struct json_token {
    enum json_type type;
    unsigned depth;   /* the containers around it; a closing bracket has the depth of its opening one */
    const char *text; /* not terminated, and valid during the call */
    size_t bytes;
};

#define JSON_BYTE_ORDER_MARK "\xEF\xBB\xBF"

#define JSON_IS(token, literal) \
    ((token)->bytes == sizeof(literal) - 1 && memcmp((token)->text, literal, sizeof(literal) - 1) == 0)

/* A value that has a text: not null, and not a container. */
static inline bool json_is_scalar(const struct json_token *token)
{
    return token->type == JSON_STRING || token->type == JSON_NUMBER || token->type == JSON_BOOL;
}

/* The token's length, less the ".0" that a whole number gains in a program that holds it as a double. */
static inline size_t json_whole_bytes(const struct json_token *token)
{
    bool has_point =
        token->type == JSON_NUMBER && token->bytes > 2 && memcmp(token->text + token->bytes - 2, ".0", 2) == 0;
    return token->bytes - (has_point ? 2 : 0);
}

static inline const char *json_skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* Returns false to stop, after setting the import's error. */
typedef bool json_handler(void *context, const struct json_token *token);

/* Sets `is_cut` if the text ends early, or a list ends with a comma. */
bool json_read_tokens(struct import *import, int descriptor, json_handler *handler, void *context, bool *is_cut);

#endif
