#include "daemon/intake/reports/reread.h"

int reread_begin(struct reread *out, FILE *input, struct error *err)
{
    *out = (struct reread){input, ftello(input)};
    if (out->start >= 0)
        return 0;
    char buffer[BUFSIZ];
    FILE *copy = tmpfile();
    if (!copy)
        return error_from_errno(err, "cannot make a temporary file");
    *out = (struct reread){copy, 0, copy};
    while (!feof(input) && !ferror(input) && !ferror(copy))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, input), copy);
    return ferror(input) || ferror(copy) || fseeko(copy, 0, SEEK_SET) < 0
               ? error_from_errno(err, "cannot copy it to a temporary file")
               : 0;
}

int reread_rewind(const struct reread *text, struct error *err)
{
    return text->input && fseeko(text->input, text->start, SEEK_SET) < 0
               ? error_from_errno(err, "cannot read it again")
               : 0;
}

void reread_clear(struct reread *text)
{
    if (text->copy)
        fclose(text->copy);
}
