#!/usr/bin/env bash
# Clones the default branch's history into the bare repository $1, with the token on standard input.
# A clone, since a fetch would then walk all of it again to check that nothing is missing.
set -euo pipefail
read -r token
basic=$(printf 'x-access-token:%s' "$token" | base64 | tr -d '\n')
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_TERMINAL_PROMPT=0 GIT_CONFIG_COUNT=1
export GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraHeader" GIT_CONFIG_VALUE_0="Authorization: Basic $basic"
export GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=120
exec git -c core.fsync=none clone --quiet --bare --single-branch --template= \
  "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" "$1"
