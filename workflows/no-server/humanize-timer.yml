# Wakes humanize-bot's conductor when a wait is over. Written by `humanize-bot setup`.
# The conductor turns this workflow on only while a loop has a deadline, so it is usually shown as disabled.
name: humanize timer

on:
  schedule:
    - cron: "17,47 * * * *" # only a backstop: GitHub may run it hours late
  workflow_dispatch:

permissions: {}

jobs:
  wait:
    name: humanize timer
    runs-on: ubuntu-slim
    timeout-minutes: 15
    cache-mode: none
    concurrency:
      group: humanize-timer
      cancel-in-progress: true
    permissions:
      actions: write # starts the conductor
      contents: read
    steps:
      - uses: HUMANIZE_ACTION
        with:
          step: timer
