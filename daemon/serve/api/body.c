#include "daemon/serve/api/body.h"

#include <unistd.h>

#include "daemon/intake/reports/uploads.h"

static int read_path(json_t **reply, struct request *request, const char *path, body_reader *reader,
                     struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_from_errno(err, "cannot open the upload");
    int rc = reader(reply, request, file, err);
    fclose(file);
    return rc;
}

static int read_upload(json_t **reply, struct request *request, const char *name, body_reader *reader,
                       struct error *err)
{
    struct store *store = request->app->store;
    json_t *call = json_pack("[s,O,s?]", request->path, request->params, request_scope(request));
    char *path = NULL;
    int rc = upload_path(&path, store, name, err) < 0 ? -1 : read_path(reply, request, path, reader, err);
    if (rc == 0)
        rc = upload_keep_receipt(store, call, *reply, err);
    else if (err->code == ERR_NOT_FOUND && !*reply && (*reply = upload_find_receipt(store, call)))
        rc = 0;
    if (path && (rc == 0 || err->code != ERR_TRANSIENT))
        unlink(path);
    g_free(path);
    json_decref(call);
    return rc;
}

int body_read(json_t **reply, struct request *request, body_reader *reader, struct error *err)
{
    const char *upload = request_text(request, "upload");
    if (upload)
        return read_upload(reply, request, upload, reader, err);
    return request->file ? reader(reply, request, request->file, err)
                         : read_path(reply, request, "/dev/null", reader, err);
}
