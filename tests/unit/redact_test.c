#include <string.h>

#include "core/signature/redact.h"
#include "tests/unit/check.h"

/* Put together at compile time, so that secret scanners leave this file alone. */
#define RANDOM "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
#define KEY_LINE(word)          \
    "-----" word " RSA PRIVATE" \
    " KEY-----"

static const char *const secrets[][2] = {
    {"got ghp_" RANDOM ".", "got ***."},
    {"\033[1mghs_" RANDOM "\033[0m", "\033[1m***\033[0m"},
    {"github_pat_11" RANDOM "_" RANDOM, "***"},
    {"x glpat-" RANDOM " y", "x *** y"},
    {"id AKIA"
     "0123456789ABCDEF",
     "id ***"},
    {"xoxb-"
     "1234-5678-" RANDOM,
     "***"},
    {RANDOM RANDOM "\r\n  " RANDOM RANDOM "\nAb==\n" KEY_LINE("END"), "***\r\n  ***\n***\n" KEY_LINE("END")},
    {"the key\n" RANDOM RANDOM "\n" KEY_LINE("END"), "the key\n***\n" KEY_LINE("END")},
    {"npm_" RANDOM, "***"},
    {"hsn_"
     "0123456789abcdef0123456789abcdef",
     "***"},
    {"jwt eyJ" RANDOM ".eyJ" RANDOM "." RANDOM " expired", "jwt *** expired"},
    {"-H 'Authorization: token abc' x", "-H 'Authorization: ***' x"},
    {"Set-Cookie: id=1; Path=/\nx", "Set-Cookie: ***\nx"},
    {"sent Bearer " RANDOM, "sent Bearer ***"},
    {"sent Basic dXNlcjpwYXNz", "sent Basic ***"},
    {KEY_LINE("BEGIN") "\nMIIE\n" KEY_LINE("END") "\nnext", KEY_LINE("BEGIN") "***" KEY_LINE("END") "\nnext"},
    {KEY_LINE("BEGIN") "\n12:00 MIIE\n12:00 AB", KEY_LINE("BEGIN") "***"},
    {"postgres://app:p@ss@db:5432/x", "postgres://app:***@db:5432/x"},
    {"https://" RANDOM "@example.com/r.git", "https://***@example.com/r.git"},
    {"DB_PASSWORD=hunter2 make", "DB_PASSWORD=*** make"},
    {"export CI_TOKEN='a b'", "export CI_TOKEN='***'"},
    {"Server=a;Pwd=x1;Uid=b", "Server=a;Pwd=***;Uid=b"},
    {"{\"apiKey\": \"a\\\"b\", \"n\": 1}", "{\"apiKey\": \"***\", \"n\": 1}"},
    {"{\\\"password\\\":\\\"x\\\"}", "{\\\"password\\\":\\\"***\\\"}"},
    {"  password: hunter\n", "  password: ***\n"},
    {"aws_secret_access_key = " RANDOM, "aws_secret_access_key = ***"},
    {"token: " RANDOM, "token: ***"},
    {"login --password hunter --token=abc -v", "login --password *** --token=*** -v"},
    {"https://a.example/b?sv=2020&sig=ab%2Fc&se=1", "https://a.example/b?sv=2020&sig=***&se=1"},
    {"/o?X-Amz-Credential=a%2Fb&X-Amz-Signature=0f", "/o?X-Amz-Credential=***&X-Amz-Signature=***"},
    {"sk-"
     "proj-" RANDOM "_x-" RANDOM " hf_" RANDOM " SG." RANDOM "." RANDOM,
     "*** *** ***"},
    {"id abc8"
     "Q~" RANDOM,
     "id ***"},
    {"SIGNING_KEY=abc MAPS_KEY=abc DB_PASSWORD_2=abc", "SIGNING_KEY=*** MAPS_KEY=*** DB_PASSWORD_2=***"},
    {"{'signingKey': b'abc', 'maps_key': '" RANDOM "'}", "{'signingKey': b'***', 'maps_key': '***'}"},
    {"&quot;password&quot;: &quot;a b&quot;}", "&quot;password&quot;: &quot;***&quot;}"},
    {"<password>x</password>", "<password>***</password>"},
    {"<add key=\"ClearTextPassword\" value=\"x\"/>", "<add key=\"ClearTextPassword\" value=\"***\"/>"},
    {"+ login --password 'it'\\''s mine' -v", "+ login --password '***' -v"},
    {"['--password', \"it's\", '--token', 'a\\\\', 'b']", "['--password', \"***\", '--token', '***', 'b']"},
    {"curl -su me:pw -ume:pw --user=me:pw", "curl -su me:*** -ume:*** --user=me:***"},
    {"curl -u " RANDOM ": x", "curl -u ***: x"},
    {"docker login \\\n -u me \\\n -p pw", "docker login \\\n -u me \\\n -p ***"},
    {"sshpass -p pw ssh -p 22 host", "sshpass -p *** ssh -p 22 host"},
    {"mysql -uroot -p'a b' shop", "mysql -uroot -p'***' shop"},
    {"TOKEN_GITHUB=hunter2 PASSWORD_DB=hunter2 API_KEY_OPENWEATHER=hunter2 VAULT_SECRET_ID=hunter2 make",
     "TOKEN_GITHUB=*** PASSWORD_DB=*** API_KEY_OPENWEATHER=*** VAULT_SECRET_ID=*** make"},
    {"{'DB_PASSWORD_PROD': 'hunter2', 'DB_PASS': 'hunter2', 'SECRET_KEY_2': 'hunter2', 'db_password_eu': 'hunter2'}",
     "{'DB_PASSWORD_PROD': '***', 'DB_PASS': '***', 'SECRET_KEY_2': '***', 'db_password_eu': '***'}"},
    {"API_KEY_PROD: hunter2", "API_KEY_PROD: ***"},
    {"[('Authorization', 'hunter2'), (b'x-api-key', b'hunter2')]",
     "[('Authorization', '***'), (b'x-api-key', b'***')]"},
    {"{'password': ['hunter2']}", "{'password': ['***']}"},
    {"get(auth=('bob', 'hunter2')) HTTPBasicAuth(\"bob\", \"hunter2\")",
     "get(auth=('bob', '***')) HTTPBasicAuth(\"bob\", \"***\")"},
    {"echo hunter2 | docker login -u bob --password-stdin",
     "echo *** | docker login -u bob --password-stdin"},
    {"printf '%s' \"hunter2\" | helm registry login --password-stdin",
     "printf '%s' \"***\" | helm registry login --password-stdin"},
    {"dial bob:hunter2@tcp(db:3306)/app jdbc:oracle:thin:bob/hunter2@db",
     "dial bob:***@tcp(db:3306)/app jdbc:oracle:thin:bob/***@db"},
    {"CREATE USER bob WITH PASSWORD 'hunter2'; create user al identified by 'hunter2'",
     "CREATE USER bob WITH PASSWORD '***'; create user al identified by '***'"},
    {"ALTER USER bob IDENTIFIED WITH sha256_password BY 'hunter2'",
     "ALTER USER bob IDENTIFIED WITH sha256_password BY '***'"},
    {"machine example.org login bob password hunter2", "machine example.org login bob password ***"},
    {"postgres://bob:a/b@db/app", "postgres://bob:***@db/app"},
    {"amqp://bob:123/abc@mq ftp://al:4/x/y@10.0.0.1/a", "amqp://bob:***@mq ftp://al:***@10.0.0.1/a"},
    {"gsk_" RANDOM RANDOM " ATATT3" RANDOM RANDOM RANDOM "=A1", "*** ***"},
    {"/bot123456789:AA"
     "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q/getMe",
     "/bot123456789:***/getMe"},
};

