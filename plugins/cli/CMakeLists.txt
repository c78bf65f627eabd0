# A library, so that unit tests and fuzz targets can link the command's parts.
add_library(rocs_cli STATIC)
rocs_sources(rocs_cli)
target_include_directories(rocs_cli PUBLIC .)
target_link_libraries(rocs_cli PUBLIC rocs_common ${SLURM_LIBRARY} m)

add_executable(rocs main.c)
target_link_libraries(rocs PRIVATE rocs_cli)
target_link_options(rocs PRIVATE -Wl,--gc-sections)
# A Slurm under a prefix of its own is not on the loader's path.
set_target_properties(rocs PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS rocs DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT cli)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME rocs
        COMPONENT cli)
