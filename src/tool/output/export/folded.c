/* Folded stacks, for flame graph tools: a line for each path, with its self time in nanoseconds. The functions that
 * were sampled in a scope are its children, and their time comes out of its own. */
#include "tool/analyze/tree.h"
#include "tool/output/export/export.h"
#include "tool/output/labels.h"
#include "tool/output/text.h"

/* The format has no escapes. A semicolon would split the frame, so it becomes the full-width one. */
static void append_frame(GString *path, const struct model *model, uint32_t name)
{
    g_autoptr(GString) raw = g_string_new(NULL);
    append_name(raw, model, name);
    g_string_replace(raw, ";", "；", 0);
    append_for_terminal(g_string_append(path, path->len ? ";" : ""), raw->len ? raw->str : "(unnamed)");
}

static int64_t unsampled_ns(const struct tree_node *node)
{
    int64_t self_ns = node->self_ns;
    for (const struct tree_node *child = node->first_child; child && !(node->flags & TREE_SAMPLED);
         child = child->next_sibling)
        self_ns -= child->flags & TREE_SAMPLED ? MIN(child->total_ns, self_ns) : 0;
    return self_ns;
}

bool export_folded(struct export *export, GError **error)
{
    struct tree *tree = tree_of(export->selection, &(struct tree_options){ .has_samples = true }, error);
    if (!tree)
        return false;
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GArray) lengths = g_array_new(false, true, sizeof(size_t)); /* of the path, down to each depth */
    for (const struct tree_node *node = tree_roots(tree)->pdata[0]; (node = tree_next(node, true));) {
        g_array_set_size(lengths, node->depth + 1);
        g_string_truncate(path, g_array_index(lengths, size_t, node->depth - 1));
        append_frame(path, trace_model(export->selection->trace), node->name);
        g_array_index(lengths, size_t, node->depth) = path->len;
        int64_t self_ns = unsampled_ns(node);
        if (self_ns > 0)
            fprintf(export->out, "%s %" G_GINT64_FORMAT "\n", path->str, self_ns);
    }
    tree_free(tree);
    return true;
}
