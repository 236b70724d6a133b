# Eclipse OpenJ9. Only the last -Xjit counts, so all are merged into one. MergeCompilerOptions covers those
# that heisen cannot see, in scripts and inherited variables.
runtime:
  variable: OPENJ9_JAVA_OPTIONS
  first: -XX:+MergeCompilerOptions
  merge: "-Xjit:"
  rivals: ['-X(?:int|nojit|jit(?::.*)?)', '-Xgcpolicy:\w+', '-X(?:no)?compressedrefs|-XX:[+-]UseCompressedOops']

scenarios:
  count0:
    options: -Xjit:count=0
  count1_sync:
    options: "-Xjit:count=1,disableAsyncCompilation"
  hot:
    options: "-Xjit:count=0,optlevel=hot"
  scorching:
    options: "-Xjit:count=1,optlevel=scorching,disableAsyncCompilation"
  gc_on_resolve:
    with: hot
    options: "-Xjit:gcOnResolve,rtResolve"
  osr:
    with: count1_sync
    options: "-Xjit:enableOSR,enableOSROnGuardFailure"
  random:
    with: count1_sync
    options: "-Xjit:randomize,randomSeed={seed}"
  aggressive:
    options: [-Xjit:count=0, -Xaggressive, -Xconcurrentlevel0]
  balanced:
    options: -Xgcpolicy:balanced
  no_compressed_refs:
    options: -Xnocompressedrefs

accepts:
  - '-Xjit:(enable|disable)[A-Z]\w+'
  - '-Xjit:opt[Ll]evel=(noOpt|cold|warm|hot|veryHot|scorching)'
  - '-Xjit:(bcount|sampleInterval|scorchingSampleThreshold)=\d+'
  - '-Xjit:(quickProfile|reserveAllLocks)'
  - '-Xnojit|-XlockReservation|-Xgc:concurrentScavenge|-Xcheck:gc:vmthreads:all:quiet|-Xaot:forceAoT,count=0|-Xmn\d+[km]'
  - '-Xgcpolicy:(gencon|balanced|metronome|optavgpause|optthruput)'
  - '-Xcompressedrefs|-XX:[+-]UseCompressedOops'

switches:
  - -Xint
  - -Xnoaot
  - -Xjit:disableInlining
  - -Xjit:disableGlobalVP
  - -Xjit:disableLoopVersioner
  - -Xjit:disableGRA
  - -Xjit:disableLocalCSE
  - -Xjit:disableEscapeAnalysis

knobs:
  - {setting: "-Xjit:lastOptIndex={high}", high: 1000}
