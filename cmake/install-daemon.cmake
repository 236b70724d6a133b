# What `cmake --install` puts in place for the daemon and the command line. Follows install-worker.cmake.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME heisen)

install(TARGETS heisen)
install(FILES config/systemd/heisen.service config/systemd/heisen-nightly@.service
  config/systemd/heisen-nightly@.timer DESTINATION lib/systemd/system)
install(FILES config/systemd/heisen.sysusers DESTINATION lib/sysusers.d RENAME heisen.conf)
install(FILES config/systemd/heisen.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/heisen)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN *.1 EXCLUDE)
install(DIRECTORY config/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

# heisen writes the rest itself, so it must be able to run here.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_custom_command(OUTPUT man1/heisen.1 DEPENDS heisen COMMENT "Writing man pages and completions" VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf man1
  COMMAND heisen completion bash > completions/heisen
  COMMAND heisen completion zsh > completions/_heisen
  COMMAND heisen completion fish > completions/heisen.fish
  COMMAND heisen man --folder man1)
add_custom_target(manual ALL DEPENDS man1/heisen.1)
install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION ${CMAKE_INSTALL_MANDIR})
install(FILES ${completions}/heisen DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completions}/_heisen DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${completions}/heisen.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
