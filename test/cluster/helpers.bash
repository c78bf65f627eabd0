# shellcheck shell=bash
# What a cluster test can call. A test file starts with `load helpers`, and gets a cluster of its own.
# Tests run as root inside it, and use `as USER` for all that a user would do. test/harness/cluster.sh has
# as, wait_until, slurm_at_least, cluster_start, daemon_start, daemon_stop and daemon_pid.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

# shellcheck source=test/harness/cluster.sh
source /src/test/harness/cluster.sh
# shellcheck source=test/harness/jobs.sh
source /src/test/harness/jobs.sh

# A file that needs another cluster defines its own setup_file: slurm_conf or write_policy, then cluster_start.
setup_file() { cluster_start; }

# needs_conda: skips the test where the host could not install conda.
needs_conda() { [[ -x /opt/conda/bin/conda ]] || skip "no conda: the host has no micromamba"; }

# slurm_conf LINE...: adds lines to the end of slurm.conf, for the next start of the daemons.
slurm_conf() {
    cluster_configure
    printf '%s\n' "$@" >>/etc/slurm/extra.conf
}

# restart_slurmctld: restarts the controller alone, keeping its state.
restart_slurmctld() {
    daemon_stop slurmctld
    daemon_start slurmctld
    wait_until listening 6817 && wait_until squeue || ! cluster_logs
}

# restart_slurm: restarts the controller and every slurmd, as a changed slurm.conf asks.
restart_slurm() {
    local nodes
    mapfile -t nodes < <(cluster_nodes)
    daemon_stop "${nodes[@]}"
    restart_slurmctld
    daemon_start "${nodes[@]}"
    wait_until nodes_ready || ! cluster_logs
}

# plugins on|off: turns both plugins on or off in the running cluster.
plugins() {
    plugins_configure "$1"
    restart_slurmctld
}

# write_policy [JSON]: replaces rocs.json with the argument or standard input, and returns at once. That is
# enough for the SPANK plugin and the command, which read the file each time.
write_policy() {
    if (($#)); then printf '%s\n' "$1"; else cat; fi >/etc/slurm/rocs.json.new
    mv /etc/slurm/rocs.json.new /etc/slurm/rocs.json
}

# set_policy [JSON]: as write_policy, then waits out the two seconds within which the controller must notice.
set_policy() {
    write_policy "$@"
    sleep 2
}

# controller_log: prints slurmctld's log. A node's is $LOGS/NODE.log.
controller_log() { cat "$LOGS/slurmctld.log"; }

# mails: prints each mail sent so far: a line of MailProg's arguments, then the body.
mails() { cat "$LOGS/mail"; }
