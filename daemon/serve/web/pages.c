#include "daemon/serve/web/pages.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "core/asset.h"

#define FOLDER "daemon/serve/web"
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';" \
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

enum { STATUS_NOT_MODIFIED = 304 };

static const struct {
    const char *suffix, *type;
} types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

/* One document serves them all; static/main.js tells them apart, and explains a path that goes on to name nothing. */
static bool is_page(const char *path)
{
    static const char *const sections[] = {"",        "clusters", "cost",   "hunts",   "tests",
                                           "nightly", "workers",  "lookup", "sign-in", NULL};
    char *section = *path == '/' ? g_strndup(path + 1, strcspn(path + 1, "/")) : NULL;
    bool found = section && g_strv_contains(sections, section) && (*section || !path[1]);
    g_free(section);
    return found;
}

static const struct asset *find_file(const char *path)
{
    if (is_page(path))
        return asset_find(FOLDER "/static/index.html");
    if (!g_str_has_prefix(path, "/static/"))
        return NULL;
    char *name = g_strconcat(FOLDER, path, NULL);
    const struct asset *file = asset_find(name);
    g_free(name);
    return file;
}

static const char *type_of(const struct asset *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(file->path, types[i].suffix))
            return types[i].type;
    return NULL;
}

bool pages_answer(struct request *request)
{
    const struct asset *file = strcmp(request->method, "GET") == 0 ? find_file(request->path) : NULL;
    const char *type = file ? type_of(file) : NULL;
    if (!type)
        return false;
    struct response *response = &request->response;
    size_t size = file->end - file->text;
    char *tag = g_strdup_printf("\"%016" PRIx64 "\"", XXH3_64bits(file->text, size));
    if (g_strcmp0(request_header(request, "If-None-Match"), tag) == 0) {
        response->status = STATUS_NOT_MODIFIED;
        size = 0;
    }
    response_set_content(response, type, g_bytes_new_static(file->text, size));
    response_set_header(response, "ETag", tag);
    response_set_header(response, "Cache-Control", "no-cache");
    response_set_header(response, "Content-Security-Policy", POLICY);
    response_set_header(response, "Referrer-Policy", "no-referrer");
    g_free(tag);
    return true;
}
