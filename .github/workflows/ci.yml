name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # The lab boots Debian 12's kernel and uses the container's own files.
      image: debian:12
      # Some tests kill processes and wait for them to be gone, so orphans must be reaped.
      options: --init --shm-size=2g
    env:
      LANG: C.UTF-8
      VALKEY_PINNED_ONLY: "true"
    steps:
      # Without git, the checkout is an archive that has no history.
      - name: Install git
        run: |
          apt-get update -qq
          DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends git ca-certificates zstd
      - uses: actions/checkout@v4
        with:
          # The tests build the last release from history.
          fetch-depth: 0
          persist-credentials: false
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Cache the lab's kernel, Valkey, the last release and Maven's downloads
        uses: actions/cache@v4
        with:
          # Java takes the home folder from the user database, and not from the runner's HOME.
          path: |
            ~/.cache/rdma-lab
            /root/.m2/repository
          key: debian-12-${{ hashFiles('**/pom.xml', 'bin/rdma-lab', 'bin/valkey-rdma', 'test-support/released') }}
          restore-keys: debian-12-
      - run: .ci/run
