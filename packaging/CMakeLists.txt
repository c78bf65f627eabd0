configure_file(rocs-watch.service.in rocs-watch.service @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rocs-watch.service DESTINATION lib/systemd/system COMPONENT cli)
