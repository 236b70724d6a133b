# The general reader: the words and shapes that harnesses and runtimes have in common.

patterns:
  # Signs, a log level, a clock or a counter before a line's own words
  g_lead: '(?:\[(?:info|error|warn)\] +(?=[-*+]|\S+ )|[\d:]{7,} [^\[]{0,30}(?=\[)|\[[ \d/%]+\]|\(?\d+/\d+\)?|[-=*#%>+|. \t\[(]|\xE2[\x94-\x96].)*+'
  g_kind: '(?:(?i:test(?: ?case)?|case|spec|scenario|subtest)(?: +#?\d+(?: (?=:))?)?:? +)?+'
  # This matches nothing. A list that has names begins with it, since a copy for each name would be too large to compile.
  g_names: '(?(DEFINE)(?<not_name>(?!\W*(?i:(?:all|some|the|\d+|no)(?: \d+)?(?: \w+)? (?:tests?|checks?|specs?)|(?:tests?|test ?suites?|suites?|build|job|result|status|run|execution|summary|total|task|step|process|command|make|error|exit|condition|assertion|check|end|finished|in(?= \()|actual|(?:un)?expected|timed out|operator|npm|signal|got|console$|false|true)(?![\w./\\#-]|::)|\d+(?![\w./-])))(?!\S+:\d+:? )))(*FAIL)'
  g_word: '(?&not_name)(?!\S+:\d+(?::\d+)?: )(?:''?[-+]\[(?<suite>[\w.]+) (?<test>\w+)\]''?|[''"]?(?<test>(?=\S*[A-Za-z])[\w/@](?:[^\s''"(\[]|\([^()]*\)|\[[^\[\]]*\])*?)[''"]?)'
  # A word that could only be a name
  g_identifier: '(?&not_name)(?![\d/.]+ )(?=[^\s''"]*[A-Za-z\d](?:[._/#-]|::?)[A-Za-z\d]|\w*[a-z][A-Z])(?<test>[\w/@](?:[^\s''"`:(\[]|::?(?=\w)|\([^()]*\)|\[[^\[\]]*\])*+)'
  g_words: '(?&not_name)(?!(?:to|with|in|at|on|for|because|after|due) |\[ *[\d.]+s\]|%{g_source}%{g_line}\b(?! \xE2\x80\xBA))[''"]?(?<test>[\w/@\[].*?)[''"]?'
  g_time: '(?:[ =]*[(\[]?(?:in |after )? *[\d.:]+ ?(?:[mnu\xC2\xB5]*s|secs?|(?:milli)?seconds?|m)\b[^\n]{0,30}| +\[ *\d+%\]| +\(\d+ of \d+\))?[.:!]?$'
  g_pass: '(?i:ok|pass(?:ed)?|success|succeeded|skip(?:ped)?|ignored|xfail|todo|pending|unsupported|expected failure)'
  g_fail: 'FAIL(?:ED|URE)?+(?! \(expected)|TIME(?:D ?)?OUT|CRASH(?:ED)?'
  g_doubt: '(?i:fail(?:ed|ure)?|err|exception|time(?:d ?)?out|crash(?:ed)?|aborted|broken|KO|NOK)'
  g_cross: '\xE2\x9C[\x95-\x98]|\xE2\x9D\x8C|\xC3\x97'
  g_loud: '(?:(?<passed>PASS(?:ED)?|OK|SKIP(?:PED)?)|(?<doubtful>%{g_fail}))\b'
  g_dots: '(?!\W*FAILURE \[)(?: *\.{2,} *\**| +[-=]+>? +|:? +)[\[(*]* *'

  # A line that starts a test or gives its verdict. It has the group 'test', and one of 'started', 'passed' and
  # 'failed'; or 'doubtful' or 'numbered' for a failure that other lines must bear out.
  general_test_line:
    - '%{g_names}'
    - '(?<failed>FAIL)\t(?<package>(?<test>\S+))\t'
    - '[\d:]+ \+\d+(?: ~\d+)?(?: -\d+)?: (?:\S+\.\w+: )?(?!(?:Some|All) tests )(?<test>.+?)(?: \[(?<failed>E)\]|(?<started>))$'
    # The verdict comes first.
    - '%{g_lead}(?<failed>FAIL|PANIC): (?:%{g_source}:\d+:|[\w./-]+(?= Test\S+ \()) (?<test>[\w./]+)(?:$| \()'
    - '(?:==> (?<failed>X)|\[(?<failed>FAIL)\] {2,}\S+ +\d+) +%{g_words}(?: +[\d.]+s(?: (?<said>.+))?|\.)?$'
    - '(?<failed>Error): (?<test>\w[^\s:]*:\d+:\w[^\s.]*)(?:\.| \(in the \w+\)\.)$'
    - '# +(?<failed>Failed) test ''(?<test>.+)''$'
    - '%{g_lead}\d+\. (?<failed>Failure|Error)(?:: (?<test>.+) \(@| \(at %{g_source}%{g_line}\): (?<test>.+))'
    - '(?:Found )?(?<failed>[Ee]rrors?|[Ff]ailures?) in (?=\S*[Tt]est)%{g_identifier}:$'
    - '\[ *RUN *\] (?<test>.+): (?:[\d.]+ ms )?(?:(?<passed>OK|SKIP)|(?<failed>FAIL|ERR))$'
    - '\[ *(?<failed>FAILED|ERROR) *\] %{g_source}%{g_line}: (?<test>.+)'
    # The trouble may follow the name on its line.
    - '%{g_lead}(?<failed>%{g_cross}) +(?=\w*(?:_|[a-z][A-Z]))(?<test>\w+), (?<said>.+)'
    - '\[(?:(?<passed>\+)|(?<doubtful>-))\] - (?<test>.+?)(?: -> (?<said>.+))?$'
    # A record with named fields
    - '##\w+\[test(?:(?<started>Started)|(?<failed>Failed)|(?<passed>Ignored|Finished)) name=''(?<test>(?:[^''|]|\|.)+)''(?: message=''(?<said>.+))?'
    - '(?!.*expected\W+(?i:fail|time|crash))(?=.*\b(?i:test(?:_?(?:name|id|case))?|type"?[:=] ?"?test".*\bname)(?:": ?"|="?)(?<test>(?<=")[^"]+|[^\s"]+)).*\b(?i:status|result|outcome|event)(?:": ?"|="?)(?:(?<passed>%{g_pass})|(?<failed>(?i:fail(?:ed|ure)?|timeout|crash)))\b'
    - '%{g_lead}(?:(?<passed>ok|not ok(?=.*# *(?i:todo|skip)))|(?<failed>not ok))(?: +\d+)? +(?:- +)?(?<test>[^\s#\d].*?)(?: +#.*| {2,}\d+ ms)?%{g_time}'
    - '%{g_lead}(?:(?<passed>\xE2\x9C[\x93\x94\x85]|\xE2\x88\x9A|\S+(?= .*(?:# (?:TODO|SKIP)|\((?:skipped|pending)\)$)))|(?<failed>%{g_cross}))(?:\xEF\xB8\x8F)? +(?!\d+ (?:problem|error|warning)s?\b)(?:\d+ +)?(?!failing tests|Exit(?:ing|ed) )(?:\[fail\]: )?%{g_kind}%{g_words}(?: (?:failed|passed|recorded an issue) .*)?%{g_time}'
    - '%{g_lead}(?!ERROR +\S+ - )(?:(?<started>RUN|CONT|NAME|(?i:run(?:ning)?|start(?:ing|ed)?|testing|executing))|(?<passed>%{g_pass})|(?<failed>%{g_fail})|(?<doubtful>%{g_doubt}|ERROR))\b(?: +\d+(?=:))?[ \t\]):!]++(?:\[ *[\d.]+s\] +(?:\([ \d/]+\) )?\S+ (?=\S+$)|\[[^\]]*\] +|\S+ :: |- |\d+/\d+ +|<)?%{g_kind}%{g_word}(?:>| *\.\.\.|:? +\(.*|(?: \d+)? - (?<said>.*)|, where .*|: [A-Z]+!)?%{g_time}'
    - '%{g_lead}(?:(?<passed>%{g_pass})|(?:(?<=\[)|(?=\w+ +".+"$|\w+ \[expected |\w+:? +\S*\w[./]\w|.* \[\S+\.\w+\]$))(?<failed>%{g_fail})|(?<doubtful>%{g_doubt}|ERROR(?= +\])))\b[ \t\]):|]++(?:\[expected \w+\] )?%{g_kind}%{g_words}%{g_time}'
    - '(?:[A-Z]+ )?(?:TEST-(?:(?<started>START)|UNEXPECTED-(?<failed>[A-Z]+)|(?:KNOWN-|EXPECTED-)?(?<passed>PASS|OK|SKIP|FAIL|TIMEOUT|CRASH))) \| (?<test>[^\s|]+)[^|]*(?:\| (?<said>.+))?'
    - '(?:[A-Z]+ )?[A-Z]+-(?<failed>CRASH) \| .* \| (?:\S+:)?(?<test>\S+)'
    - '%{g_lead}(?:(?<passed>PASS|OK)|(?<failed>%{g_fail})|(?<doubtful>ERROR|Failure|Error)(?! +%{g_type}:))\b(?:[ !:|]++|(?: in)? \()%{g_word}(?:\) |(?:: | \| |(?<=\)) )(?!\()(?<said>.*)|(?<=\)) )'
    - '%{g_lead}(?<failed>(?i:failure|error)) \((?:\W?%{g_source}:[\d:]+\W?|\?+)\): (?<test>.+)'
    - '\[(?:(?<passed>\+)|(?<failed>-))\] %{g_words} [\d.]+m?s(?:$| \()'
    # The name comes first.
    - '%{g_lead}%{g_kind}%{g_identifier}:?(?: .{0,60}?)? \[ *(?:(?<passed>%{g_pass})|(?<failed>(?i:fail(?:ed)?|timeout|error))) *\](?:[\d. ]+sec\.)?(?: - (?<said>.+)|$| +[\[\d])'
    - '%{g_lead}%{g_identifier}(?: \w+)? \.\.\. (?:\[(?<failed>failed)\b|- (?<said>(?<failed>output mismatch).*))'
    - '%{g_lead}%{g_identifier}:? +(?<failed>ASSERTION(?= at )|(?:%{g_fail})(?= in [\d.]+ ?s| in \d+ out))'
    - '%{g_lead}(?i:test(?: ?case)?):? +[''"`]?%{g_identifier}[''"`]?:? +(?:(?<started>started)|(?<passed>passed)|(?<failed>failed|FAILED|timed out|crashed))(?:[:,] +(?<said>.+?)(?:, took .*)?|%{g_time})$'
    - '%{g_lead}%{g_kind}%{g_word}:?[ \t].{0,60}?(?:<<< |\[ |Caused an )(?:(?<passed>pass)|(?<doubtful>FAILURE|ERROR|fail))\b(?:!| \]|$)'
    - '%{g_lead}(?:(?<test>\w+:\w+)|%{g_identifier}) (?<failed>failed)(?: on line \d+$| unexpectedly\b *(?<said>.*))'
    - '%{g_lead}%{g_identifier} (?:(?<passed>passed|skipped)|(?<failed>failed)), (?i:duration|took|time)\W+\d'
    - '`(?<test>[\w./-]+)` (?<failed>failed): (?:exit code|timeout|signal)'
    - '(?<test>[\w./-]*[A-Za-z][\w./-]*) +\d+ +T(?:(?<passed>PASS)|(?<failed>FAIL|BROK)) *: +(?<said>.+)'
    - '.{0,200}: (?:fatal )?(?<failed>error): in "(?<test>[^"]+)": (?!check )(?<said>.+)'
    - '%{g_source}:\d+:(?:(?<passed>P)|(?<failed>[EF])):[^:]+:(?<test>\w+):(?:\d+: (?<said>.+))?'
    - '%{g_source}%{g_line}\)?: error: (?<failed>Failure) in \w*TEST\((?<suite>\w+), (?<test>\w+)'
    - '%{g_source}:[\d:]+ (?:error: )?(?<failed>(?i:error|failure)) in (?<test>test\w+|(?<=Failure in )\w+): (?<said>.+)'
    - '%{g_source}:\d+:(?<test>\w+):(?:(?<passed>PASS|IGNORE)|(?<failed>FAIL))\b(?:: *(?<said>.+))?'
    - '\w+:\d+: .*\((?<test>\w+)\)\.{3}(?:(?:\[.*\] )?(?<passed>ok)|\*(?<failed>failed|timed out)\*)$'
    - '%{g_lead}%{g_words} ?\.{3} ?[*_](?<failed>failed|timed out)[*_]$'
    - '%{g_lead}%{g_words} +\| (?:(?<passed>PASS|SKIP)|(?<failed>FAIL)) \|$'
    - '%{g_lead}%{g_kind}%{g_word}(?: \([\w.]+\))?(?: - should panic)?(?:%{g_dots}(?:\(cached\) )?|_(?=[A-Z]+$))(?:(?<started>started|starting)|(?<passed>%{g_pass})|(?<failed>%{g_fail})|(?<doubtful>%{g_doubt}|(?i:error)))\b[\])*]*(?: +\(.*| at \d.*| --? .*| (?:after|with) .*)?%{g_time}'
    # After a logger's clock or a counter, only the word next to the verdict is the name.
    - '(?=.{0,60}\d[/:]\d).{0,120}? (?=\S*\w[./_:]+\w)%{g_word} +%{g_loud}(?: \(.*\))?%{g_time}'
    - '.{0,120}?[-:\]|] +%{g_loud}[-: ]+(?=\S*\w[./_:]+\w)%{g_word}%{g_time}'
    - '%{g_lead}%{g_kind}%{g_words}(?:(?: *\.{2,} *\**| +\[| \*+ | \(|:? (?=FAILED\]?$))(?!FAILURE \[)(?<failed>%{g_fail})|(?: *\.{2,} *\**|:? +\[?)(?!FAILURE \[)(?:(?<passed>%{g_pass})|(?<doubtful>%{g_doubt}|ERROR)))\b(?:\]| \*+| - \d+\))?%{g_time}'
    - '%{g_lead}(?:\d+[:.] +)?%{g_kind}%{g_words} {3,}(?:(?<passed>ok|OK|PASS(?:ED)?|skipped)|(?<failed>%{g_fail}))(?: \(.*\))?%{g_time}'
    # A counted line may give the trouble in any words, or only the time that a pass took.
    - '(?=.*\[ *\d+/\d+)%{g_lead}%{g_word}(?: +(?<doubtful>.*?\b(?:non-zero|crashed|timed out|SIG[A-Z]+)\b)| (?<passed>=) [\d.]+ s$|(?<started>)$)'
    - '%{g_lead}%{g_kind}%{g_word}(?: \([\w.]+\))? ?(?<started>\.\.\.)(?: |$)'
    - '.{0,80}\b(?<started>(?i:running test))\W+(?<test>\w[^\s'']*)(?:''.*| \.\.\.)?$'
    - '(?<test>test[A-Z_]\w+)(?<started>)$'
    - '(?<started>TEST CASE:|test: |test_id:) +(?<test>.+)'
    - '(?<failed>Failed tests|Failures): +%{g_identifier}(?:: +(?<said>.+))?$'
    # The heading of a failure's report
    - '(?:\w+ (?<numbered>>) )++(?=\w*[Tt]est)(?<test>\w+)$'
    - '(?=\S*[#.]test)(?!\S+\.test\.\w+:$)%{g_word}(?: \[\S+:\d+\])?(?<numbered>:)$'
    - '(?<numbered>\d+\)|x(?= \w+ )|\xE2\x97\x8F|_{3,}|-{4}(?= \S+ stdout)) +(?:(?:Failure|Error): +|test:? |ERROR at \w+ of )?(?!(?:Failure|Error):$)%{g_words}(?: stdout -+| _{3,})?:?$'
    # In any other shape, a verdict in capitals beside what is plainly a test's name
    - '(?!.*(?i:\b(?:0|no|expected|ignored?|known|if|echo)\b|["`$=]))(?=(?:.*\W)?\b(?<doubtful>FAIL(?:ED)?)\b(?!\W*\d))(?:.*?[ (\[''])??(?<test>(?:[\w.:/-]*[._:/-])?(?:test[_A-Z-]|Test[_A-Z]|\w+(?:_test|Test)\b)[\w./-]*+)(?!:\d)'

  # Where no line is plainly a verdict and nothing else has failed: a word of failure beside a name, in any shape, or
  # by itself.
  g_excuse: '(?!.*FAILURE \[|.*(?i:\b(?:(?:expected|known|allowed)\W+(?:to )?fail\w*|xfail|ignor(?:ed|ing)|retry|retrying|attempt|warn(?:ing)?|echo|if|non-fatal|optional)\b|\b(?:0|no) fail|fail\w*\W+(?:0\b|to )|\b(?:task|build|checking|download\w*) )|.*\$[{(\w])'
  g_said_after: '\b[\])*]*(?:[ :,.!-]+(?:\(?[\d.]+ ?m?s\b.*|(?<said>\w.*))?|$)'
  general_loose_line:
    - '%{g_names}'
    - '\W*(?i:test |(?:result|status): +)?(?i:fail(?:ed|ure)?|exit status [1-9]\d*|killed by signal .*)\W*$'
    - '%{g_lead}%{g_identifier}[ :|.=>-]{3,}(?i:fail(?:ed)?)%{g_time}'
    - '%{g_excuse}(?<test>test[A-Z_]\w+)(?:\(\))?[,:] (?<said>.*\bfailed: .+)'
    - '(?:rspec|cucumber) \S+[:\]]\d*''? +# (?:Scenario: )?(?<test>.+)'
    - '(?=.*(?i:fail|time|crash))%{g_excuse}(?:%{g_lead}%{g_kind}(?:\d+ *[:.)] +)?%{g_words} ?\.{3,} *\W{0,3}(?:%{g_fail})%{g_said_after}|%{g_lead}(?i:fail(?:ed|ure) (?:in|on)):? +(?:(?<=: )(?<test>.+)|%{g_identifier}\W*$)|(?:.* )?(?i:test(?: ?case)?|spec|scenario):? (?:[''"`](?<test>[^''"`]+)[''"`]|%{g_identifier}):? (?:\S+ ){0,3}?(?i:fail(?:ed|s)|timed out|crashed)%{g_said_after}|(?:.* )?(?!%{g_source}%{g_line}|\w+://|[\d.-]+\w? )%{g_identifier}[:,]?(?: +[^\s:\]]+){0,3}? +[\[(*]{0,3} ?(?:%{g_fail})(?!\W+\d+(?![\d.]))%{g_said_after})'
    # Those with the group 'doubtful' count only in a run that is known to have failed.
    - '\W*(?i:(?:these |\d+ )?test(?:s?| cases) failed|fail(?:ing|ed) test\(?s?\)?|failures(?: on these tests)?)(?<doubtful>:) +(?:%{g_identifier}|(?<test>\d{3,}))(?:$| [\w./ -]+$)'
    - '%{g_excuse}\W*(?:(?<doubtful>%{g_fail})[: ]+(?:\S+ ){1,4}|(?i:(?<doubtful>unexpected) (?:failure|result) (?:for|in|of) ))(?=\S*(?:/|[Tt]est|\d))(?<test>[A-Za-z][\w./-]*+)(?:\(\w+\))?:?$'
    - '%{g_excuse}(?:.*?[ ''"])??(?<test>%{g_script})[''"]?(?: [\w(). ]{0,40})?(?: +=>|:)? +(?<doubtful>failed|crashed|timed out)(?:\.?$|[:,]? +(?!to )(?<said>.+))'
    - '(?<doubtful>===) (?=\S*\w/\w)(?<test>\S+) ===$'
  g_script: '[\w./-]*\w\.(?:py|sh|[cm]?js|ts|rb|pl|t|ml|lua|tcl|exp|test|sql|php|html|jl|exs?|R)\b(?![:(]\d)'

  # In a run that failed without a verdict, a line is one if it differs from a passing test's in having such a word.
  general_odd_word: '(?<![\w./:-])(?!FAILURE \[|(?:INFO|DEBUG|TRACE|WARN\w*|NOTE|NOTICE|RUN\w*|START\w*|TEST\w*|DONE|SKIP\w*|SLOW|TODO|LEAK|XFAIL|FLAKY|RETRY|TRY|CACHED|NOTRUN|NA|WAIVED?|DISABLED|OMIT\w*)\b)(?:[A-Z]{2,}(?:-[A-Z]+)*|!+|X|(?i:bad|wrong|diff(?:ers)?|mismatch|died|killed|hung|error))(?![\w./-])'

  # A line that says how the whole run went. The group 'failed' says that tests failed, 'some' only that some passed,
  # and 'excused' that the reports which follow are not of failures.
  general_summary:
    - '(?i)[^\w\n]*(?<list>(?<failed>(?:the following )?(?:(?:fail(?:ed|ing)|erroring) (?:test|spec|scenario|example|case)s?(?: summary| were)?|(?:test|spec)(?:s|(?=.*:)) (?:that |have )?(?:failed|in error)|failures|errors(?=:))(?: \(\d+\))?)|test summary report|(?<failed>[1-9]\d* test\(s\) failed)(?: \(.*\))?|(?<failed>list of failed tests|.*\b[1-9]\d* tests? failed\b.*(?=:)))[^\w\n]*$'
    - '(?<excused>(?i:pending|skipped|successes):(?:$| \()|=+ (?:PASSES|XFAILURES|XPASSES|RERUNS) =)'
    - '(?!.*%{g_source}%{g_line}|Test Failed$)(?<failed>(?i)(?:[^"''`\n]*[ ,(;=*](?<!retry |attempt |step |line ))?(?:[1-9]\d* (?:of \d+ )?(?:tests? |specs? |examples? |checks? |cases? )?(?:fail(?:ed|ures?|ing|s)?|errors?|unexpected(?! pass| succ))\b(?![:=] *\d)(?! to )|unexpected failures\h+[1-9]|failed [1-9]\d*(?: of |/| among )\d+ |(?<!expected )(?:fail(?:ed|ures?)?|errors)(?:: *|=| )[1-9]\d*(?:[,;.)]|$| +[a-z]+:))|[^\w\n]*(?:fail(?:ed|ures?)?|errors)[^\w\n]*$|.{0,20}\b(?:result|finished|status|build|tests?|suite .*):? fail(?:ed|ure)\b|\W*(?:the following .*fail|failed tests|failing tests|unexpected failures:)|\[ +failed +\] \d|heisen: the run failed$|.{0,30}exit(?:ed with)? (?:code|status) [1-9]\.?$)'
    - '(?i)(?!.*\bnot all\b|.* and [1-9])(?:(?:.*[ ,(;=])?(?:(?:0|no) (?:tests? )?fail(?:ed|ures?|ing)|fail(?:ed|ures?)?(?:: *|=| )0\b|all (?:\d+ )?(?:tests?|checks|specs) (?:passed|ok|successful))|(?:ok|pass(?:ed)?|success)(?:$|[,!] | \()|.{0,20}\b(?:result|finished|status|build|job|execution -):? (?:success(?:ful)?|succeeded|pass(?:ed)?|ok)\b)'
    - '(?i)(?<some>(?:.*[ ,(;=])?[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|\[ +passed +\] \d)'

  # An entry in a list of failed tests, whose heading is a summary with the group 'list'
  general_listed:
    - '\d+ - (?<test>.+) \((?!Not Run|Skipped|Disabled)[\w ]+\)'
    - '(?:\w+ )?\S+[:\]]\d*''? +# (?:Scenario[\w ]*: )?(?<test>.+)'
    - '.+ \[(?<test>\S+/\S+\.\w+)\]$'
    - '%{g_source}:\d+ {2,}(?<test>\w.+)'
    - '(?<test>\S+) +\(Wstat: (?!0 .*Failed: 0)'
    - '(?:[-*] +|\d+[.)] +|\S+ :: )?(?=\S*[A-Za-z\d](?:[._/#-]|::)[A-Za-z\d]|\w*[a-z][A-Z]|test)(?<test>[\w/.](?:[^\s:(]|::|\([\w.]*\))*+)(?:$|(?::\d+\S*|:| -| \xC2\xBB) +(?<said>.+))'
    # One with the group 'doubtful' must be indented under the heading.
    - '(?<doubtful>)(?<test>(?=\S*\w[./|]\S*[A-Za-z])[\w/][^\s:]*)(?: |$)'

  # What a logger or a build tool puts before each line. It is left out if the line next to it has one too.
  general_margin:
    - '(?:\[[^\]]{0,40}%{clock}[^\]]{0,40}\]|\h*(?:PID \d+|\w+\(\d+\)) \|)(?: |$)'
    - '\[?(?:[A-Z][a-z]{2},? +|\d+ +|\d{4}[-/]\d\d[-/]\d\d[T ]){0,4}%{clock}(?: ?(?:GMT|UTC|Z|[AP]M|\d{4}))?\]?(?: \S+ kernel:)?(?: +(?:DEBUG|INFO|WARN|ERROR) +[-:|])?(?: |$)'
    - '(?:\[(?:info|warn|error| *[\d.]+s|\w+=[^\]\s]+)\]|DEBUG:|\h*(?:- \w+ - )?(?:DEBUG|INFO|WARN(?:ING)?|ERROR) +[-|](?: (?!PASS|FAIL|ERROR|SKIP)[A-Z]+(?: \(\d+\))?:)?|\h*(?:[a-z][\w.+-]*)?>)(?: |$)'

  # What a printed name has that the test's own lacks
  general_name_noise: ['(?:\xE2\x94.| )+$', '(?<=\w):\d+(?::\d+)?(?= |$)', '^\[\w+\] \xE2\x80\xBA ',
                       '^[A-Z][\w ]+ \d[\d.]+ \([^()]+\) ', ' \([FE]\)(?: line: .*)?$', '\s{2,}\[[a-z ]+\]$',
                       ' (?:Error thrown in|Rejected promise returned by) test$']
  general_test_name: '^(?=\S+$).*(?:(?<![A-Za-z])(?:test|spec)|Test|Spec)'
  # Any line of evidence has one of these.
  general_complaint: '(?i)err|exception|fail|assert|expect|panic|fatal|bug|abort|crash|sig|fault|bus |illegal|numerical|time|hung|reach|race|overflow|terminat|uncaught|unhandled|trace|exit|violat|died|sanitizer|satisf|verify|oops|warning: cpu'

  # Where a shell or a CI server takes over
  g_end: '^(?:\$ |\+ \.?/|##\[|\[Pipeline\]|section_(?:start|end)|heisen: |g?make(?:\[\d+\])?: \*|npm (?:ERR!|error) )'
  g_sign: '(?i)^(?!.*(?:\b0 fail|fail\w*:? +0|xfail|_fail|(?:known|(?<!un)expected|test)-fail|\b(?:result:|build|execution -) fail))(?!\W*fail\w*\W*$)'
  g_source: '(?:(?:file|[a-z-]+-app)://|https?://[\w.:-]+(?=/))?(?:/?[A-Za-z]:(?=[/\\]))?[^\s:''"`()\[\]<>,=]*[\w+-]\.(?!(?:com|org|net|io|so|dll|exe|log|local)\b)(?:[a-z][a-z0-9]{0,6}|[RSC])\b'
  g_line: '(?::(?:line | (?=\d+: ))?| (?=\d+:\d+ )|"?[,;]? +(?:on |at )?[Ll]ine:? ?|\(\w+\):| (?=\d+:$)|> |", ?"line": ?|#| @ | ?\((?=\d+[,)]))\d+'
  g_place: '(?<![\w.+-])(?:(?<file>%{g_source})(?:\?\w+)?%{g_line}|[Ll]ine:? \d+ (?:(?:of|in) (?:file )?)?(?<file>%{g_source}))'
  g_stack_line: '\h*(?:at \S|#\d+ |from \S+:\d|in (?:function|call from) |(?:R?IP: )?(?:\S+ +)?[\w.]+\+0x)'
  g_not_frame: '(?!\h*(?:at |from |File "|@ |#\d|\d+:? |0x|\S+\(.*0x))'
  g_brackets: '\((?:[^()\n]++|\((?:[^()\n]++|\((?:[^()\n]++|\([^()\n]*\))*\))*\))*\)'
  g_operand: '[!~*&-]*+(?:[\w$]++|(?:\.|::|->)(?=[\w~])|"[^"\n]*"|''[^''\n]''|%{g_brackets}| %{g_brackets}(?= [=!<>]=)|\[[^\]\n]*\]|<[\w:*]+>)++'
  # Operands with operators between them, which ends where prose begins
  g_code: '(?=[^a-zA-Z\n]*[a-zA-Z])(?![A-Za-z\d]+ [A-Za-z''"\d])%{g_operand}(?: ?(?:[=!<>]==?|&&|\|\||<<|>>|[-+*/%&|^<>?]) ?%{g_operand})*+'
  g_complaint: '\h*+(?:E +|\[\w+\] +|# +)?+(?!%{g_source}%{g_line}$)(?=.*(?:(?i:\b(?:(?:un)?expect|assert|errors?\b|exception|failed|not |got\b|want|mismatch|differ|timed out|must |doesn.t |wrong|bad |cannot |unable |invalid |no such ))|\wError|_ASSERT| != |Reason: ))(?!%{g_lead}not ok|error: \|-|.*\bPassed\W+(?:\d|Failed)|.*(?:Looks like you|Errors while running)|.*\bFAIL(?:ED)?\b|%{general_summary})(?:\S*%{g_source}%{g_line}\S* )?(?<message>(?:Expected:?\n)?.+)'
  g_subject: '(?:values:\n\h*|Value of: )(?=[a-z])(?<expression>%{g_code})$'
  g_asserting: '(?:Assert(?:ion)?|(?:ASSERT|VERIFY|CHECK)(?:\d[A-Z]?|_[A-Z]+)|(?<![A-Za-z.])(?<![a-z]-)(?i:assert(?:ion)?|d?check|guarantee|invariant|(?:pre|post)condition|verify|requirement))'
  g_unreached: '(?i:should (?:never|not) (?:be )?reach(?:ed| here)|unreachable executed)'
  g_assertion:
    - '%{g_source}: ?\d+:(?:\w+:)? (?:error: expected|assert): '
    - '^Assertion (?!fail)(?<expression>\S.*) failed (?:@|at|in) %{g_source}%{g_line}'
    - '%{g_asserting}(?:%{g_brackets}|:? [`''"].*[`''"])? (?i:fail(?:ed|ure)|violated|broken)\b(?!:? `\(left| stack trace)(?<!right` failed)'
    - '(?i:\bfailed ?)(?:[a-z]+_(?=assert\())?(?:%{g_asserting}|assert)\b|\bASSERT: ".+" in file |%{g_asserting}\b.*\bnot (?:met|satisfied)|%{g_unreached}'
    - '%{g_loose_assertion}'
  # In any other words: a line that has a place, and says that an assertion failed or shouts its name
  g_alarm: '(?<![\w/\\.-])(?:(?i:assert(?:at)?(?:ion)?|check|verification|invariant) (?i:fail(?:ed|ure)?|triggered|violat\w+)|ASSERT(?:ION|_[A-Z]+)?(?=[(:]))'
  g_loose_assertion: '^(?!\h*(?:at |from |#\d|\d+ +\|)|.*(?:warning|note|error): |.*\bin expansion)(?=.*%{g_source}%{g_line}).*?%{g_alarm}'
  g_signal: '(?:\b(?<signal>SIG(?:SEGV|BUS|ILL|FPE|ABRT|TRAP|SYS|QUIT)|SEGV|EXCEPTION_ACCESS_VIOLATION|Segmentation fault|Bus error|Illegal instruction|Floating.point exception)\b|\b(?<signal>Segmentation (?:error|violation)|segv|(?i:access violation)|AV(?= in ))|\bsignal (?<signal>11|[4678])\b)'
  g_any_signal: ['%{g_signal}', '(?i)\b(?:exit ?code:? -|signal:? (?:code )?)(?<signal>[4-9]|11)\b',
                 '\((?<signal>SEGFAULT|ILLEGAL|NUMERICAL|\w+ aborted)\)$']
  g_type: '(?!(?<=nhandled |ncaught |NHANDLED |atal |nternal )(?:Exception|Error):)(?<![\w.$\\:])(?:[\w$`]+(?:\.|::|\\))*+(?:(?:[A-Z][\w$]*)?(?:Error|Exception|Throwable)|[A-Z][\w$]*[a-z](?:Failure|Fault))\b(?![./\\]\w)'
  g_said: '(?: ?[\[(]\w+[\])]| after [\d:.]+(?=: ))?(?: ?[:)] +(?<message>(?<gist>.+))|:?$)'
  g_native_frame:
    - '(?<function>[A-Za-z_][\w:!]*) at (?<file>%{g_source}):\d+(?: \[inlined\])?$'
    - '(?:.*: )??\d+\. (?:(?<file>%{g_source}):\d+: )?(?<function>[^\s(]+).* @ 0x\w+(?: in \S+)?$'
    - '(?:\?\?:\?|(?<file>%{g_source}):\d+) (?:[\w@]+ )*(?<function>[\w.]+)(?:\(.*\))? \[0x\w+\]$'
    - '(?:\* )?frame #\d+: 0x\w+ (?<module>[^\s`]+)`(?<function>[^\s(]+)(?:.* at (?<file>%{g_source}):\d)?'
    - '(?:.*?[ /])??[^\s(]*\((?:(?<function>[A-Za-z_][\w.:]*)(?:\+0x\w+)?|\+?0x\w+)\)(?: ?\[0x\w+\]| \S+:\d+$)'
    - '#\d+ pc \w+ +(?<module>\S+)(?: \(offset \w+\))?(?: \((?!BuildId)(?<function>.+?)(?:\+\d+)?\)(?: \(B.*)?$)?'
    - '(?:0x\w+ - (?<module>\S+) :|(?<module>\w+)!(?=.* \+ ?0x)) ?(?:\(null\)|<no symbol>|(?<function>\S.*?))?(?: \+ 0x.*)?$'
    - '(?:# \w +\[(?<module>[^+]+)\+0x\w+\] +|(?:R?IP: )?(?:\[<\w+>\] +|\d{4}:)|\w+\(\) at )?(?<function>[A-Za-z_][^\s(]*)\+0x\w+'
    - '(?:#\d+:? +|\[0x\w+\] +\*?|pc 0x\w+ fp 0x\w+ +|(?:#?\d+:? +(?:\S+ +)??|@ +|(?:at|by) )?0x\w+:? +)(?:0x\w+ +)?(?:in )?(?![/(\[-]|\S+\(\d+\): |is )(?<function>\S.*?)(?: ?\+ ?\d+|\+0x\w+)?(?:(?: at | \(?)(?<file>%{g_source}):\d.*| \(?(?<module>/[^\s+]+).*| \[.*| from (?<module>\S+))?$'
  g_frame:
    - 'File "(?<file>.+)", line \d+(?:,? in (?<function>\S+))?'
    - '(?:from )?(?<file>%{g_source}|[^\s:]+(?=:\d+:in )):\d+(?::\d+)?:? ?(?:0x\w+ )?in (?:function |method )?[`'']?(?<function>[^\s'']+)'
    - '(?:[\w.~-]+/)*(?<function>\w[^\s(]*(?:\(\*\w+\)[^\s(]*)?)\(.*\)\n\h+(?<file>%{g_source}):\d+'
    - '(?=(?:async )?def (?<function>\w+)\()(?:.*\n){1,200}?\h*(?<file>%{g_source}):\d+:(?: \w+)?$'
    - 'in (?:function|call from) +(?<function>[\w:]+)/\d+(?: \(%{g_place})?'
    - '#\d+ +(?<function>[\w.]+)[^(\n]* \((?<file>(?:package|dart):\S+?|%{g_source}):\d+:\d+\)$'
    - '%{g_native_frame}'
    - '(?:#\d+ |\(\w+ [\d.]+\) )?(?<file>%{g_source})(?:\([\d, ]+\):?|:\d+:) +(?:at )?(?!%{g_type}$)(?<function>[\w.:\\<>$`|+-]+(?:\[.*?\])?)(?:\(|/\d|$)'
    - '(?:(?:Raised|Called|Re-raised) (?:at|from) |at |\[?\d+[:\]] +)(?:async |new |\S+ \[as )?(?:[\w.@-]+//?(?=[\w.$]+\())?(?!%{g_source}:\d|(?:node|file):|\w:\\)(?<function>[\w<][^\s(]*?)(?=$|\]? ?\(| [\[<]| in | at )(?:.*?[ ("](?<file>%{g_source}|node:[\w/]+)%{g_line})?'
    - '(?:[\w.]+/)?(?<function>[\w$]+\.[\w$.<>]+)\((?<file>%{g_source}):\d+\)$|(?<function>[\w:]+)\(.*\) called at %{g_place}'
    - '(?:async )?(?<function>[\w.<>$]+) \((?<file>%{g_source}|node:[\w/]+):\d+(?::\d+)?\)$'
    - '(?:at |from |# |\xE2\x9D\xAF )?(?<file>%{g_source}):\d+(?::\d+)?(?:$|: \w*(?:Error|Exception)$)'
  g_handler: '(?i)^[^@]*(?:sigtramp|restore_rt|sigreturn|sig(?:nal)?_?handler|(?:^|_)sig(?:segv|bus|ill|fault)|handle_\w*(?:crash|signal))\w* @|^panic @'
  # Frames that report a failure, and those of libraries, by the names that most languages give them
  g_machinery:
    - '^ @  |^\?+ @|^ @ .*\.(?:so|dylib)|^<?(?:unknown|null)>? @'
    - '(?i)^(?:[^@]*[.:#])?_*(?:\w+_)?(?:raise|abort|g?signal|kill\w*|assert\w*|panic\w*|fatal\w*|throw(?:helper)?|unwind|unreachable\w*|fail(?:ed|ure)?|(?:print_?|dump_?)?(?:back|stack_?)trace\w*|dump_stack|vpanic|expect|db_trace|mem(?:cpy|move|set|cmp)\w*|str(?:n?len|n?cpy|n?cmp)\w*|malloc|free|dcheck|trap|\w*crash(?:with\w+|_info)?)(?:_\w+)? @'
    - '(?i)^[^@]*(?:assert(?:ions?)?[.:]|throwhelper|logmessage|stacktrace|panicking|exceptionalcondition)'
    - '^(?:__|(?:std|core|alloc|runtime|testing|sync|time|reflect|java|javax|jdk|sun|kotlin|scala|junit|org\.junit|spock|munit|Xunit|NUnit|Stdlib|Interop|Microsoft\.Win32)(?:\.|::)|System\.(?:(?:Collections|Linq|Reflection|Threading|IO|Runtime)\.(?:Generic\.|Tasks\.|Concurrent\.|\w+Services\.)?)?\w+\.+\w+ @|Array\.|main\.main |operator )'
    - '[ /](?:usr/(?:local/)?(?:lib|include|go)|lib/(?:std|python[\d.]*|ruby)|Lib(?!/test)|(?:site|dist)-packages|node_modules|vendor|gems|rustc|sysdeps|libsanitizer|compiler-rt)/|@ (?:node:|dart:|package:(?:test|matcher))|/std@| ld-musl| lib(?:c|system_\w+)\.|/lib(?:c|pthread|system_\w+|stdc\+\+)\.'