static const char *const ordinary[] = {
    "assert(token == NULL && password != 0)",
    "tokens=3 token=0x06000012 mdToken: 0x0a00001b token: IDENTIFIER",
    "System.Runtime, Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a",
    "SyntaxError: Unexpected token: punc",
    "Invalid password: must be longer",
    "password = read_password(user)",
    "TestSecret::test_password: FAILED",
    "  Array cookie:            ac",
    "PWD=/src OLDPWD=/",
    "ssh://git@example.com:22/a http://localhost:8080/@scope",
    "http://mirror:4873/till@1.2.3 oci://hub:5000/till@sha256:ab http://shop:80/mail?to=al@example.com",
    "Basic functionality of the Bearer authentication",
    "signature=(I)V sig=11 thighs_and_a_rather_long_name_for_a_test_case",
    "usage: --password --verbose",
    "sorted(key=lambda x: x) primary_key=id PRIMARY_KEY=id CACHE_KEY=linux key: value monkey=1 PASS=12",
    "docker run -u root:root -p 80:80 a; docker login a && mkdir -p b; mysql -p shop",
    "python -u t.py::test; date -u +%H:%M; gcc -pedantic -pthread",
    "option '--token' is required; give --password, or else nothing",
    "run(['login', '--password', password]) --password-stdin x --no-password x",
    "TOKEN=***{TOKEN} t --password '***{SECRET_1}' -u me:***{SECRET_2}",
    "pytest tests/mongo -p no:warnings; cargo test login -p shop",
    "task-proj-with-a-rather-long-name-for-a-branch",
    "TOKEN_COUNT=3 PASSWORD_FILE=/path TOKEN_EOF=0 SECRET_MOUNT=/run/a SSH_AUTH_SOCK=a AUTH_SCHEME=basic",
    "PASS: test_a1\nTOTAL_PASS: 12\nINVALID_TOKEN: The token is old\nER_DUP_KEY: Can't write",
    "test_password_reset: step2\nreset_password_flow: timeout\nBadPasswordError: 'bob'",
    "['password', 'email', 'name'] ('key', 'value') input('Your password ')",
    "npm config set registry example; failed to set password for bob; cat f | docker login --password-stdin",
    "file://C:/a/@types http://[::1]:80/@a http://host:${PORT}/@a",
    "",
};

