#include "daemon/serve/api/file_request.h"
#include "daemon/views/lookup.h"

/* Passes on a file that may be a pipe, and keeps its start. */
struct tee {
    FILE *file;
    GString *start;
};

static ssize_t read_tee(void *cookie, char *buffer, size_t size)
{
    struct tee *tee = cookie;
    size_t count = fread(buffer, 1, size, tee->file);
    if (tee->start->len <= LOOKUP_MAX_EVIDENCE_BYTES)
        g_string_append_len(tee->start, buffer, (gssize)count);
    return ferror(tee->file) ? -1 : (ssize_t)count;
}

static int match_file(json_t **reply, struct request *request, FILE *file, struct error *err)
{
    const char *project; /* with none named, every project is searched */
    struct report_origin origin;
    if (request_project(&project, request, err) < 0 || origin_read(&origin, request, err) < 0)
        return -1;
    struct tee tee = {file, g_string_new(NULL)};
    FILE *input = fopencookie(&tee, "r", (cookie_io_functions_t){.read = read_tee});
    struct intake intake;
    int rc = intake_read(&intake, request->app, &origin, input, false, err);
    fclose(input);
    if (rc == 0) {
        const GString *text = tee.start;
        bool is_short_text =
            text->len <= LOOKUP_MAX_EVIDENCE_BYTES && g_utf8_validate_len(text->str, text->len, NULL);
        struct db *db = store_read(request->app->store);
        *reply = lookup_view(db, project, &intake, is_short_text ? text->str : NULL);
        rc = store_end(request->app->store, db, 0, err);
        intake_clear(&intake);
    }
    g_string_free(tee.start, TRUE);
    return rc;
}

static int search(json_t **reply, struct request *request, struct error *err)
{
    return body_read(reply, request, match_file, err);
}

const struct route routes_search[] = {
    {"POST", "/api/v1/search", ROLE_READ, ACCESS_OWN, search, "project test job failed upload",
     .takes_file = true},
    {0},
};
