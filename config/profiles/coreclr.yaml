# CoreCLR, with the scenario names of dotnet/runtime's CI. The runtime reads numbers as hexadecimal.
# JitStress and its kin do nothing unless the runtime is a Debug or Checked build.
runtime:
  # A test's wrapper script exits 0 if the test forbids the stress. In a merged runner, others may still have run.
  ignores: '\A(?s:(?!.*BEGIN EXECUTION).*?)\KSKIPPING EXECUTION BECAUSE.* DOTNET_.*'

scenarios:
  no_tiered_compilation: {env: {DOTNET_TieredCompilation: "0"}}
  jitminopts: {with: no_tiered_compilation, env: {DOTNET_JITMinOpts: "1"}}
  jitstress1: {with: no_tiered_compilation, env: {DOTNET_JitStress: "1"}}
  jitstress2: {with: no_tiered_compilation, env: {DOTNET_JitStress: "2"}}
  jitstress1_tiered: {env: {DOTNET_JitStress: "1", DOTNET_TieredCompilation: "1"}}
  jitstress2_tiered: {env: {DOTNET_JitStress: "2", DOTNET_TieredCompilation: "1"}}
  jitstress_random_1: {with: no_tiered_compilation, env: {DOTNET_JitStress: "{seed:x}"}}
  jitstressregs3: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "3"}}
  jitstressregs8: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "8"}}
  jitstressregs0x80: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "0x80"}}
  tailcallstress: {with: no_tiered_compilation, env: {DOTNET_TailcallStress: "1"}}
  disabler2r: {with: no_tiered_compilation, env: {DOTNET_ReadyToRun: "0"}}
  heapverify1: {with: no_tiered_compilation, env: {DOTNET_HeapVerify: "1"}}
  gcstress0x3: {with: no_tiered_compilation, env: {DOTNET_GCStress: "0x3"}}
  gcstress0xc: {with: no_tiered_compilation, env: {DOTNET_GCStress: "0xC"}}
  gcstress0xc_jitstress2: {with: [gcstress0xc, jitstress2]}
  jitstress_isas_nohwintrinsic: {with: no_tiered_compilation, env: {DOTNET_EnableHWIntrinsic: "0"}}
  jitosr_stress:
    env:
      DOTNET_TC_OnStackReplacement: "1"
      DOTNET_TC_OnStackReplacement_InitialCounter: "1"
      DOTNET_OSR_HitLimit: "1"
      DOTNET_TieredCompilation: "1"
      DOTNET_TC_QuickJitForLoops: "1"
  defaultpgo: {env: {DOTNET_TieredPGO: "1", DOTNET_TieredCompilation: "1", DOTNET_TC_QuickJitForLoops: "1"}}
  fullpgo: {with: defaultpgo, env: {DOTNET_ReadyToRun: "0", DOTNET_JitProfileCasts: "1"}}

