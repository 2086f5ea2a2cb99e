verify:
  - cc -O1 -g -o harness bench/harness.c kernel.c -lm
  - ./harness check
metric:
  run: |
    valgrind -q --tool=callgrind --toggle-collect=moving_mean --callgrind-out-file=profile.out ./harness
    awk '/^totals:/ {print $2}' profile.out
  direction: lower
  margin: 2%
  target: 200000
feedback: callgrind_annotate profile.out
protected: [bench/]
