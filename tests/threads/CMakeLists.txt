if(NOT HEISEN_SANITIZE STREQUAL "thread")
  # So that the linter knows how they compile.
  add_library(thread_checks OBJECT glib_order.c planted_race.c)
  target_link_libraries(thread_checks PRIVATE base)
  return()
endif()

# Every program gets glib_order.c, in place of the functions that it wraps.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS glib_order.c)
file(STRINGS glib_order.c wrappers REGEX "^WRAP\\(")
list(TRANSFORM wrappers REPLACE "^WRAP\\([^,]*, (g_[a-z_]*),.*" "LINKER:--wrap=\\1")
target_link_options(base INTERFACE ${wrappers} LINKER:--undefined=__tsan_default_suppressions)
target_sources(base PRIVATE glib_order.c)

add_executable(planted_race planted_race.c)
target_link_libraries(planted_race PRIVATE base)
add_test(NAME planted_race COMMAND planted_race)
set_tests_properties(planted_race PROPERTIES PASS_REGULAR_EXPRESSION "global 'unguarded'"
  FAIL_REGULAR_EXPRESSION "global 'guarded'")
