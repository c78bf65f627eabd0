configure_file(config.h.in config.h)

# conf/rocs.json is the one source of the built-in policy.
set(builtin ${PROJECT_SOURCE_DIR}/conf/rocs.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${builtin})
file(READ ${builtin} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(GENERATE OUTPUT builtin_policy.inc CONTENT "${bytes}\n")

add_library(rocs_common STATIC)
rocs_sources(rocs_common)
target_include_directories(rocs_common PUBLIC . ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(rocs_common SYSTEM PUBLIC ${SLURM_INCLUDE_DIR})
target_link_libraries(rocs_common PUBLIC PkgConfig::JANSSON Threads::Threads ${CMAKE_DL_LIBS})
