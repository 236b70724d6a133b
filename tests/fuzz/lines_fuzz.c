/* The lines that Known Issues are tried on, in whatever report_read() accepts. */
#include "core/issue/log_lines.h"
#include "core/report/report.h"
#include "tests/fuzz/fuzz.h"

static void check_line(void *data, int64_t number, const char *line, size_t size)
{
    int64_t *previous = data;
    g_assert(number == 0 || number == *previous + 1);
    g_assert(size == 0 || !memchr(line, '\n', size));
    *previous = number;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    FILE *input = fmemopen((void *)data, size, "rb");
    struct report report;
    struct error err;
    if (report_read(&report, input, fuzz_rules(), &(struct scan_context){0}, &err) == 0) {
        int64_t previous = -1;
        rewind(input);
        log_lines_read(input, check_line, &previous, &err);
        report_clear(&report);
    }
    fclose(input);
    return 0;
}
