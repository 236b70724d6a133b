# What surrounds a program's own words, and what changes from run to run.
patterns:
  clock: '\d\d:\d\d:\d\d(?:[.,]\d+)?'
  timestamp: '\d{4}[-/]\d\d[-/]\d\d[T ]%{clock}(?:Z| ?[+-]\d\d:?\d\d| UTC)?'
  path: '(?:[A-Za-z]:)?[^\s:''"`()]+'
  # An assertion that only says that control got there.
  generic_expression: '(?i)^\W*(?:false|0|null|nullptr|unreached|unreachable(?: code)?|should ?not ?(?:be )?reach(?:ed| ?here)|unimplemented(?: code)?|NYI|)\W*$'

prefixes:
  # GitLab's timestamps, then those of GitHub, Azure, Jenkins, Docker and Kubernetes
  - '%{timestamp} [0-9a-f]{2}[OE][ +]'
  - '%{timestamp}(?: std(?:out|err) [FP])?(?: |$)'
  - '\[(?:(?:[a-z:]+ )?%{timestamp}|%{clock}| *\d+\.\d{3,6})\](?! :\t)(?: |$)'
  - '%{clock}(?:  ?|$)'
  # TeamCity and Cloud Build
  - '\[%{clock}\][ A-Za-z]:\h+(?:\[Step \d+/\d+\](?: |$))?'
  - 'Step #\d+(?: - "[^"]*")?:(?: |$)'
  # gh run view --log
  - '[^\t]{1,100}\t[^\t]{1,100}\t(?:\xEF\xBB\xBF)?%{timestamp}(?: |$)'
  - '##\[(?:error|warning|debug)\]|(?:Error|Warning):  '
  # Streams, Maven, XHarness, xunit under dotnet test, Ant, OpenJ9's system tests
  - '\[(?:OUT|ERR|std(?:out|err)|STD(?:OUT|ERR)|INFO|ERROR|WARN(?:ING)?|DEBUG|junit|java|exec|testng)\](?: |$)'
  - '(?:dbug|info|warn|fail|crit): '
  - '\[xUnit\.net %{clock}\] '
  - '(?<stream>[A-Z]\w{1,5}) (?:stderr|stdout|%{clock} -)(?: |$)'
  # JUnit's tree
  - '(?:\xE2\x94\x82(?: +|$))+'
  # logcat: threadtime, time and brief, and Android Studio's
  - '(?:\d{4}-)?\d\d-\d\d %{clock} +(?:\w+ +)?(?<stream>\d+) +\d+ [VDIWEFA] [^:]{0,60}:(?: |$)'
  - '(?:(?:\d{4}-)?\d\d-\d\d %{clock}:? +)?[VDIWEFA]/[^(:]{1,60}\( *(?<stream>\d+)\):(?: |$)'
  - '(?:\d\d-\d\d %{clock} +)?(?<stream>\d+)-\d+(?:/\S+ [VDIWEFA]/[^:]+:| +\S+ +\S+ +[VDIWEFA] )(?: |$)'
  - '[VDIWEFA][/ ](?<stream>DEBUG|libc|AndroidRuntime|DOTNET|mono(?:-rt|droid)?) *:(?: |$)'
  # Docker Compose, kubectl --prefix, BuildKit, ctest -V, the journal
  - '(?<stream>[a-z][\w.-]*[-_]\d+) +\|(?: |$)'
  - '\[(?<stream>pod/[^\]]+)\](?: |$)'
  - '#(?<stream>\d+) \d+\.\d{1,3}(?: |$)'
  - '\A(?<stream>\d{1,5}):(?: |$)'
  - '[A-Z][a-z]{2} [ \d]\d %{clock} \S+ [\w.-]+\[\d+\]:(?: |$)'

# Paths of tests and their helpers.
test_code:
  - '(?i)(?:^|[/\\_.-])(?:(?:unit|conf)?test(?:s|ing|suite|lib|utils?|helpers?)?|specs?|fixtures?)[/\\_.-]'
  - '[a-z]Tests?(?:[A-Z]\w*)?\.|(?:^|[/\\])Test[A-Z][^/\\]*$'

wrappers:
  - '\{(?:"[^"]*": ?(?:"[^"]*"|[\w.]+), ?)*"(?:log|Output|message|msg|MESSAGE)": ?(?<text>"(?:[^"\\]++|\\.)*+")'

variables:
  - '\b[a-z][a-z0-9+.-]*://[^\s''")]+'
  - '(?<![\w>)])(?:[A-Za-z]:|\.{1,2}|~)?[/\\]+[\w.@~+-][^\s''"`:,;()]*'
  - '\b[\w.-]+(?:[/\\]+[\w.-]+)+\.\w{1,5}\b'
  - '\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b'
  - '%{timestamp}'
  - '\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+'
  - '\btmp[\w-]{6,}'
  - '\b(?=[a-fA-F]*\d)[0-9a-fA-F]{6,}\b'
  - '(?<![A-Za-z0-9])-?\d\w*(?:[.:,]\d\w*)*(?:\xC2\xB5s)?'
  # A number that ends a name, unless that is a tool's error code
  - '\berror [A-Z]{2,7}\d+\b(*SKIP)(*FAIL)|(?<=[A-Za-z])\d{3,}\b'
  - '\(nil\)'
