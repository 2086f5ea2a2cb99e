# Decides for humanize-bot, which has no server here. Written by `humanize-bot setup`.
# It holds the App's key, so it must never check out or run this repository's code. Add no steps to it.
name: humanize conductor

# zizmor flags `pull_request_target` and `workflow_run`. Both run this file from the default branch,
# and nothing here reads a pull request's code.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [labeled, unlabeled, edited, closed, reopened, deleted, transferred]
  issue_comment:
    types: [created, deleted]
  pull_request_target:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled, closed]
  push:
    branches: ["HUMANIZE_BRANCH"]
  check_run:
    types: [rerequested]
  check_suite:
    types: [completed]
  status:
  workflow_run:
    workflows: [humanize, humanize relay, "**", "!humanize conductor*", "!humanize timer*"]
    types: [completed]
  workflow_dispatch:
    inputs:
      probe: {description: Set only by `humanize-bot doctor --run`, default: ""}

permissions: {}

jobs:
  conduct:
    name: humanize conductor
    # A skipped job costs nothing. These lines drop the App's own doings, and what concerns no loop.
    # A workflow's own pushes and pull requests start nothing, so those that may make them are listed by path.
    # Red CI does not say whether its pull request has a loop, so it counts on every one.
    # Dependabot's own events may get no secret, so the end of its CI counts too.
    if: >-
      github.event_name == 'workflow_dispatch'
      || github.event_name == 'push'
      || github.event_name == 'check_run' && startsWith(github.event.check_run.name, 'humanize/')
      || github.event_name == 'workflow_run' && github.event.workflow_run.conclusion != 'skipped' && (
        github.event.workflow_run.path == '.github/workflows/humanize-relay.yml'
        || !startsWith(github.event.workflow_run.path, '.github/workflows/humanize-') && (
          github.event.workflow_run.actor.login == 'HUMANIZE_APP[bot]'
          || github.event.workflow_run.actor.login == 'dependabot[bot]'
          || startsWith(github.event.workflow_run.head_branch, 'humanize/')
          || contains(fromJSON('["failure", "timed_out"]'), github.event.workflow_run.conclusion) && (
            github.event.workflow_run.event == 'pull_request'
            || github.event.workflow_run.head_branch != github.event.repository.default_branch)
          || contains(fromJSON('HUMANIZE_PUSHERS'), github.event.workflow_run.path)))
      || github.event_name == 'check_suite' && github.event.check_suite.app.slug != 'HUMANIZE_APP' && (
        startsWith(github.event.check_suite.head_branch, 'humanize/')
        || contains(fromJSON('["failure", "timed_out"]'), github.event.check_suite.conclusion)
          && github.event.check_suite.head_branch != github.event.repository.default_branch)
      || github.event_name == 'status' && github.event.state != 'pending' && (
        contains(join(github.event.branches.*.name, ' '), 'humanize/')
        || github.event.state != 'success'
          && !contains(github.event.branches.*.name, github.event.repository.default_branch))
      || github.event_name == 'issue_comment' && github.event.sender.type == 'User'
        && (contains(github.event.comment.body, '/humanize')
          || github.event.issue.state == 'open' && (
            contains(github.event.issue.labels.*.name, 'humanize')
            || github.event.issue.user.login == 'HUMANIZE_APP[bot]'))
      || github.event.sender.login != 'HUMANIZE_APP[bot]' && (
        contains(github.event.action, 'labeled') && github.event.label.name == 'humanize'
        || github.event_name == 'issues' && !contains(github.event.action, 'labeled')
          && contains(github.event.issue.labels.*.name, 'humanize')
        || github.event_name == 'pull_request_target' && (
          contains(fromJSON('["opened", "synchronize", "reopened"]'), github.event.action)
          || github.event.changes.base
          || github.event.action == 'closed' && (
            !github.event.pull_request.merged
            || github.event.pull_request.base.ref != github.event.repository.default_branch
            || startsWith(github.event.pull_request.head.ref, 'humanize/')
            || contains(github.event.pull_request.labels.*.name, 'humanize'))))
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    cache-mode: none
    concurrency:
      group: humanize-conductor
      queue: max
    environment:
      name: humanize-conductor
      deployment: false
    steps:
      - uses: HUMANIZE_ACTION
        with:
          step: conduct
          app-id: HUMANIZE_ID
          app-key: ${{ secrets.HUMANIZE_APP_KEY }}
