/* The XML of xUnit.net and of NUnit, which describe a failure in the same words. */
#include <string.h>

#include "core/report/console.h"
#include "core/report/xml.h"

static const char *const details[] = {"failure", "message", "stack-trace", "output", NULL};

static void scan_failure(struct collector *collector, const struct element *owner, const char *name)
{
    const struct element *failure = element_child(owner, "failure");
    console_scan(collector, name,
                 console_of_dotnet(name, element_text(element_child(failure, "message")),
                                   element_text(element_child(failure, "stack-trace")),
                                   element_text(element_child(owner, "output"))));
}

static void end_test(struct collector *collector, const struct element *test, const char *name)
{
    /* NUnit 2 says Success, Failure, Error and NotRunnable. */
    static const char *const passes[] = {"Pass", "Passed", "Warning", "Success", NULL};
    static const char *const failures[] = {"Fail", "Failed", "Failure", "Error", "NotRunnable", NULL};
    const char *result = element_attribute(test, "result");
    bool failed = g_strv_contains(failures, result);
    collector_count(collector, name,
                    failed                            ? TEST_FAILED
                    : g_strv_contains(passes, result) ? TEST_PASSED
                                                      : TEST_SKIPPED);
    if (failed)
        scan_failure(collector, test, name);
}

static bool xunit_end(struct collector *collector, const struct element *element, json_t *state)
{
    if (element_is(element, "test"))
        end_test(collector, element, element_attribute(element, "name"));
    else if (element_is(element, "error")) /* in a fixture's clean-up, or the runner */
        scan_failure(collector, element, element_attribute(element, "name"));
    return false;
}

static bool nunit_end(struct collector *collector, const struct element *element, json_t *state)
{
    const char *name =
        element_attribute(element, *element_attribute(element, "fullname") ? "fullname" : "name");
    if (element_is(element, "test-case"))
        end_test(collector, element, name);
    /* A suite's other failures are repeated in its cases. */
    else if (element_is(element, "test-suite") && element_child(element, "failure") &&
             (element_has(element, "site", "TearDown") || element_has(element, "testcasecount", "0")))
        scan_failure(collector, element, name);
    return false;
}

const struct xml_dialect dialect_xunit = {(const char *const[]){"assemblies", "assembly", NULL}, details,
                                          xunit_end};
const struct xml_dialect dialect_nunit = {
    (const char *const[]){"test-run", "test-results", "test-suite", NULL}, details, nunit_end};