spare:
  jitstressregs1: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "1"}}
  jitstressregs2: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "2"}}
  jitstressregs4: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "4"}}
  jitstressregs0x10: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "0x10"}}
  jitstressregs0x1000: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "0x1000"}}
  jitstressregs0x2000: {with: no_tiered_compilation, env: {DOTNET_JitStressRegs: "0x2000"}}
  forcerelocs: {with: no_tiered_compilation, env: {DOTNET_ForceRelocs: "1"}}
  gcstress0xf: {with: no_tiered_compilation, env: {DOTNET_GCStress: "0xF"}}
  jitstress_random_2: {with: jitstress_random_1}
  jitstress2_jitstressregs1: {with: [jitstress2, jitstressregs1]}
  jitstress2_jitstressregs2: {with: [jitstress2, jitstressregs2]}
  jitstress2_jitstressregs3: {with: [jitstress2, jitstressregs3]}
  jitstress2_jitstressregs4: {with: [jitstress2, jitstressregs4]}
  jitstress2_jitstressregs8: {with: [jitstress2, jitstressregs8]}
  jitstress2_jitstressregs0x10: {with: [jitstress2, jitstressregs0x10]}
  jitstress2_jitstressregs0x80: {with: [jitstress2, jitstressregs0x80]}
  jitstress2_jitstressregs0x1000: {with: [jitstress2, jitstressregs0x1000]}
  jitstress2_jitstressregs0x2000: {with: [jitstress2, jitstressregs0x2000]}
  jitstressregs1_x86_noavx: {with: jitstressregs1, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs2_x86_noavx: {with: jitstressregs2, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs3_x86_noavx: {with: jitstressregs3, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs4_x86_noavx: {with: jitstressregs4, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs8_x86_noavx: {with: jitstressregs8, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs0x10_x86_noavx: {with: jitstressregs0x10, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs0x80_x86_noavx: {with: jitstressregs0x80, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs0x1000_x86_noavx: {with: jitstressregs0x1000, env: {DOTNET_EnableAVX: "0"}}
  jitstressregs0x2000_x86_noavx: {with: jitstressregs0x2000, env: {DOTNET_EnableAVX: "0"}}
  gcstress0xc_disabler2r: {with: [gcstress0xc, disabler2r]}
  gcstress0xc_disabler2r_jitstress2: {with: [gcstress0xc, disabler2r, jitstress2]}
  gcstress0xc_disabler2r_heapverify1: {with: [gcstress0xc, disabler2r, heapverify1]}
  gcstress0xc_jitstress1: {with: [gcstress0xc, jitstress1]}
  gcstress0xc_tailcallstress: {with: [gcstress0xc, tailcallstress]}
  gcstress0xc_jitminopts_heapverify1: {with: [gcstress0xc, jitminopts, heapverify1]}
  jitstress_isas_x86_noavx: {with: no_tiered_compilation, env: {DOTNET_EnableAVX: "0"}}
  jitstress_isas_x86_noavx2: {with: no_tiered_compilation, env: {DOTNET_EnableAVX2: "0"}}
  jitstress_isas_x86_noavx512: {with: no_tiered_compilation, env: {DOTNET_EnableAVX512: "0"}}
  jitstress_isas_x86_nosse3: {with: no_tiered_compilation, env: {DOTNET_EnableSSE42: "0"}}
  jitstress_isas_x86_evex:
    with: no_tiered_compilation
    env: {DOTNET_JitStressEvexEncoding: "1", DOTNET_PreferredVectorBitWidth: "512"}
  jitstress_isas_x86_vectort128:
    with: no_tiered_compilation
    env: {DOTNET_JitStressEvexEncoding: "1", DOTNET_MaxVectorTBitWidth: "128"}
  jitstress_isas_x86_vectort512:
    with: no_tiered_compilation
    env: {DOTNET_JitStressEvexEncoding: "1", DOTNET_PreferredVectorBitWidth: "512", DOTNET_MaxVectorTBitWidth: "512"}
  jitstress_isas_x86_noavx512_vectort128:
    with: no_tiered_compilation
    env: {DOTNET_EnableAVX512: "0", DOTNET_MaxVectorTBitWidth: "128"}
  jitstress_isas_1_x86_noavx: {with: [jitstress1, jitstress_isas_x86_noavx]}
  jitstress_isas_1_x86_noavx2: {with: [jitstress1, jitstress_isas_x86_noavx2]}
  jitstress_isas_1_x86_noavx512: {with: [jitstress1, jitstress_isas_x86_noavx512]}
  jitstress_isas_1_x86_nosse3: {with: [jitstress1, jitstress_isas_x86_nosse3]}
  jitstress_isas_1_x86_evex: {with: [jitstress1, jitstress_isas_x86_evex]}
  jitstress_isas_1_x86_vectort128: {with: [jitstress1, jitstress_isas_x86_vectort128]}
  jitstress_isas_1_x86_vectort512: {with: [jitstress1, jitstress_isas_x86_vectort512]}
  jitstress_isas_1_x86_noavx512_vectort128: {with: [jitstress1, jitstress_isas_x86_noavx512_vectort128]}
  jitstress_isas_2_x86_noavx: {with: [jitstress2, jitstress_isas_x86_noavx]}
  jitstress_isas_2_x86_noavx2: {with: [jitstress2, jitstress_isas_x86_noavx2]}
  jitstress_isas_2_x86_noavx512: {with: [jitstress2, jitstress_isas_x86_noavx512]}
  jitstress_isas_2_x86_nosse3: {with: [jitstress2, jitstress_isas_x86_nosse3]}
  jitstress_isas_2_x86_evex: {with: [jitstress2, jitstress_isas_x86_evex]}
  jitstress_isas_2_x86_vectort128: {with: [jitstress2, jitstress_isas_x86_vectort128]}
  jitstress_isas_2_x86_vectort512: {with: [jitstress2, jitstress_isas_x86_vectort512]}
  jitstress_isas_2_x86_noavx512_vectort128: {with: [jitstress2, jitstress_isas_x86_noavx512_vectort128]}
  jitelthookenabled: {with: no_tiered_compilation, env: {DOTNET_JitELTHookEnabled: "1"}}
  jitelthookenabled_tiered: {env: {DOTNET_JitELTHookEnabled: "1", DOTNET_TieredCompilation: "1"}}
  jitosr_stress_random: {with: jitosr_stress, env: {DOTNET_OSR_HitLimit: "2", DOTNET_JitRandomOnStackReplacement: "15"}}
  jit_stress_splitting:
    with: no_tiered_compilation
    env: {DOTNET_JitFakeProcedureSplitting: "1", DOTNET_JitStressProcedureSplitting: "1"}
  jitpartialcompilation:
    env: {DOTNET_TC_PartialCompilation: "1", DOTNET_TieredCompilation: "1", DOTNET_TC_QuickJitForLoops: "1"}
  jitpartialcompilation_pgo: {with: jitpartialcompilation, env: {DOTNET_TieredPGO: "1"}}
  jitpartialcompilation_pgo_stress_random:
    with: jitpartialcompilation_pgo
    env: {DOTNET_JitRandomPartialCompilation: "15"}
  jitobjectstackallocation: {with: no_tiered_compilation, env: {DOTNET_JitObjectStackAllocation: "1"}}
  jitphysicalpromotion_only: {with: no_tiered_compilation, env: {DOTNET_JitStressModeNames: "STRESS_NO_OLD_PROMOTION"}}
  jitphysicalpromotion_full:
    with: no_tiered_compilation
    env: {DOTNET_JitStressModeNames: "STRESS_PHYSICAL_PROMOTION_COST STRESS_NO_OLD_PROMOTION"}
  jitcfg: {with: no_tiered_compilation, env: {DOTNET_JitForceControlFlowGuard: "1"}}
  jitcfg_dispatcher_always: {with: jitcfg, env: {DOTNET_JitCFGUseDispatcher: "1"}}
  jitcfg_dispatcher_never: {with: jitcfg, env: {DOTNET_JitCFGUseDispatcher: "0"}}
  jitcfg_gcstress0xc: {with: [jitcfg, gcstress0xc]}
  fullpgo_methodprofiling:
    with: defaultpgo
    env: {DOTNET_ReadyToRun: "0", DOTNET_JitDelegateProfiling: "1", DOTNET_JitVTableProfiling: "1"}
  fullpgo_methodprofiling_always_optimized:
    with: fullpgo_methodprofiling
    env:
      DOTNET_TieredPGO_InstrumentedTierAlwaysOptimized: "1"
      DOTNET_JitGuardedDevirtualizationMaxTypeChecks: "3"
      DOTNET_JitProfileCasts: "1"
  fullpgo_random_gdv:
    with: defaultpgo
    env:
      DOTNET_ReadyToRun: "0"
      DOTNET_JitRandomGuardedDevirtualization: "1"
      DOTNET_JitRandomlyCollect64BitCounts: "1"
  fullpgo_random_gdv_methodprofiling_only:
    with: [fullpgo_random_gdv, fullpgo_methodprofiling]
    env: {DOTNET_JitClassProfiling: "0"}
  fullpgo_random_gdv_edge: {with: fullpgo_random_gdv, env: {DOTNET_JitRandomEdgeCounts: "1"}}
  syntheticpgo:
    env:
      DOTNET_ReadyToRun: "0"
      DOTNET_JitSynthesizeCounts: "1"
      DOTNET_JitCheckSynthesizedCounts: "1"
      DOTNET_TieredCompilation: "1"
      DOTNET_TC_QuickJitForLoops: "1"
  syntheticpgo_blend: {with: syntheticpgo, env: {DOTNET_JitSynthesizeCounts: "3", DOTNET_TieredPGO: "1"}}
  jitrlcse: {with: no_tiered_compilation, env: {DOTNET_JitRLCSEGreedy: "1"}}
  jitoptrepeat:
    with: no_tiered_compilation
    env: {DOTNET_JitEnableOptRepeat: "1", DOTNET_JitOptRepeat: "*", DOTNET_JitOptRepeatCount: "2"}
  gcstandalone: {with: no_tiered_compilation, env: {DOTNET_GCName: "libclrgc.so"}}
  gcstandaloneserver: {with: gcstandalone, env: {DOTNET_gcServer: "1"}}

accepts:
  - '(DOTNET|COMPlus)_(JitStress\w*|JitRandom\w+|JITMinOpts|TailcallStress|GCStress|HeapVerify|GCgen0size|gcServer|gcConcurrent)=(0x)?[[:xdigit:]]+'
  - '(DOTNET|COMPlus)_(Tiered\w+|TC_\w+|OSR_\w+|ReadyToRun|ZapDisable|Enable(AVX|SSE|Arm64|HWIntrinsic)\w*)=(0x)?[[:xdigit:]]+'
  - 'DOTNET_JitStressModeNames(Not|Allow)?=STRESS_[\w ]+'
  - 'DOTNET_GCName=(libclrgc(exp)?\.(so|dylib)|clrgc(exp)?\.dll)'

switches:
  - DOTNET_JITMinOpts=1
  - DOTNET_TieredCompilation=0
  - DOTNET_TieredPGO=0
  - DOTNET_TC_OnStackReplacement=0
  - DOTNET_ReadyToRun=0
  - DOTNET_EnableHWIntrinsic=0
  - DOTNET_JitNoInline=1
  - DOTNET_gcConcurrent=0

# Ranges of method hashes.
knobs:
  - {setting: "DOTNET_JitStressRange={low:x}-{high:x}", high: 0xffffffff}
  - {setting: "DOTNET_JitStressRegsRange={low:x}-{high:x}", high: 0xffffffff}
  - {setting: "DOTNET_JitOnlyOptimizeRange={low:x}-{high:x}", high: 0xffffffff}