stacks:
  general:
    frame: '%{g_frame}'
    drop: ['^\?+$', '\[\.\.\.\]', '[(]\*|(?<=\w)[)](?=\.)', '\.func[\d.]+|__anon_\d+|lambda\$|\$\d+|`\d+|::h[0-9a-f]{16}', '<>c\w*\.|>[a-z]__.*|(?<=\.)<(?=\w+>[a-z]__)', '^(?:Timeout|\w*Context)\.<anonymous>|^main\.$|^Object\.(?:<anonymous>)?']
    below: '%{g_handler}'
    skip: '%{g_machinery}'
    overflow: '(?i)\A.*(?:stack.?overflow|maximum recursion)'
    one_run: true
  general_native:
    drop: '^\?+$'
    frame: '%{g_native_frame}'
    below: '%{g_handler}'
    skip: '%{g_machinery}'
    one_run: true
  general_reversed:
    frame: '%{g_frame}'
    drop: '[<>]'
    skip: '%{g_machinery}'
    innermost_last: true
    with_file: true

rules:
  # The end of a log is always read. Elsewhere, only the lines around one of these are.
  - name: general-verdict-sign
    role: sign
    triggers: [FAIL, UNEXPECTED-, CRASH, 'not ok ', ' failed (', '... fail', 'failed on line', ' failed]', ' failed, D', '[-] ', '[err]', '[fail', '[ fail', '(fail)', 'Test Failed', "\u2715 ", "\u274C ", "\u2717 ", "\u2718 ", "\u2716 "]
    start: '%{g_sign}'

  # These are also printed by a process that a known failure has ended.
  - name: general-evidence-sign
    role: sign
    weak: true
    triggers: [ssertion fail, ssertion Fail, 'ssert failure:', 'ssert failure(', 'heck failed', 'panic: ', 'panicked ',
               'atal error:', 'atal error in', '  1) ', 'Error: ', 'Exception: ', '[BUG]', SIGSEGV]
    start: '%{g_sign}'

  - name: general-verdict
    kind: unrecognised
    role: verdict
    general: true
    start: '^'
    before: 60
    since: '^(?!)'
    lines: 60
    until: ['%{g_end}', '^(?:- ){20}']
    find:
      - '%{g_place}'
      - '\A.*\b(?i:failed) \((?<message>(?<reason>[a-z][a-z ]+))\)'
      - '\A.*\bTest\w+/(?<case>\S+)'
      - '%{g_subject}'
      - '\n%{g_complaint}'
      - '\n\h*(?:%{g_source}:\d+: |(?=(?:FAILURE|FATAL)\W+\w))(?<message>.+)'
    find_before: ['%{g_place}', '%{g_subject}', '^%{g_complaint}', '^.*\bFATAL\b\S*[ -]+(?<message>\w.+)']
    key: [file|suite, test, case, reason, expression]
    title: '[{suite}.]{test}[/{case}] failed[ in {file}][: {message}]'

  - name: general-assertion
    kind: assertion
    general: true
    start: '%{g_assertion}'
    unless: '\A.*(?:AV in |-(?:CRITICAL|WARNING) \*\*|%{g_type}:|(?i:not found|(?<!error: )expected:? )|equality assertion failed$)'
    before: 2
    since: '%{g_assertion}'
    lines: 40
    until: ['%{g_end}', '%{g_assertion}']
    find:
      - '\A.*?(?:%{g_asserting}|condition)(?i: failed)?[:( ]+(?:[`''](?<expression>.+?)[`'']|"(?<expression>.+?)")(?= fail| not | in |[,.)]|$)'
      - '\A.*?%{g_asserting}\((?<expression>.+?)\) fail'
      - '\A.*?(?:FAILED \w*assert\((?<expression>.+)\)$|"expr\w*": ?"(?<expression>(?:[^"\\]|\\.)+)"|\n.*Failing assertion: (?<expression>.+))'
      - '\A.*?(?:(?<expression>%{g_unreached})|: error: expected: (?<expression>.+)|\w: assert: (?<expression>%{g_code}))'
      - '\A.*?(?i:fail(?:ed|ure)|violated|broken)(?:%{g_brackets})?[ *]*(?:(?::|at|in) *\S*%{g_source}%{g_line}\)?)?(?::\w+(?=:\S))?(?:: ?|(?<![''"`)] failed)\.?\n\h*+(?!Traceback|\W*$|[\[*]|[A-Z]: ))(?:`(?<expression>[^`\n]+)`|\((?<expression>(?:[^()\n]|%{g_brackets})+)\)(?=[,.]|$)|(?<expression>%{g_code})(?![\w:/\\])|(?!at |file |%{g_asserting}|(?:.* )?@?%{g_source}%{g_line} )(?<message>(?<gist>.+)))'
      - '\A.*?%{g_alarm}(?: \[(?<expression>.+)\] |: (?<expression>%{g_code}), |.*?%{g_source}%{g_line}:? +(?=.*[=<>(!&])(?<expression>%{g_code})$)'
      - '\A.*?%{g_place}'
      - '\A.*?(?:%{g_source}:\d+: (?<function>.+?): %{g_asserting}|, function (?<function>\S+), file |%{g_source}: (?<function>\w+): \d+\))'
      - '\A.*\n(?:.*\n){0,2}?%{g_not_frame}.*?%{g_place}'
      - '^\h*File: *%{g_place}'
      - '\A.*(?:\b(?:during|while) ''(?<detail>[^'']+)|(?:\n.*)??\n\h*\t(?<detail>[A-Z][a-z]+(?: [a-z]+)+))'
    find_before: '(?s:.*)^(?=.*(?i:error|fatal|panic)|\h*\S+$)%{g_not_frame}.*?%{g_place}'
    stack: general
    require: expression|gist|file
    key: [expression|gist, file|frames, function]
    generic: ['(?i)^\W*(?:false|0|null(?:ptr)?|unreach\w+|unreachable code|)\W*$', 'incompatible type']
    key_if_generic: detail|frames|test
    title: "Assertion[ '{expression}'] failed[ in {function}][ at {file}][: {message}]"

  - name: general-stall
    kind: timeout
    role: crash
    general: true
    start: '(?i)^(?:panic: |fatal\W+)?(?:test timed out|timeout \(|SIGQUIT)'
    lines: 300
    until: '%{g_end}'
    # A thread that only waits for its turn has not hung.
    find: '^\h*goroutine \d+ .*\n(?<stack>(?:(?!.*\.(?:wait)?Parallel\(|.*\)\.Run\()\h*\S.*\n)*?\h*\S+\.Test(?!Main\b).*\n.*\n)'
    stack: general
    require: frames
    key: frames
    title: 'Timed out in {frames}'

  - name: general-native-crash
    kind: native-crash
    role: crash
    general: true
    start: '^(?!SUMMARY: |.*(?:panic|: line \d+: |\*\*\* \[|exit code|\[signal )).*?%{g_signal}'
    lines: 120
    until: '%{g_end}'
    find: '\n(?<addresses>\W*\d*\W*0x\w+.*\n\W*\d*\W*0x)'
    stack: general_native
    require: frames|addresses
    key: [signal, frames]
    title: 'Crashed with {signal}[ in {frames}]'

  - name: general-panic
    kind: panic
    role: crash
    general: true
    start:
      - '(?:(?<![\w:])(?i:panic(?:ked)?(?!::)|fatal(?: \w+)? error|internal (?:\w+ )?error|runtime error)|\bFATAL|\bBUG|\wSanitizer|^WARNING(?=: [A-Z ]+$))(?:[:\]!]| at | in | \(|\. | (?=\S+:\d))(?! *(?:Uncaught |Unhandled )?%{g_type})'
      - '^(?i:stack overflow|process terminated)\b'
      - '\b[A-Z]+_(?:CRASH|PANIC|ABORT)\((?<message>(?<gist>.*))\) at |^WARNING: CPU: .* at '
      - '<Fatal> *\S*: (?<message>[A-Z][a-z]+ error: ''?(?<gist>.+))'
      - '^F\d{4,8} %{clock} +\d+ \S+:\d+(?:\]| .*?\] \d+) +(?!!)(?<message>(?:[A-Z]+: )?(?<gist>.+))'
    # The rule for abort() reads a logger's last words.
    unless: ['\A.*%{g_type}:', '\A\h*SUMMARY: ', '\A.*:\d+: fatal error: ', '\A.*FATAL.*\n(?:.*\n){0,2}.*(?:Abort|SIGABRT)']
    lines: 80
    until: ['%{g_end}', '%{g_source}:[\d:]+ (?:runtime error|panic): ']
    find:
      - '\A.*?%{g_place}(?::(?<column>\d+))?'
      - '\A.* at ''(?<message>(?<gist>.+?))(?:'', \S+:\d+)?$'
      - '\A.*(?:\d:|[Ee]rror[.:])\n\h*(?!at )(?<message>(?<gist>.+))'
      - '\A.*?(?:(?i:panic|error)|FATAL|BUG|Sanitizer|WARNING)(?: (?:at |in )?\S+:\d+)?[:\].!] +(?:runtime error: |.*\bpanic: )?(?<message>(?<gist>.+?))(?: \[recovered.*| on (?:unknown )?address.*| \(pid=.*)?$'
      - '\A\h*(?<message>(?<gist>(?i:stack overflow|process terminated).*))'
    stack: general
    require: file|frames
    key: [gist, file, frames, column]
    generic: '^(?:assertion `left|assertion failed: `\(left|explicit panic)'
    key_if_generic: test
    title: 'Crashed[ in {frames}][ at {file}][: {message}]'

  - name: general-uncaught
    kind: exception
    role: crash
    general: true
    start: '(?i)\bterminat\w+ .*(?:instance of ''|uncaught exception of type )(?<type>[\w:]+)'
    lines: 1
    find: '(?:what\(\)|\w): +(?<message>(?<gist>.+))'
    key: [type, gist]
    generic: '^(?![A-Za-z])'
    key_if_generic: test
    title: 'Uncaught {type}[: {message}]'

  - name: general-check
    kind: check
    role: check
    general: true
    start: '^(?:\S+: )*?(?<message>(?:Error: )?(?<assertion>expect)\(.*|(?<assertion>\w*Assert\.?\w+)(?:\(\))? (?:failed|Failure)\b.*)'
    lines: 40
    until: '%{g_end}'
    find: '^.*\bat [\w.]*?(?<suite>\w+Tests?)\.(?<test>\w+)\('
    stack: general
    key: [assertion, suite, test|frames]
    title: 'Check failed[ in {test}]: {message}'

  - name: general-placed-check
    kind: unrecognised
    role: check
    general: true
    start:
      - '^%{g_place}\)?: +(?:Failure$|FAILED:|(?i:(?:fatal )?error): (?:in "(?<test>[^"]+)": )?.*(?:NOT correct|has failed))'
      - '\b(?:(?:Test|Check|Expectation) [Ff]ailed|EXPECTATION FAILED|Failed test) at %{g_place}|^(?:Test Failed|Assertion with \S+ failed)$'
      - '^%{g_lead}ERROR\W+%{g_place} failed'
      - '^(?:Failure|Error) (?:->|\xE2\x86\x92) %{g_place}$'
      - '^%{g_lead}(?:FAIL(?:ED|URE)?|(?i:test |check )(?i:fail(?:ed|ure)))[\]:! ]+(?:(?:at|in|on) )?\(?%{g_place}\)?(?: ?[:,] *(?<message>(?<gist>.+))|\.?$)'
      - '^%{g_place}\)?:? +(?:(?i:test|check|expectation) (?i:failed)|T?FAIL(?:ED|URE)?|TBROK)[:!] +(?<message>(?<gist>.+))'
    lines: 8
    until: ['^%{g_source}%{g_line}\)?: (?i:fail|error)', 'Test Failed|Failed test', '^(?:Failure|Error) \W']
    find:
      - '%{g_subject}'
      - '(?:Expression: |code: +|failed with:\n\h*expected: |(?:CHECK|REQUIRE)\w*\( |: check )(?<expression>.+?)(?: \)(?: is NOT.*)?| has failed.*)?$'
      - '\A\h*(?:Failure|Error) .*\n(?<test>.+)'
      - '\A.*(?:\d|(?i:fail(?:ed)?)): +(?=.*[=<>(])(?<expression>%{g_code})$'
      - '\n%{g_complaint}'
      - '\n\h*%{g_source}:\d+: (?<message>\w.+)'
      - '\A(?!.*%{g_source}%{g_line})(?s:.*?)^\h*(?=\S*[_.](?:test|spec)\.)%{g_place}'
      - '%{g_place}'
    require: file|expression
    key: [file, test, expression|gist]
    title: 'Check[ {expression}] failed[ in {test}][ at {file}][: {message}]'

  - name: general-traceback
    kind: exception
    role: error
    general: true
    start: '(?i)\(most recent call last\):?$'
    lines: 200
    through: '^(?:[\w.]+\.)?[A-Z]\w*(?:: |$)'
    find: '\A(?<stack>(?:.*\n)+)\h*(?:\w+\.)*(?<type>[A-Z]\w*)%{g_said}\n\z'
    stack: general_reversed
    require: type
    key: [type, frames, gist]
    key_if_generic: test
    title: '{type}[ in {frames}][: {message}]'

  # The root cause is named last.
  - name: general-exception
    kind: exception
    role: error
    general: true
    start:
      - '^(?!\S+:\d+: \w+$|E  |Error: ___)(?:.{0,120}?(?:[:.!"\]>] +|(?i:uncaught|unhandled|exception) ))??(?:\*\* \()?%{g_type}(?: ?[\[(]\w+[\])]| after [\d:.]+(?=: ))?(?: ?[:)] |:?$|@)'
      - '%{g_source}:\d+:.*\(%{g_type}\)$|^(?i:.{0,20}(?:uncaught|unhandled) (?:exception|error)|fatal error: exception|exception in thread)'
    lines: 100
    until: ['%{g_end}', '^(?:\[\w+\] )?(?:FATAL )?(?i:unhandled exception)']
    find:
      - '(?s:.*)(?:Caused by:|--->|\[cause\]:|^\h*-{4,}) +(?<type>%{g_type})%{g_said}(?:\n(?<stack>(?:\h*at .*\n)+))?'
      - '\A.*:\d+:(?:in .*?'':)? (?<message>(?<gist>.+)) \((?<type>%{g_type})\)$'
      - '\A\h*Error: \S+ (?<type>%{g_type})%{g_said}'
      - '\A(?:.*\n)??.*?(?<type>%{g_type})(?:@\S+(?=:))?%{g_said}'
      - '\A(?!(?:.*\n)??.*%{g_type}).*?(?i:exception(?: in thread \S+)?|error)\W+(?<message>(?<gist>.+))'
      - '\A.*?(?<fatal>(?i:uncaught|unhandled|fatal)|thread "main")'
    defaults: {type: Exception}
    stack: general
    require: frames
    key: [type, frames, gist]
    key_if_generic: test
    title: '{type} in {frames}[: {message}]'

  - name: general-traced-error
    kind: exception
    role: error
    general: true
    start: '(?i)^(?:stack ?trace(?:back)?|backtrace|callstack.*):$'
    before: 2
    find_before: '%{g_source}:\d+: (?<message>(?<gist>.+))\n+\z'
    lines: 60
    until: '%{g_end}'
    stack: general
    require: [message, frames]
    key: [frames, gist]
    key_if_generic: test
    title: 'Error in {frames}: {message}'

  # Some print the frames first, and the exception below them.
  - name: general-late-exception
    kind: exception
    role: error
    general: true
    start: '^(?:E +|\w+: unhandled exception: (?<message>(?<gist>.+)) \[(?<type>\w+)\]$)(?:(?<type>%{g_type})%{g_said}|(?<message>assert .*)|$)'
    before: 40
    since: '%{g_end}'
    lines: 30
    while: ['^E\b', '^$', '^%{g_source}:\d+: \w+$']
    defaults: {type: AssertionError}
    stack: general_reversed
    require: frames
    key: [type, frames, gist]
    key_if_generic: test
    title: '{type} in {frames}[: {message}]'

  - name: general-hang
    kind: timeout
    role: hang
    general: true
    unless: ['%{g_source}:\d+: ', '["''`]time']
    start: '(?i)\btimed out\b|(?:^|[ \[*(])time ?out(?:$|: \d|\]|\)$| [(\[]| of | after | exceeded| in \d| +[\d.]+ ?s)|exceeded (?:the )?(?:time|timeout)|\bhung\b'
    key: test
    title: 'The test timed out[: {test}]'

  - name: general-signal
    kind: signal
    role: signal
    general: true
    start: '%{g_any_signal}'
    weak: true
    key: [signal, test]
    title: 'Crashed with {signal}[ in {test}]'

  - name: general-crash
    kind: signal
    role: signal
    general: true
    start: '\bCRASH(?:ED)?\b|\b[Cc]rashed\b|\bCrash$|\bcore dumped\b'
    lines: 40
    until: '%{g_end}'
    unless: '%{g_any_signal}'
    weak: true
    key: test
    title: 'Crashed[ in {test}]'

  # A stack shows that a complaint is more than chatter.
  - name: general-complaint
    kind: exception
    role: error
    general: true
    fallback: true
    start: '^(?!%{g_stack_line}|.* the stack:$|.*(?i:warn|deprecat|retry|ignor|debug))(?:\W*(?i:exception )?(?i:error): )?(?=.*(?i:\b(?:expected|not satisfied|fail(?:ed|ure)|bug|oops|error|exception|backtrace for)\b))(?:(?i:backtrace).*|(?<message>(?<gist>.+)))'
    lines: 60
    until: '%{g_end}'
    find: '\A.*\n(?:.*\n){0,4}?(?<traced>%{g_stack_line})'
    stack: general
    require: [traced, frames]
    key: [frames, gist]
    key_if_generic: test
    title: 'Failed in {frames}[: {message}]'

  - name: general-stray-traceback
    kind: exception
    role: error
    general: true
    fallback: true
    start: '^(?<type>%{g_type})%{g_said}'
    before: 60
    since: '%{g_end}'
    find_before: '^\h*(?<traced>File ").*\n(?:\h+.*\n){0,3}\z'
    stack: general_reversed
    require: [traced, frames]
    key: [type, frames, gist]
    key_if_generic: test
    title: '{type} in {frames}[: {message}]'

  # The report of a failed check, cut off from its verdict
  - name: general-stray-check
    kind: unrecognised
    role: check
    general: true
    fallback: true
    start: '^Error Trace:\h+%{g_place}'
    lines: 60
    through: '^Test:'
    find: ['^\h*Error:\h+(?<message>.+)', '^\h*Test:\h+(?<test>\S+)']
    key: [file, test]
    title: 'Check failed[ in {test}] at {file}[: {message}]'

  - name: general-stray-comparison
    kind: unrecognised
    role: check
    general: true
    fallback: true
    start: '^(?<message>(?i:expected): .+)'
    before: 3
    since: '%{g_end}'
    lines: 4
    find: ['^\h*(?<compared>(?i:actual|(?:but )?got|received)): ', '%{g_place}', '^\h*(?i:expression): +(?<expression>.+)']
    find_before: ['^\h*(?<compared>(?i:actual)): ', '(?<blamed>FAIL|(?i:failure|failed))']
    require: [compared, blamed]
    key: [file, test, expression]
    generic: '^(?i:expected)'
    title: 'Check[ {expression}] failed[ in {test}][ at {file}]: {message}'

  - name: general-fatal-signal
    kind: signal
    role: signal
    general: true
    fallback: true
    start: '(?i:\b(?:received|caught|got|(?:terminated|killed|died|crashed|exited) (?:by|with|from|due to|on)) (?:fatal |a )?)(?=signal|SIG)(?:signal:? (?=[^\d]))?%{g_signal}'
    weak: true
    key: [signal, test]
    title: 'Crashed with {signal}[ in {test}]'

  # It has the signature that the exit status of its run would give.
  - name: general-outcry
    kind: unrecognised
    role: exit
    general: true
    fallback: true
    start: '^(?=(?:\W*(?:[\w.()-]+:? ){0,2}\W*(?:FAIL(?:ED|URE)?|ASSERT\w*|PANIC)(?:[:!\]]| at | in )|panic!|\S+: internal error:|(?i:fatal error):|(?:\w+\.)*Assertion\w*(?:Error|Exception):|\w*Assert\w+ failed:)\W*\w+\W+\w)%{g_excuse}%{alarming_line}'
    weak: true
    key: [suite, test, message]
    title: 'Failed[ in {test}]: {message}'

  # With nothing else to go by, a count of failed tests stands for the exit status.
  - name: general-count
    kind: unrecognised
    role: exit
    general: true
    start: '(?i)^(?=.*\b(?:tests?|specs?|examples?|checks|assertions|pass(?:ed|ing)|success(?:es)?)\b.*|failed \().*\d'
    unless: ['(?i)exit|retr(?:y|ied)|rerun', '(?:\b[a-z]+ ){4}']
    before: 60
    since: '%{g_end}'
    find_before: ['%{alarming_line}', '%{worrying_line}']
    require: message
    weak: true
    key: [suite, test, message]
    title: 'Failed[ in {test}]: {message}'
