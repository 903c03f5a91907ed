name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # The tests know the faults of this release's drivers and validation layer.
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add clippy rustfmt
      - run: apt-get update
      - run: .ci/run

  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, macos-14]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      # These machines have no driver, so only what needs none runs.
      - run: cargo test --locked -p ppgraph -p ppgraph-shaders -p ppgraph-seal --lib --bins
      - run: cmake -S tests/link -B build
      - run: cmake --build build --config Debug
      - run: ctest --test-dir build --build-config Debug --output-on-failure

  android:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { abi: arm64-v8a, target: aarch64-linux-android }
          - { abi: armeabi-v7a, target: armv7-linux-androideabi }
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add ${{ matrix.target }}
      - run: >
          cmake -S tests/link -B build -DCMAKE_BUILD_TYPE=Release -DANDROID_ABI=${{ matrix.abi }} -DANDROID_PLATFORM=28
          --toolchain "$ANDROID_NDK_HOME/build/cmake/android.toolchain.cmake"
      - run: cmake --build build
      - name: Check the alignment for 16 KB pages
        run: test "$(readelf -lW build/ppgraph/libppgraph.so | awk '$1 == "LOAD" { print $NF }' | sort -u)" = 0x4000
