/* The other side of runtime/run/function_names.h. */
#include "tool/cli/record/functions.h"

#include "runtime/os/process.h"
#include "runtime/os/socket.h"
#include "runtime/run/function_names.h"
#include "tool/cli/command.h"
#include "tool/cli/record/launch.h"
#include "tool/sample/binary/binary.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A table is kept for the next process that asks, and holds a descriptor. */
enum { MOST_KEPT_TABLES = 256, QUESTION_WAIT_SECONDS = 2, RETRY_US = 10000 };

struct function_namer {
    int listener;
    char *key;
    pthread_t thread;
    atomic_bool is_stopping;
    bool was_asked;
    GHashTable *tables; /* from a binary's identity to the descriptor of its table */
};

struct table_builder {
    struct binary *binary;
    GArray *functions;
    GString *texts;
    GHashTable *text_offsets;
};

/* The inline functions of Lapse's and NVTX's headers are compiled into the program, and so have hooks. Each would end
 * inside the scope that it begins. */
static bool is_of_annotation(const char *name)
{
    return g_str_has_prefix(name, "lapse_") || g_str_has_prefix(name, "lapse::") || g_str_has_prefix(name, "nvtx3::") ||
           (g_str_has_prefix(name, "nvtx") && g_ascii_isupper(name[strlen("nvtx")]));
}

/* `text` lasts as long as the binary. */
static uint32_t add_text(struct table_builder *builder, const char *text)
{
    void *offset;
    if (!g_hash_table_lookup_extended(builder->text_offsets, text, NULL, &offset)) {
        offset = GSIZE_TO_POINTER(builder->texts->len);
        g_hash_table_insert(builder->text_offsets, (void *)text, offset);
        g_string_append_len(builder->texts, text, (gssize)strlen(text) + 1);
    }
    return GPOINTER_TO_UINT(offset);
}

static void add_function(void *context, uint64_t address, G_GNUC_UNUSED uint64_t bytes)
{
    struct table_builder *builder = context;
    size_t count;
    const struct stack_frame *frames = binary_name(builder->binary, address, &count), *own = &frames[count - 1];
    struct lapse_named_function function = {
        .address = address,
        .name = add_text(builder, is_of_annotation(own->function) ? "" : own->function),
        .file = add_text(builder, own->function_file ? own->function_file : ""),
        .line = own->function_line,
    };
    g_array_append_val(builder->functions, function);
}

/* Takes over `descriptor`, and returns that of the table; or -1. */
static int make_table(int descriptor, const char *path)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct lapse_named_function));
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GHashTable) text_offsets = g_hash_table_new(g_str_hash, g_str_equal);
    struct table_builder builder = { binary_adopt(descriptor, path), functions, texts, text_offsets };
    binary_visit_functions(builder.binary, add_function, &builder);
    binary_close(builder.binary);

    struct lapse_function_table head = { functions->len };
    size_t function_bytes = functions->len * sizeof *head.functions;
    for (guint i = 0; i < functions->len; i++) {
        g_array_index(functions, struct lapse_named_function, i).name += sizeof head + function_bytes;
        g_array_index(functions, struct lapse_named_function, i).file += sizeof head + function_bytes;
    }
    int table = memfd_create("lapse-functions", MFD_CLOEXEC);
    if (table < 0 ||
        (!lapse_os_write(table, &head, sizeof head) && !lapse_os_write(table, functions->data, function_bytes) &&
         !lapse_os_write(table, texts->str, texts->len)))
        return table;
    close(table);
    return -1;
}

static void close_table(void *table)
{
    close(GPOINTER_TO_INT(table));
}

/* Takes over `descriptor`. The table's stays the namer's. */
static int table_of(struct function_namer *namer, int descriptor, const char *path)
{
    struct stat status = { 0 };
    fstat(descriptor, &status);
    g_autofree char *identity = g_strdup_printf("%ju %ju %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                                                (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    void *kept;
    if (g_hash_table_lookup_extended(namer->tables, identity, NULL, &kept)) {
        close(descriptor);
        return GPOINTER_TO_INT(kept);
    }
    if (g_hash_table_size(namer->tables) == MOST_KEPT_TABLES)
        g_hash_table_remove_all(namer->tables);
    int table = make_table(descriptor, path);
    if (table >= 0)
        g_hash_table_insert(namer->tables, g_steal_pointer(&identity), GINT_TO_POINTER(table));
    return table;
}

static void answer(struct function_namer *namer, int connection)
{
    struct lapse_functions_question question;
    const struct timeval patience = { .tv_sec = QUESTION_WAIT_SECONDS };
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    int descriptor = lapse_os_socket_receive(connection, &question, sizeof question);
    if (descriptor < 0)
        return;
    if (memcmp(question.key, namer->key, sizeof question.key) != 0) {
        close(descriptor);
        return;
    }
    namer->was_asked = true;
    question.path[sizeof question.path - 1] = '\0';
    int table = table_of(namer, descriptor, question.path);
    if (table >= 0)
        lapse_os_socket_send(connection, (struct lapse_os_bytes){ "", 1 }, table);
}

static void *serve(void *context)
{
    struct function_namer *namer = context;
    while (!namer->is_stopping) {
        int connection = accept4(namer->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0) {
            answer(namer, connection);
            close(connection);
        } else if (!namer->is_stopping) {
            g_usleep(RETRY_US);
        }
    }
    return NULL;
}

static void namer_free(struct function_namer *namer)
{
    if (namer->listener >= 0)
        close(namer->listener);
    g_hash_table_unref(namer->tables);
    g_free(namer->key);
    g_free(namer);
}

struct function_namer *function_namer_start(char ***environment)
{
    g_autofree char *socket_name = g_strdup_printf("lapse-functions-%016" G_GINT64_MODIFIER "x", lapse_os_random());
    struct function_namer *namer = g_new0(struct function_namer, 1);
    namer->key = g_strdup_printf("%0*" G_GINT64_MODIFIER "x", LAPSE_FUNCTIONS_KEY_BYTES, lapse_os_random());
    namer->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_table);
    namer->listener = lapse_os_socket_listen(socket_name);
    int error = namer->listener < 0 ? errno : launch_thread(&namer->thread, serve, namer);
    *environment = launch_preload(*environment, LAPSE_FUNCTIONS_LIBRARY, "functions");
    if (error) {
        complain("functions will be shown as addresses: can't listen for the program: %s.", g_strerror(error));
        namer_free(namer);
        *environment = g_environ_unsetenv(*environment, LAPSE_FUNCTIONS_VARIABLE);
        return NULL;
    }
    g_autofree char *setting = g_strconcat(namer->key, socket_name, NULL);
    *environment = g_environ_setenv(*environment, LAPSE_FUNCTIONS_VARIABLE, setting, true);
    return namer;
}

bool function_namer_stop(struct function_namer *namer, const char *program)
{
    namer->is_stopping = true;
    shutdown(namer->listener, SHUT_RDWR);
    pthread_join(namer->thread, NULL);
    bool was_asked = namer->was_asked;
    namer_free(namer);
    if (!was_asked && program)
        complain("--functions found no function to record in %s. Build it with -finstrument-functions,\n"
                 "or with clang's -finstrument-functions-after-inlining. It must not be static or set-uid.",
                 program);
    return was_asked;
}
