scenarios:
  gc: &gc
    env: {DOTNET_GCStress: "0xC"}
  again: *gc
