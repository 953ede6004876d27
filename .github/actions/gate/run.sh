#!/usr/bin/env bash
# The only step of action.yml. It exits as fjbench compare does.
set -Eeuo pipefail
trap 'echo verdict=error >>"$GITHUB_OUTPUT"; exit 2' ERR # status 1 would mean a regression

base=$GATE_BASE
if [[ -z $base ]]; then
	base=$GATE_EVENT_BASE
	# By default a pull request is checked out merged into its target, which may be
	# newer than the event says. The first push of a branch has a base of zeros.
	if [[ $base =~ ^0*$ || $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
		base=$(git cat-file commit HEAD | sed -n '2s/^parent //p') # a shallow clone hides HEAD^
	fi
fi
if ! git rev-parse --verify --quiet --end-of-options "$base^{commit}" >/dev/null; then
	depth=--no-tags
	if [[ $(git rev-parse --is-shallow-repository) == true ]]; then depth=--depth=1; fi
	git fetch --quiet "$depth" --end-of-options origin "${base#origin/}"
	base=$(git rev-parse FETCH_HEAD)
fi

directory=$(mktemp -d "$RUNNER_TEMP/fjbench.XXXXXX")
GOTOOLCHAIN=auto GOWORK=off GOFLAGS='' go build -C "$GITHUB_ACTION_PATH/../../.." -buildvcs=false -o "$directory/" ./cmd/fjbench

read -r -a arguments <<<"${GATE_PACKAGES//$'\n'/ } ${GATE_FLAGS//$'\n'/ }"
if [[ -n $GATE_BENCH ]]; then arguments+=(--bench "$GATE_BENCH"); fi
status=0
"$directory/fjbench" compare --base "$base" --tolerance "$GATE_TOLERANCE" --format markdown --out "$directory/samples" "${arguments[@]}" \
	2>&1 >"$directory/summary.md" | tee "$directory/log" >&2 || status=$?
if [[ ! -s $directory/summary.md ]]; then
	{ printf '### fjbench compare failed\n\n' && tail -n 50 "$directory/log" | sed 's/^\(# log: \)\{0,1\}/    /'; } >"$directory/summary.md"
fi
tee -a "$GITHUB_STEP_SUMMARY" <"$directory/summary.md"

verdicts=(pass regression error inconclusive)
verdict=${verdicts[status]:-error}
printf 'verdict=%s\nsamples=%s\n' "$verdict" "$directory/samples" >>"$GITHUB_OUTPUT"
if ((status != 0)); then echo "::error title=fjbench gate::The verdict is $verdict. The job summary has the details."; fi
exit "$status"
