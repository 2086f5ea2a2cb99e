# Tells humanize-bot's conductor to look at reviews and merge groups. Written by `humanize-bot setup`.
# GitHub runs the pull request's own copy of this file, so it has no permissions, and its end is only a hint.
name: humanize relay
run-name: "humanize relay #${{ github.event.pull_request.number }}"

on:
  pull_request_review:
    types: [submitted]
  merge_group:

permissions: {}

jobs:
  relay:
    name: humanize relay
    if: >-
      github.event_name == 'merge_group'
      || github.event.sender.type == 'User' && (
        startsWith(github.event.pull_request.head.ref, 'humanize/')
        || contains(github.event.pull_request.labels.*.name, 'humanize')
        || contains(github.event.review.body, '/humanize'))
    runs-on: ubuntu-slim
    timeout-minutes: 5
    cache-mode: none
    steps:
      - run: "true"
