#!/usr/bin/env bash
# Installs what one job needs, by version and hash, under the runner's temporary folder. All parts run side by side.
set -euo pipefail
umask 022
token=${HUMANIZE_FETCH_TOKEN:-}
unset HUMANIZE_FETCH_TOKEN # only git gets it
source=$(cd "$(dirname "$0")/.." && pwd)
target=$RUNNER_TEMP/humanize
mkdir -p "$target/artifact" "$target/cli"
cd "$target"

# The system's own comes first, since a trusted step may have put the project's older Python on PATH.
find_python() {
  for python in /usr/bin/python3 python3 python3.{14,13,12,11}; do
    "$python" -I -c 'import pip, sys, venv; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
  done
  echo "::error::This runner has no Python 3.11 or newer with pip. Install one, in a trusted step or on the host."
  exit 1
}

# Into the folder $1, those lines of the lock that grep picks with the option $2. The rest are pip's options.
# It gives way to npm, which takes longest.
install_packages() {
  grep "$2" '^pydantic-core==' "$source/action/locks/${HUMANIZE_LOCK:-python}.txt" >"$1.txt"
  nice "$python" -I -m pip install --quiet --disable-pip-version-check --root-user-action ignore --no-cache-dir \
    --no-compile --require-hashes --no-deps --only-binary :all: --target "$1" --requirement "$1.txt" "${@:3}"
}

# Only the vendor's own package may run its install script: those of its dependencies download unpinned files.
# It is allowed by name, since npm matches no version against a lock that names no registry.
install_cli() {
  cp "$source/action/locks/$1.json" cli/package-lock.json
  printf '{"dependencies": {"%s": "%s"}, "allowScripts": {"%s": true}}' "${2%@*}" "${2##*@}" "${2%@*}" >cli/package.json
  local options=(--prefix cli --cache npm-cache --no-audit --no-fund --no-update-notifier)
  npm ci "${options[@]}" --ignore-scripts
  if grep -q hasInstallScript cli/package-lock.json; then npm rebuild "${options[@]}" "${2%@*}"; fi
}

# bubblewrap isolates the agents. OpenCode would download ripgrep, which their closed network refuses.
install_programs() {
  local missing=() apt=(sudo -n apt-get --quiet --yes -o DPkg::Lock::Timeout=120)
  command -v bwrap >/dev/null || missing+=(bubblewrap)
  [ "$HUMANIZE_VENDOR" != opencode ] || command -v rg >/dev/null || missing+=(ripgrep)
  [ ${#missing[@]} = 0 ] || "${apt[@]}" install "${missing[@]}" || { "${apt[@]}" update && "${apt[@]}" install "${missing[@]}"; }
}

find_python
parts=()
# A host that outlives the job is left alone. If this fails, the turn does, where a maintainer will read why.
if [ "${HUMANIZE_ISOLATES:-}" = true ] && [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
  { install_programs >/dev/null || true; } & parts+=($!)
fi
install_packages packages --invert-match & parts+=($!)
# pip holds each of the 15,000 wheels of pydantic-core against every platform that it could use, unless it is told one.
platform=--platform=manylinux_2_17_$HOSTTYPE
[ "$OSTYPE" = linux-gnu ] || platform=
install_packages core --regexp ${platform:+"$platform"} & parts+=($!)
if [ -n "$token" ]; then
  # The job borrows these objects, and fetches whatever they lack. So a failure here costs only time.
  { bash "$source/action/git/fetch_history.sh" history.git <<<"$token" || true; } & parts+=($!)
fi
while read -r vendor package <&3; do
  [ "$vendor" = "$HUMANIZE_VENDOR" ] || continue
  if command -v npm >/dev/null; then
    install_cli "$vendor" "$package" & parts+=($!)
  else # go on, so that the turn fails where a maintainer will read why
    echo "::warning::This runner has no npm to install $package. Add Node 20 or newer in a trusted step."
  fi
done 3<"$source/action/agents/pins.txt"
"$python" -I -m venv --without-pip venv
for part in "${parts[@]}"; do wait "$part"; done
printf '%s\n' "$source" "$target"/{packages,core} >"$(echo venv/lib/python*/site-packages)/humanize.pth"

# Codex's sandbox needs user namespaces, which Ubuntu withholds.
restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
if [ "$HUMANIZE_VENDOR" = openai ] && [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ -e $restriction ]; then
  echo 0 | sudo -n tee $restriction >/dev/null
fi
