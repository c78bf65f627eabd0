# shellcheck shell=bash
# What a cluster test can call. A test file starts with `load helpers`, and gets a cluster of its own.
# Tests run as root inside it, and use `as USER` for all that a user would do. The helpers are in
# test/harness: cluster.sh (users, daemons, waiting), jobs.sh (submitting, looking) and admin.sh (policy, restarts).

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

# shellcheck source=test/harness/cluster.sh
source /src/test/harness/cluster.sh

# A file that needs another cluster defines its own setup_file: slurm_conf or write_policy, then cluster_start.
setup_file() { cluster_start; }

# needs_conda: skips the test where the host could not install conda.
needs_conda() { [[ -x /opt/conda/bin/conda ]] || skip "no conda: the host has no micromamba"; }
