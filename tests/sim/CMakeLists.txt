add_library(simulation STATIC simulation.c study.c world.c)
target_link_libraries(simulation PUBLIC core)

foreach(name hunt_test pause_test study_test)
  add_executable(sim_${name} ${name}.c)
  target_link_libraries(sim_${name} PRIVATE simulation unit_support)
  add_test(NAME sim_${name} COMMAND sim_${name})
endforeach()

add_executable(search_bench search_bench.c plot.c)
target_link_libraries(search_bench PRIVATE simulation)
