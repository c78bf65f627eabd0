# shellcheck shell=bash

scene "A job takes two GPUs and uses one. The watch, with windows of seconds here, warns it and then cancels it."
# shellcheck source=test/cluster/watch.bash
source /src/test/cluster/watch.bash
cancel_all_jobs
driver mcnode31 'minor=0 percent=92 memory=21000' 'minor=1 percent=0 memory=300'
watch_policy mcnode31 '.watch.cancel_after = "0:04"'
watch_start mcnode31
job=$(submit researcher -t 60 -w mcnode31 --gres=gpu:v100:2 -o idle.out --wrap 'sleep 3600')
wait_for_jobs "$job"
daemon_stop watch-mcnode31
show 'cat idle.out'
SLURM_CONF=/etc/watch/mcnode31/slurm.conf show "rocs job $job"
