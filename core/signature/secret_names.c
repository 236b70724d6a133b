/* Values that their names give away. */
#include "core/signature/secret_finders.h"

/* Endings are compared in any case, and without the marks that divide words. */
static const char certain[] =
    "password passwd passphrase passcode storepass keypass secret apikey accesskey secretkey privatekey privkey "
    "accountkey signingkey signkey encryptionkey decryptionkey masterkey licensekey licencekey deploykey sshkey gpgkey "
    "pgpkey hmackey jwtkey authkey subscriptionkey sharedkey secretkeybase clientkeydata authtoken apitoken "
    "accesstoken refreshtoken privatetoken jobtoken securitytoken sessiontoken bearertoken";
static const char likely[] = "token auth credential credentials";
/* These end other words too, so they count only as the last word of several. */
static const char likely_words[] = "key pass pat pw psk creds salt";
static const char harmless[] =
    "publickeytoken cancellationtoken publickey pubkey primarykey foreignkey uniquekey sortkey partitionkey rangekey "
    "hashkey cachekey indexkey rowkey objectkey lookupkey groupkey routingkey idempotencykey registrykey projectkey "
    "plankey buildkey jobkey";
/* After a telling word, these make the name that of something about the secret, as in PASSWORD_FILE. */
static const char properties[] =
    "file files filename path dir directory folder sock socket url uri endpoint host port user username name names "
    "count length len size limit min max ttl timeout expiry expires expiration lifetime type kind format mode method "
    "algorithm policy provider backend store header field prefix pattern regex rate index enabled disabled required "
    "error exception failed failure invalid expired missing mismatch";

static bool ends_with(struct span name, struct span ending)
{
    while (ending.end > ending.start && name.end > name.start)
        if (g_ascii_tolower(*--name.end) == ending.end[-1])
            ending.end--;
        else if (g_ascii_isalnum(*name.end))
            return false;
    return ending.end == ending.start;
}

static bool ends_with_any(struct span name, const char *endings)
{
    /* Only the endings that hold the name's last letters are compared. All are at least this long. */
    char tail[4] = "";
    size_t missing = sizeof tail - 1;
    for (const char *at = name.end; missing && at > name.start;)
        if (g_ascii_isalnum(*--at))
            tail[--missing] = g_ascii_tolower(*at);
    for (const char *at = endings; !missing && (at = strstr(at, tail)); at = strchrnul(at, ' ')) {
        const char *space = memrchr(endings, ' ', at - endings);
        if (ends_with(name, (struct span){space ? space + 1 : endings, strchrnul(at, ' ')}))
            return true;
    }
    return false;
}

static struct span last_word(struct span name)
{
    const char *start = name.end;
    while (start > name.start && g_ascii_isalnum(start[-1]) &&
           !(start < name.end && g_ascii_isupper(*start) && g_ascii_islower(start[-1])))
        start--;
    return (struct span){start, name.end};
}

/* Without an equals sign, one word in capitals is as likely a verdict, such as "PASS:". */
static bool is_variable(struct span name)
{
    return !span_has(name, g_unichar_islower) &&
           (*name.end == '=' || memchr(name.start, '_', name.end - name.start));
}

/* As in DB_PASSWORD_2 or API_KEY_PROD. */
static struct span without_qualifier(struct span name)
{
    static const char qualifiers[] = "prod production staging dev test ci old new value b64 base64 hex v1 v2";
    struct span word = last_word(name);
    if (word.start - 1 > name.start && word.start[-1] == '_' && span_is_any(word, qualifiers))
        name.end = word.start - 1;
    while (name.end > name.start && (g_ascii_isdigit(name.end[-1]) || name.end[-1] == '_'))
        name.end--;
    return name;
}

