name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # The lab boots Debian 12's kernel and uses the container's own files.
      image: debian:12
      options: --shm-size=2g
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/rdma-lab
            /root/.m2/repository
          key: ${{ hashFiles('**/pom.xml', 'bin/rdma-lab', 'bin/valkey-rdma') }}
      - run: .ci/run
