# shellcheck shell=bash
# Runs test/run's work in parallel and counts the results. A task prints TAP: "ok ..." and "not ok ..." lines.

RESULTS=$CACHE/results
# Set when one task runs at a time. Otherwise each task's output is printed whole, when it ends.
STREAM=

# tasks_begin SLOTS: lets SLOTS tasks run at once. A task takes a line from the pipe, and puts it back.
tasks_begin() {
    mkdir -p "$RESULTS"
    mount -n -t tmpfs results "$RESULTS"
    mkfifo "$RESULTS/slots"
    exec 8<>"$RESULTS/slots"
    seq "$1" >&8
}

# lane TITLE COMMAND...: runs set-up that starts tasks, in the background. If it stops early, that is a failure.
lane() {
    (
        set +e
        (
            set -e
            trap wait EXIT
            "${@:2}"
        )
        # `||` would turn set -e off in the subshell.
        # shellcheck disable=SC2181
        (($? == 0)) || echo "not ok $1" | tee "$(mktemp "$RESULTS/XXXXXX.tap")"
    ) &
}

run_task() {
    local log=$RESULTS/$BASHPID.log start=$SECONDS status=0 verdict=passed
    if [[ $STREAM ]]; then
        say "$1"
        "${@:2}" </dev/null 2>&1 8>&- | tee "$log" || status=$?
    else
        "${@:2}" </dev/null >"$log" 2>&1 8>&- || status=$?
    fi
    if ((status)) && ! grep -q '^not ok ' "$log"; then
        echo "not ok it ended with status $status" >>"$log"
    fi
    ((status == 0)) || verdict=FAILED
    awk -v title="$1" '/^(not )?ok / { print $0 " (" title ")" }' "$log" >"${log%.log}.tap"
    if [[ -z $STREAM ]]; then
        flock "$RESULTS" cat <(echo "== $1: $verdict in $((SECONDS - start)) s") "$log"
    fi
}

# task TITLE COMMAND...: waits for a free slot, then runs COMMAND in the background.
task() {
    read -r -u 8
    (
        trap 'echo >&8' EXIT
        run_task "$@"
    ) &
}

# tasks_end: waits for everything, repeats the failures, and prints the count. Fails if any test did, or none ran.
tasks_end() {
    wait
    touch "$RESULTS/none.tap"
    say "Finished in $SECONDS s"
    awk '/^ok .*# skip/ { skipped++; next } /^ok / { passed++ } /^not ok / { failed++; print }
        END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
              exit failed > 0 || passed + skipped == 0 }' "$RESULTS"/*.tap
}
