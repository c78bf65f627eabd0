/* The Slurm release that a plugin was built for, read from its bytes: loading it would run its code. */
#ifndef ROCS_CLI_DOCTOR_PLUGIN_FILE_H
#define ROCS_CLI_DOCTOR_PLUGIN_FILE_H

#include "util/file.h"

#include <stdint.h>

/* Sets `version` to the plugin's `plugin_version`, a SLURM_VERSION_NUM. Returns -1 if the bytes are not a
 * shared object of this machine's kind that has one. */
int plugin_file_version(const struct file *file, uint32_t *version, struct error *error);

#endif
