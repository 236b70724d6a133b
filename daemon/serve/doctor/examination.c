#include "daemon/serve/doctor/examination.h"

#include "core/signature/redact.h"

void examination_add(struct examination *exam, enum finding_level level, const char *mend, const char *fmt,
                     ...)
{
    static const char *const levels[] = {
        [FINDING_OK] = "ok", [FINDING_NOTE] = "note", [FINDING_PROBLEM] = "problem"};
    va_list args;
    va_start(args, fmt);
    char *text = g_strdup_vprintf(fmt, args);
    va_end(args);
    char *clean = g_strdelimit(redact_secrets(text), "\n", ' ');
    json_array_append_new(exam->findings, json_pack("{s:s?,s:s,s:s,s:o,s:o}", "project", exam->name,
                                                    "subject", exam->subject, "level", levels[level], "text",
                                                    json_text(clean), "mend", json_text(mend)));
    g_free(clean);
    g_free(text);
}