/* "token" alone is as often a parser's or a metadata table's, and "key" a map's. */
static enum secrecy secrecy_of_ending(struct span name, bool variable, bool in_query)
{
    static const char parameters[] =
        "sig signature jwt token x-amz-signature x-amz-credential x-goog-signature x-goog-credential";
    bool option = *name.start == '-', assigned = *name.end == '=';
    if (variable)
        name = without_qualifier(name);
    /* Most names are ruled out by their last letter. */
    if (name.start == name.end || !is_one_of(g_ascii_tolower(name.end[-1]), "adeghklnrstwy") ||
        g_str_has_prefix(name.start, "--no-"))
        return PUBLIC;
    struct span word = last_word(name);
    bool alone = word.start == name.start;
    if (ends_with_any(name, certain) || (in_query && span_is_any(name, parameters)) ||
        (span_is_any(word, "pwd") && !(alone && word.start[1] == 'W')) ||
        span_is_any(name, "--pass -pass --pw -passin -passout --oauth2-bearer"))
        return SECRET;
    if (ends_with_any(name, "authorization"))
        return SECRET_LINE;
    if (ends_with_any(name, "cookie")) /* allocators have them too */
        return SECRET_LINE_IF_PAIRS;
    if (alone && (((variable || in_query) && span_is_any(word, "key pass")) ||
                  (assigned && span_is_any(word, "login"))))
        return SECRET_IF_RANDOM;
    if (!(ends_with_any(name, likely) || (!alone && span_is_any(word, likely_words))) ||
        ends_with_any(name, harmless))
        return PUBLIC;
    if (variable)
        return assigned ? SECRET : SECRET_UNLESS_PLAIN;
    if (option && ends_with_any(name, "token"))
        return SECRET;
    return !option && span_is_any(word, "pass pw") ? SECRET_IF_LITERAL : SECRET_IF_RANDOM;
}

/* A quick way to rule out most names. */
static bool has_telling_stem(struct span name)
{
    static const char *const stems[] = {"pass", "pw", "secret", "key", "token", "cred", "auth"};
    for (const char *at = name.start; at < name.end; at++)
        for (size_t i = 0; i < G_N_ELEMENTS(stems); i++)
            if ((*at | ' ') == *stems[i] && g_ascii_strncasecmp(at, stems[i], strlen(stems[i])) == 0)
                return true;
    return false;
}

/* As in TOKEN_GITHUB. Functions, tests and options have such names too, so less is taken for secret. */
static enum secrecy secrecy_of_inner_words(struct span name, bool variable)
{
    if (!has_telling_stem(name) ||
        (!variable && g_ascii_strncasecmp(name.start, "test", strlen("test")) == 0))
        return PUBLIC;
    enum secrecy most = variable                                             ? SECRET_UNLESS_PLAIN
                        : *name.start == '-' || g_ascii_isupper(*name.start) ? SECRET_IF_RANDOM
                                                                             : SECRET_IF_LITERAL;
    for (struct span word; (word = last_word(name)).start > name.start && !span_is_any(word, properties);) {
        name.end = word.start - !g_ascii_isalnum(word.start[-1]);
        enum secrecy secrecy = secrecy_of_ending(name, variable, false);
        if (secrecy != PUBLIC && secrecy < SECRET_LINE)
            return ends_with_any(name, "auth") ? SECRET_IF_RANDOM : MIN(secrecy, most);
    }
    return PUBLIC;
}

enum secrecy secrecy_of(struct span name, bool in_query)
{
    bool variable = is_variable(name);
    enum secrecy secrecy = secrecy_of_ending(name, variable, in_query);
    return secrecy == PUBLIC ? secrecy_of_inner_words(name, variable) : secrecy;
}

static struct span name_before(const char *text, const char *end)
{
    enum { MAX_QUOTE_BYTES = 8 };
    while (end > text && is_one_of(end[-1], " \t"))
        end--;
    for (size_t size = MIN(MAX_QUOTE_BYTES, end - text); size && is_one_of(end[-1], "\"';27"); size--)
        if (quote_size(end - size) == size) {
            end -= size;
            break;
        }
    const char *start = end;
    while (start > text && end - start < MAX_NAME_BYTES && is_name_char(start[-1]))
        start--;
    return (struct span){start, end};
}

static void find_assignments(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "=:"));) {
        const char *sign = at;
        at += strspn(at, "=:");
        if (at - sign > 1) /* a comparison or a scope */
            continue;
        struct span name = name_before(text, sign);
        /* As in <add key="Password" value="x"/>. */
        if (*sign == '=' && quote_size(at) && span_is_any(name, "value"))
            name = name_before(text, name.start);
        char before = name.start > text ? name.start[-1] : '\n';
        bool in_query = *sign == '=' && name.end == sign && is_one_of(before, "?&;");
        enum secrecy secrecy = name.start < name.end ? secrecy_of(name, in_query) : PUBLIC;
        if (secrecy == PUBLIC)
            continue;
        at += *at == '>';
        const char *start = at + strspn(at, " \t");
        /* As in {'password': ['x']}. */
        if (is_one_of(*start, "[(") && (quote_size(start + 1) || (start[1] == 'b' && start[2] == '\'')))
            at = mark_value(secrets, value_at(start + 1, ""), secrecy, false);
        else if (secrecy >= SECRET_LINE)
            at = mark_value(secrets, value_at(start, "\r\n"), secrecy, false);
        else if (start == at || *sign == ':' || name.end != sign)
            at = mark_value(secrets, value_at(start, in_query ? " \t\r\n&;<" : " \t\r\n"), secrecy,
                            start != at);
    }
}

