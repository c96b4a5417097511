#!/bin/sh
# Runs one share of a command in each task of a Slurm job array:
#
#   sbatch --array=0-15 --wait examples/slurm-array.sh shares dq-sim 2..40 1e8 --runs 100
#   dq-sim --merge shares/*.json
#
#   sbatch --array=0-15 --wait examples/slurm-array.sh hunts dq-check 8 --search hunt
#   grep -l '"verdict":"violated"' hunts/*.json
#
# The first argument is a folder that all the nodes can write. Task I of N runs the
# command with --shard I/N --json, and leaves its output in FOLDER/I-of-N.json. A task
# ends with its command's exit code. To run only some tasks again, say what N was:
#
#   SHARDS=16 sbatch --array=3,7 examples/slurm-array.sh shares dq-sim 2..40 1e8 --runs 100
#
#SBATCH --job-name=dq
#SBATCH --cpus-per-task=1
#SBATCH --output=dq-%A-%a.log
set -u

fail() {
  echo "slurm-array.sh: $1" >&2
  exit 2
}

[ $# -ge 2 ] && [ -n "${SLURM_ARRAY_TASK_ID:-}" ] ||
  fail "usage: sbatch --array=0-LAST slurm-array.sh FOLDER COMMAND ARGUMENTS..."
[ -n "${SHARDS:-}" ] || [ "$SLURM_ARRAY_TASK_COUNT" -eq $((SLURM_ARRAY_TASK_MAX + 1)) ] ||
  fail "the array must run from 0 with no gaps, unless SHARDS is set"

folder=$1
shift
shard=$SLURM_ARRAY_TASK_ID
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
share=$folder/$shard-of-$shards.json
mkdir -p -- "$folder" || exit 2

# A node's other cores belong to other jobs.
GOMAXPROCS=${SLURM_CPUS_PER_TASK:-1} "$@" --shard "$shard/$shards" --json >"$share.part"
code=$?

# A task that printed nothing, as when it was killed, leaves an earlier share alone.
if [ "$code" -ne 2 ] && [ "$code" -le 3 ] && [ -s "$share.part" ]; then
  mv -- "$share.part" "$share" || exit 2
else
  rm -f -- "$share.part"
fi
exit "$code"
