# What `cmake --install` puts in place for the worker. A component is named as its Debian package is.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME heisen-worker)

install(TARGETS heisen-worker)
install(FILES docs/heisen-worker.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES config/systemd/heisen-worker.service DESTINATION lib/systemd/system)
install(FILES config/systemd/heisen-worker.sysusers DESTINATION lib/sysusers.d RENAME heisen-worker.conf)
install(FILES config/systemd/worker.env DESTINATION ${CMAKE_INSTALL_DATADIR}/heisen)

# Both shells can read the options from --help.
file(CONFIGURE OUTPUT completions/heisen-worker CONTENT "complete -F _longopt heisen-worker\n")
file(CONFIGURE OUTPUT completions/_heisen-worker CONTENT "#compdef heisen-worker\n_gnu_generic\n")
set(completions ${PROJECT_BINARY_DIR}/completions)
install(FILES ${completions}/heisen-worker DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completions}/_heisen-worker DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
