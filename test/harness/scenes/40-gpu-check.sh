# shellcheck shell=bash
scene "A node's driver breaks (here it is a stand-in library, told to report a mismatch). The job stops at once."
echo driver=mismatch >>/run/rocs-standin/mcnode33
show 'srun --time=10 --gres=gpu:v100:2 -w mcnode33 echo training'
sed -i /driver=/d /run/rocs-standin/mcnode33