static void assert_redacted(const char *text, const char *expected)
{
    char *clean = redact_secrets(text);
    assert_string_equal(clean, expected);
    g_free(clean);
}

static void removes_secrets(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        assert_redacted(secrets[i][0], secrets[i][1]);
}

static void finds_an_argument_however_its_list_is_printed(void **state)
{
    /* What comes before, between and after the arguments. */
    static const char *const styles[][3] = {
        {"+ ", " ", ""},
        {"['", "', '", "']"},
        {"(b'", "', b'", "')"},
        {"[\"", "\",\"", "\"]"},
        {"[", " ", "]"},
        {"[", ", ", "]"},
        {"\"", "\" \"", "\""},
        {"\"[\\\"", "\\\", \\\"", "\\\"]\""},
        {"[\\\\\\\"", "\\\\\\\",\\\\\\\"", "\\\\\\\"]"},
        {"[\\u0027", "\\u0027, \\u0027", "\\u0027]"},
        {"[&quot;", "&quot;, &quot;", "&quot;]"},
        {"[&#39;", "&#39;, &#39;", "&#39;]"},
        {"&quot;", "&quot; &quot;", "&quot;"},
        {"[\n    \"", "\",\n    \"", "\",\n]"},
        {"[\\n  '", "',\\n  '", "'\\n]"},
        {"E     ['", "',\nE      '", "']"},
        {"- ", "\n- ", "\n"},
        {"", "\r\n", "\r\n"},
        {"argv[0]: ", "\nargv[1]: ", "\n"},
        {"<arg>", "</arg>\n<arg>", "</arg>"},
        {"<arg value=\"", "\"/><arg value=\"", "\"/>"},
    };
    static const char *const commands[] = {
        "deploy --password @ -v",
        "deploy -v --token @",
        "deploy --api-key=@",
        "keytool -storepass @",
        "env SIGNING_KEY=@",
        "curl -s -u me:@ x",
        "fetch -u me:@",
        "mysql -h db -p@",
        "docker login -u me -p @",
        "curl --oauth2-bearer @",
        "aws configure set aws_secret_access_key @",
        "npm config set //host/:_authToken @",
    };
    for (size_t style = 0; style < G_N_ELEMENTS(styles); style++)
        for (size_t command = 0; command < G_N_ELEMENTS(commands); command++) {
            GString *text = g_string_new(commands[command]);
            g_string_replace(text, " ", styles[style][1], 0);
            g_string_append(g_string_prepend(text, styles[style][0]), styles[style][2]);
            GString *expected = g_string_new(text->str);
            g_string_replace(text, "@", "made-up!", 0);
            g_string_replace(expected, "@", "***", 0);
            assert_redacted(text->str, expected->str);
            g_string_free(expected, TRUE);
            g_string_free(text, TRUE);
        }
}

static void leaves_ordinary_text(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ordinary); i++)
        assert_redacted(ordinary[i], ordinary[i]);
}

static void any_mixture_is_clean_after_one_call(void **state)
{
    static const char *const joints[] = {"\n", " ", "\r\n", "\t"};
    GRand *random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        GString *text = g_string_new(NULL);
        for (int part = 0; part < 6; part++) {
            g_string_append(text, g_rand_boolean(random)
                                      ? secrets[g_rand_int(random) % G_N_ELEMENTS(secrets)][0]
                                      : ordinary[g_rand_int(random) % G_N_ELEMENTS(ordinary)]);
            g_string_append(text, joints[g_rand_int(random) % G_N_ELEMENTS(joints)]);
        }
        char *clean = redact_secrets(text->str);
        assert_null(strstr(clean, RANDOM));
        assert_redacted(clean, clean);
        g_free(clean);
        g_string_free(text, TRUE);
    }
    g_rand_free(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(removes_secrets),
        cmocka_unit_test(finds_an_argument_however_its_list_is_printed),
        cmocka_unit_test(leaves_ordinary_text),
        cmocka_unit_test(any_mixture_is_clean_after_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
