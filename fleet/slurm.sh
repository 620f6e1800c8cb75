#!/usr/bin/env bash
# Measures the nodes of a Slurm cluster, one exclusive job each, and merges the records.
set -euo pipefail

usage() {
  cat <<'END'
Usage: slurm.sh [options] [-- flags for bench]

  -p PARTITION  measure this partition's nodes (default: all nodes)
  -n FILE       measure the nodes in FILE, one a line: NODE [USD_PER_HOUR|-] [LABEL]
  -d DIR        where bench-linux-amd64 and bench-linux-arm64 are (default: dist)
  -o FILE       the results file (default: benchmark-results.jsonl)
  -t MINUTES    each job's time limit (default: 30)
  -w SECONDS    give up on nodes that have not started by then (default: 3600)

The nodes must see DIR and the folder of the results file.
Exit code: 0 all nodes measured; 1 some were not; 2 wrong usage.
END
}

die() {
  echo "slurm.sh: $2" >&2
  exit "$1"
}

partition='' node_file='' dist=dist results=benchmark-results.jsonl minutes=30 patience=3600
[[ ${1-} != --help ]] || set -- -h
while getopts :p:n:d:o:t:w:h option; do
  case $option in
  p) partition=$OPTARG ;;
  n) node_file=$OPTARG ;;
  d) dist=$OPTARG ;;
  o) results=$OPTARG ;;
  t) minutes=$OPTARG ;;
  w) patience=$OPTARG ;;
  h) usage && exit ;;
  :) die 2 "-$OPTARG needs a value" ;;
  *) die 2 "unknown option; flags for bench go after --; see slurm.sh -h" ;;
  esac
done
shift $((OPTIND - 1))
[[ $minutes =~ ^[1-9][0-9]*$ && $patience =~ ^[1-9][0-9]*$ ]] || die 2 "-t and -w take a whole number above 0"

# binary_in DIR names the build for the machine that it is called on.
binary_in() {
  case $(uname -m) in
  x86_64) echo "$1/bench-linux-amd64" ;;
  aarch64) echo "$1/bench-linux-arm64" ;;
  *) echo "$1/bench-linux-$(uname -m)" ;;
  esac
}

# job DIR NODE FLAGS... is what a node runs. A record is kept even if bench then fails.
# shellcheck disable=SC2317 # submit sends it to the node as text
job() {
  "$(binary_in "$1")" --json --no-save "${@:3}" >"$2.jsonl" && touch "$2.done"
}

list_nodes() {
  if [[ $node_file ]]; then
    sed -e $'1s/^\xef\xbb\xbf//' -e 's/\r$//' -e '/^[[:space:]]*\(#\|$\)/d' -- "$node_file"
  else
    sinfo --noheader --Node ${partition:+"--partition=$partition"} --format=%N | sort -u
  fi
}

declare -A job_of=() problem_of=()

# submit NODE FLAGS... starts a node's job, or notes why it cannot.
submit() {
  local node=$1 queue state id
  shift
  # A node may be in several partitions; any that is up will do.
  read -r queue state < <(sinfo --noheader --Node --nodes="$node" ${partition:+"--partition=$partition"} \
    --format='%a %R %T' | sed -n 's/^up //p') || state='not in a partition that is up'
  case $state in
  not\ * | down* | drain* | fail* | inval* | *\*)
    problem_of[$node]=${state/%\*/, not responding}
    return
    ;;
  esac
  if id=$(sbatch --parsable --job-name=execbench --partition="$queue" --nodelist="$node" --nodes=1 --exclusive \
    --no-requeue --time="$minutes" --chdir="$fetched" --output="$node.log" /dev/stdin "$dist" "$node" "$@" \
    <<<"#!/usr/bin/env bash"$'\n'"$(declare -f binary_in job)"$'\n''job "$@"'); then
    job_of[$node]=${id%%;*}
    echo "$node: job ${job_of[$node]}"
  else
    problem_of[$node]='sbatch refused the job'
  fi
}

# await returns when no job is left, when interrupted, or when every limit has passed.
await() {
  local ids queued start=$SECONDS
  ids=$(IFS=, && echo "${job_of[*]}")
  while [[ $ids && ! $interrupted ]] && ((SECONDS - start < patience + 60 * minutes + 120)); do
    # The controller may be busy, so an error is no sign that the jobs are over.
    if queued=$(squeue --noheader --me --name=execbench --format=%i); then
      grep -qxE "${ids//,/|}" <<<"$queued" || return 0
    fi
    ((SECONDS - start < patience)) || scancel --quiet --state=PENDING "${job_of[@]}" || true
    sleep $((SECONDS - start < 30 ? 1 : 10)) || true
  done
  [[ ! $ids ]] || scancel --quiet "${job_of[@]}" || true
}

command -v sbatch >/dev/null || die 1 "sbatch is not on PATH"
dist=$(realpath -m -- "$dist")
bench=$(binary_in "$dist")
[[ -x $bench ]] || die 1 "$bench is missing; build it with go run ./tools/release, or give -d"
nodes=$(list_nodes) || die 1 "cannot list the nodes"
[[ $nodes ]] || die 1 "there are no nodes to measure"
declare -A listed=()
while read -r node _; do
  [[ $node =~ ^[[:alnum:]._-]+$ ]] || die 2 "$node_file: '$node' is not one node's name; write NODE PRICE LABEL with spaces between"
  [[ ! ${listed[$node]-} ]] || die 2 "$node_file: $node is listed twice"
  listed[$node]=yes
done <<<"$nodes"

store=$(dirname "$(realpath -m -- "$results")")/fleet-results
mkdir -p "$store"
fetched=$(mktemp -d "$store/slurm-XXXXXX")

interrupted=''
trap 'interrupted=130' INT
trap 'interrupted=143' TERM
trap 'interrupted=129' HUP
while read -r node price label && [[ ! $interrupted ]]; do
  [[ $price != - ]] || price=''
  submit "$node" ${price:+"--price=$price"} ${label:+"--label=$label"} "$@"
done <<<"$nodes"
await

records=()
for node in "${!listed[@]}"; do
  if [[ -s $fetched/$node.jsonl ]]; then records+=("$fetched/$node.jsonl"); fi
  if [[ ${problem_of[$node]-} ]]; then
    continue
  elif [[ ! -e $fetched/$node.log ]]; then
    problem_of[$node]="its job did not start in time, or cannot write to $fetched"
  elif [[ ! -e $fetched/$node.done ]]; then
    problem_of[$node]="$(tail -n 1 "$fetched/$node.log") (see $fetched/$node.log)"
  fi
done

status=$((${#problem_of[@]} > 0))
if ((${#records[@]} > 0)) && ! "$bench" merge --results "$results" "${records[@]}"; then
  # bench refuses the lot if one file is damaged, and has named it. The sound ones go in singly.
  for file in "${records[@]}"; do "$bench" merge --results "$results" "$file" 2>/dev/null || true; done
  status=1
fi
echo "Measured $((${#listed[@]} - ${#problem_of[@]})) of ${#listed[@]} nodes."
for node in "${!problem_of[@]}"; do echo "$node failed: ${problem_of[$node]}"; done | sort >&2
exit "${interrupted:-$status}"
