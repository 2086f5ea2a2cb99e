name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: check
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    container:
      image: mambaorg/micromamba:2-debian12 # .ci/run wants Debian and micromamba
      options: --user root --privileged --init # the isolation tests start users and namespaces
    env:
      HUMANIZE_TEST_NO_SKIPS: "" # one test reads real plans that are not ours to publish
    steps:
      - name: Install git, Python and Node
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends ca-certificates git python3-venv sudo
          micromamba create -y -q -p /opt/node -c conda-forge nodejs=22
          ln -s /opt/node/bin/node /opt/node/bin/npm /usr/local/bin/
          git config --system --add safe.directory '*'
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0 # one test runs the released actions
      - run: bash .ci/run
