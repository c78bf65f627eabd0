# shellcheck shell=bash
# Inside the cluster: nodes that each have a watch and a policy of their own, so that many cases run at once.

RECORDS=/srv/records

# watch_node NAME GRES GRES-CONF-LINE...: adds a node, before the cluster starts.
watch_node() {
    local name=$1 gres=$2 line
    shift 2
    slurm_conf "NodeName=$name NodeAddr=127.0.0.1 Port=$((7100 + $(wc -l </etc/slurm/extra.conf))) Gres=$gres"
    for line; do
        echo "NodeName=$name $line" >>/etc/slurm/gres.conf
    done
}

# driver NODE LINE...: sets what the node's driver reports.
driver() {
    printf '%s\n' "${@:2}" >"/run/rocs-standin/$1.new"
    mv "/run/rocs-standin/$1.new" "/run/rocs-standin/$1"
}

# watch_policy NODE [JQ-FILTER]: gives the node a policy that warns after 2 seconds and cancels after 7.
watch_policy() {
    mkdir -p "/etc/watch/$1"
    ln -sf /etc/slurm/{slurm,gres}.conf "/etc/watch/$1"
    printf '{"watch": {"mode": "cancel", "interval": "0:01", "warn_after": "0:02", "cancel_after": "0:07", "dir": "%s"}}' \
        "$RECORDS" | if (($# > 1)); then jq "$2"; else cat; fi >"/etc/watch/$1/new"
    mv "/etc/watch/$1/new" "/etc/watch/$1/rocs.json"
}

# watch_start NODE [VARIABLE=VALUE...]: starts the node's watch as SlurmUser. daemon_stop watch-NODE stops it.
watch_start() {
    [[ -d /etc/watch/$1 ]] || watch_policy "$1"
    install -d -o slurm "$RECORDS"
    # shellcheck disable=SC2016
    setsid -f bash -c '
        for fd in /proc/$$/fd/*; do fd=${fd##*/}; ((fd > 2)) && exec {fd}>&-; done
        echo $$ >"/run/watch-$0.daemon"; cd /; exec setpriv --reuid slurm --regid slurm --clear-groups "$@"' "$1" \
        env -i "SLURMD_NODENAME=$1" "SLURM_CONF=/etc/watch/$1/slurm.conf" "${@:2}" /usr/bin/rocs watch \
        </dev/null >>"$LOGS/watch-$1.log" 2>&1
}

watch_log() { cat "$LOGS/watch-$1.log"; }

# events NODE JOB: prints the names of the events that the node's watch logged for the job, on one line.
events() { watch_log "$1" | sed -n "s/.* event=\([^ ]*\) job=$2 .*/\1/p" | paste -sd ' '; }

# logged NODE PATTERN: succeeds if the node's log has a line that matches.
logged() { grep -E "$2" "$LOGS/watch-$1.log"; }

# samples NODE JOB: prints the number of samples of the job's first GPU in the record of its first run.
# Tests poll it, and jq is slow to start.
samples() {
    [[ $(<"$RECORDS/job-$2/$1.0.json") =~ \"counts\":\[([0-9,]*) ]] && echo $((0${BASH_REMATCH[1]:++}${BASH_REMATCH[1]//,/+}))
}
