/* The markup of a page, and the policy that keeps it off the network. */
#include "tool/output/page/html.h"

#include <string.h>

enum { MARKUP_BYTES = 8192 /* more than the HTML and the keys take */ };

size_t page_data_bytes(const struct page *page)
{
    return page->most_bytes - strlen(page->script) - strlen(page->style) - MARKUP_BYTES;
}

/* A source for a content security policy that allows this text alone. */
static char *hash_source(const char *text)
{
    uint8_t digest[32];
    gsize bytes = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &bytes);
    g_autofree char *base64 = g_base64_encode(digest, bytes);
    return g_strdup_printf("'sha256-%s'", base64);
}

void page_write_html(const struct page *page, const GString *profile, const struct timeline *timeline, FILE *out)
{
    g_autofree char *script_source = hash_source(page->script);
    g_autofree char *style_source = hash_source(page->style);
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src %s; style-src %s; "
            "base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"Lapse " LAPSE_RELEASE "\">\n"
            "<title>Lapse</title>\n<style>%s</style>\n<body>\n"
            "<noscript>This page needs JavaScript. `lapse report` gives its figures as text.</noscript>\n"
            "<script id=\"profile\" type=\"application/json\">%s</script>\n"
            "<script id=\"pieces\" type=\"application/octet-stream\">",
            script_source, style_source, page->style, profile->str);
    if (timeline)
        timeline_write(timeline, out);
    fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", page->script);
}