/* As in <password>x</password>. */
static void find_elements(GArray *secrets, const char *text)
{
    for (const char *at = text, *done = text; (at = strstr(at, "</")); done = at += 2) {
        struct span name = {at + 2, at + 2 + strspn(at + 2, BASE64URL)};
        const char *opened = memrchr(done, '>', at - done);
        size_t size = name.end - name.start;
        if (size && opened && (size_t)(opened - done) > size && memcmp(opened - size, name.start, size) == 0)
            mark_value(secrets, value_at(opened + 1, "<\r\n"), secrecy_of(name, false), false);
    }
}

/* What follows a quoted value and the spaces after it; NULL if it does not close. */
static const char *after_quoted(const struct value *value)
{
    size_t size = quote_size(value->span.end);
    return size ? value->span.end + size + strspn(value->span.end + size, " ") : NULL;
}

/* As in auth=( or BasicAuth(. */
static bool opens_credentials(const char *text, const char *bracket)
{
    const char *end = bracket - (bracket > text && bracket[-1] == ' ');
    end -= end > text && is_one_of(end[-1], "=:");
    return ends_with_any(name_before(text, end), "auth credential credentials");
}

/* A name and its value, as in ('x-api-key', 'x'), or a user and a password. A longer list may hold only names. */
static void find_pairs(GArray *secrets, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "(["));) {
        const char *bracket = at++;
        if (!quote_size(at + (*at == 'b')))
            continue;
        struct value first = value_at(at, "");
        const char *comma = is_quoted(&first) ? after_quoted(&first) : NULL;
        if (!comma || *comma != ',')
            continue;
        struct value second = value_at(comma + 1 + strspn(comma + 1, " "), " \r\n");
        const char *after = after_quoted(&second);
        if (!is_quoted(&second) || (after && !is_one_of(*after, ")]")))
            continue;
        bool is_name = first.span.start + strspn(first.span.start, BASE64URL) == first.span.end &&
                       first.span.end - first.span.start <= MAX_NAME_BYTES && *first.span.start != '-';
        enum secrecy secrecy = opens_credentials(text, bracket) ? SECRET
                               : is_name                        ? secrecy_of(first.span, false)
                                                                : PUBLIC;
        at = mark_value(secrets, second, secrecy, false);
    }
}

/* Whether the words come shortly before that place, on its line. */
static bool follows(const char *text, const char *at, const char *words)
{
    const char *start = at - MIN(at - text, MAX_NAME_BYTES), *line_break = memrchr(start, '\n', at - start);
    start = line_break ? line_break : start;
    return memmem(start, at - start, words, strlen(words));
}

/* Values that follow a keyword with no sign between, as in SQL and in a .netrc file. */
static void find_after_keywords(GArray *secrets, const char *text)
{
    static const struct {
        const char *keyword, *earlier[2];
        bool needs_quotes;
    } forms[] = {
        {"assword ", .needs_quotes = true},
        {"ASSWORD ", .needs_quotes = true},
        {" BY ", {"IDENTIFIED "}, .needs_quotes = true},
        {"IDENTIFIED BY "},
        {" by ", {"identified "}, .needs_quotes = true},
        {" password ", {"machine ", " login "}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        for (const char *at = text; (at = strstr(at, forms[i].keyword));) {
            at += strlen(forms[i].keyword);
            struct value value = value_at(at, " \t\r\n");
            /* The quotation mark may be the one that closes a prompt. */
            bool fits = is_quoted(&value) ? !is_one_of(*value.span.start, " ,;)]}") : !forms[i].needs_quotes;
            for (size_t j = 0; fits && j < G_N_ELEMENTS(forms[i].earlier) && forms[i].earlier[j]; j++)
                fits = follows(text, at, forms[i].earlier[j]);
            if (fits)
                at = mark_value(secrets, value, SECRET, false);
        }
}

void find_assigned_secrets(GArray *secrets, const char *text)
{
    find_pairs(secrets, text);
    find_after_keywords(secrets, text);
    find_assignments(secrets, text);
    find_elements(secrets, text);
}
