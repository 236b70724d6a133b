/* Visual Studio's TRX. A result names only its method; the class is in a definition that may come later. So
 * state holds "classes", by test id, and "results" until the end. */
#include <string.h>

#include "core/report/console.h"
#include "core/report/xml.h"

enum { ENTRY_OVERHEAD_BYTES = 256 };

static enum test_outcome outcome_of(const struct element *result)
{
    static const char *const passes[] = {"Passed", "PassedButRunAborted", "Warning", "Completed", NULL};
    /* The schema's default is Error. */
    static const char *const failures[] = {"Failed", "Error", "Timeout", "Aborted", "", NULL};
    const char *outcome = element_attribute(result, "outcome");
    return g_strv_contains(failures, outcome) ? TEST_FAILED
           : g_strv_contains(passes, outcome) ? TEST_PASSED
                                              : TEST_SKIPPED;
}

static json_t *held_text(struct collector *collector, const char *text)
{
    collector_hold(collector, (int64_t)strlen(text) + ENTRY_OVERHEAD_BYTES / 4);
    return json_text(text);
}

static json_t *member(json_t *state, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(state, key))
        json_object_set_new(state, key, make());
    return json_object_get(state, key);
}

enum { FIELD_ID, FIELD_NAME, FIELD_OUTCOME, FIELD_MESSAGE, FIELD_STACK, FIELD_OUTPUT };

static void note_result(struct collector *collector, const struct element *result, json_t *state)
{
    json_t *fields =
        json_pack("[ooi]", held_text(collector, element_attribute(result, "testId")),
                  held_text(collector, element_attribute(result, "testName")), outcome_of(result));
    if (outcome_of(result) == TEST_FAILED) {
        const struct element *output = element_child(result, "Output"),
                             *error = element_child(output, "ErrorInfo");
        char *printed = g_strjoin("\n", element_text(element_child(output, "StdOut")),
                                  element_text(element_child(output, "StdErr")), NULL);
        json_array_append_new(fields, held_text(collector, element_text(element_child(error, "Message"))));
        json_array_append_new(fields, held_text(collector, element_text(element_child(error, "StackTrace"))));
        json_array_append_new(fields, held_text(collector, printed));
        g_free(printed);
    }
    json_array_append_new(member(state, "results", json_array), fields);
}

static void note_class(struct collector *collector, const struct element *method, json_t *state)
{
    /* It may be followed by its assembly. */
    const char *qualified = element_attribute(method, "className");
    char *class = g_strndup(qualified, strcspn(qualified, ","));
    json_object_set_new(member(state, "classes", json_object), element_attribute(method->parent, "id"),
                        held_text(collector, class));
    g_free(class);
}

static const char *field(const json_t *fields, size_t index)
{
    return json_string_value(json_array_get(fields, index));
}

static void report_results(struct collector *collector, const json_t *state)
{
    JSON_EACH (fields, json_object_get(state, "results")) {
        const char *class = json_get_text(json_object_get(state, "classes"), field(fields, FIELD_ID), "");
        const char *shown = field(fields, FIELD_NAME);
        char *name = g_str_has_prefix(shown, class) ? g_strdup(shown) : g_strconcat(class, ".", shown, NULL);
        enum test_outcome outcome = json_integer_value(json_array_get(fields, FIELD_OUTCOME));
        collector_count(collector, name, outcome);
        if (outcome == TEST_FAILED)
            console_scan(collector, name,
                         console_of_dotnet(shown, field(fields, FIELD_MESSAGE), field(fields, FIELD_STACK),
                                           field(fields, FIELD_OUTPUT)));
        g_free(name);
    }
}

static bool is_cut_short(const struct element *summary)
{
    return element_has(summary, "outcome", "Aborted") || element_has(summary, "outcome", "Timeout") ||
           element_has(summary, "outcome", "Disconnected");
}

static bool trx_end(struct collector *collector, const struct element *element, json_t *state)
{
    const char *notice = element_text(element_child(element, "Text"));
    /* A result with inner results only sums them up. */
    if (element_is(element, "UnitTestResult") &&
        !element_child(element_child(element, "InnerResults"), "UnitTestResult"))
        note_result(collector, element, state);
    else if (element_is(element, "TestMethod"))
        note_class(collector, element, state);
    else if (element_is(element, "RunInfo") && element_has(element, "outcome", "Error") &&
             strstr(notice, "aborted"))
        console_scan(collector, NULL, g_string_new(notice));
    else if (element_is(element, "ResultSummary") && is_cut_short(element))
        unexplained_add(collector->report.unexplained, element_attribute(element, "outcome"),
                        "the run did not get to its end");
    else if (!element->parent)
        report_results(collector, state);
    return element_is(element, "InnerResults") || element_is(element->parent, "InnerResults");
}

const struct xml_dialect dialect_trx = {
    .roots = (const char *const[]){"TestRun", NULL},
    .details = (const char *const[]){"Output", "ErrorInfo", "Message", "StackTrace", "StdOut", "StdErr",
                                     "Text", NULL},
    .end = trx_end,
};
