# Finds Slurm's public headers and library, under SLURM_PREFIX alone if that is set. Defines:
#   SLURM_INCLUDE_DIR, SLURM_LIBRARY
#   SLURM_RELEASE              as Slurm writes it: 22.05.8
#   SLURM_PLUGIN_DESTINATION   SLURM_PLUGIN_DIR, or the folder of Slurm's own plugins
#   SLURM_CONF_DIR             where slurm.conf is when SLURM_CONF does not say

if(NOT "${SLURM_PREFIX}" STREQUAL "${SLURM_PREFIX_SEARCHED}")
    unset(SLURM_INCLUDE_DIR CACHE)
    unset(SLURM_LIBRARY CACHE)
    set(SLURM_PREFIX_SEARCHED "${SLURM_PREFIX}" CACHE INTERNAL "")
endif()
if(SLURM_PREFIX)
    set(where PATHS ${SLURM_PREFIX} NO_DEFAULT_PATH)
endif()
find_path(SLURM_INCLUDE_DIR slurm/slurm.h ${where} PATH_SUFFIXES include)
find_library(SLURM_LIBRARY slurm ${where} PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(NOT SLURM_INCLUDE_DIR OR NOT SLURM_LIBRARY)
    message(FATAL_ERROR "Slurm's headers and libslurm were not found. Install libslurm-dev (Debian, Ubuntu) or "
                        "slurm-devel (RPM), or pass -DSLURM_PREFIX=<the folder that holds include/slurm>.")
endif()

file(STRINGS ${SLURM_INCLUDE_DIR}/slurm/slurm_version.h line REGEX "^#define SLURM_VERSION_NUMBER")
string(REGEX MATCH "0x[0-9a-fA-F]+" number "${line}")
math(EXPR major "${number} >> 16")
math(EXPR minor "100 + ((${number} >> 8) & 255)")
math(EXPR micro "${number} & 255")
string(SUBSTRING ${minor} 1 2 minor)
set(SLURM_RELEASE ${major}.${minor}.${micro})
if(SLURM_RELEASE VERSION_LESS 22.05)
    message(FATAL_ERROR "rocs needs Slurm 22.05 or later; ${SLURM_INCLUDE_DIR} has ${SLURM_RELEASE}.")
endif()

get_filename_component(libraries ${SLURM_LIBRARY} DIRECTORY)
if(SLURM_PLUGIN_DIR)
    set(SLURM_PLUGIN_DESTINATION ${SLURM_PLUGIN_DIR})
elseif(IS_DIRECTORY ${libraries}/slurm-wlm OR (NOT SLURM_PREFIX AND EXISTS /etc/debian_version
                                               AND NOT IS_DIRECTORY ${libraries}/slurm))
    set(SLURM_PLUGIN_DESTINATION ${libraries}/slurm-wlm)
else()
    set(SLURM_PLUGIN_DESTINATION ${libraries}/slurm)
endif()

# libslurm holds the path that it was configured with, and no header does.
if(NOT SLURM_CONF_DIR)
    file(STRINGS ${SLURM_LIBRARY} paths REGEX "^/[^% ]*/slurm\\.conf$")
    list(FILTER paths EXCLUDE REGEX "^/run/")
    list(APPEND paths /etc/slurm/slurm.conf)
    list(GET paths 0 path)
    get_filename_component(SLURM_CONF_DIR ${path} DIRECTORY)
endif()

message(STATUS "Slurm ${SLURM_RELEASE}: plugins go to ${SLURM_PLUGIN_DESTINATION}, slurm.conf is in ${SLURM_CONF_DIR}")
