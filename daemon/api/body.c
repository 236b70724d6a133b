#include "daemon/api/body.h"

#include <unistd.h>

#include "daemon/reports/uploads.h"

int body_read(json_t **reply, struct request *request, body_reader *reader, struct error *err)
{
    const char *upload = request_text(request, "upload");
    if (request->file && !upload)
        return reader(reply, request, request->file, err);

    char *path = NULL;
    if (upload && upload_path(&path, request->app->store, upload, err) < 0)
        return -1;
    FILE *file = fopen(path ? path : "/dev/null", "rbe");
    int rc = file ? reader(reply, request, file, err) : error_from_errno(err, "cannot open the upload");
    if (file)
        fclose(file);
    if (path && (rc == 0 || err->code != ERR_TRANSIENT))
        unlink(path);
    g_free(path);
    return rc;
}
