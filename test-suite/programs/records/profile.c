// paths: 4
// complete: yes
// The profile adds up to the run's totals, and a call carries what was spent below it.
// RUN: sum() { awk -v column=$1 '/^calls=/ { getline; next } /^[0-9]/ { sum += $column } END { print sum }' out/run.istats; }; \
// RUN:   test "$(sum 7),$(sum 3),$(sum 11),$(sum 4)" = \
// RUN:     "$(klee-stats --table-format=csv --print-columns=Instrs,ICovered,IUncovered,BrConditional out | tail -1)"
// RUN: %check < out/run.istats
// RUN: %klee --output-dir=timed --track-instruction-time program.bc
// RUN: %check < timed/run.istats
// RUN: awk '/^cfn=spin/ { getline; getline; cost[++calls] = $7; time = $5 } \
// RUN:   END { exit !(calls == 2 && cost[2] > 500 * cost[1] && time > 0) }' timed/run.istats
// RUN: %klee --output-dir=flat --use-call-paths=false program.bc
// RUN: not grep -q ^calls= flat/run.istats
// RUN: %klee --output-dir=none --output-stats=false --output-istats=false program.bc
// RUN: test ! -e none/run.stats -a ! -e none/run.istats
// CHECK: events: Icov Forks Ireal Itime I UCdist
#include <klee/klee.h>

static int is_positive(int value) {
  if (value > 0)
    return 1;
  return 0;
}

static int descend(int depth, int value) {
  return depth ? descend(depth - 1, value) : is_positive(value);
}

static void spin(int turns) {
  while (turns--)
    ;
}

// CHECK-LABEL: {{^}}fn=main
int main(void) {
  int first = klee_int("first"), second = klee_int("second");
  int (*test)(int) = is_positive;
  spin(0);
  spin(10000);
  // CHECK:      cfn=descend
  // CHECK-NEXT: calls=1 {{[0-9]+}} 25
  // CHECK-NEXT: {{^[0-9]+}} [[@LINE+1]] {{[0-9]+}} 1 {{.*}} 1 1 0 {{[0-9]+ $}}
  int sum = descend(3, first);
  // CHECK:      cfn=is_positive
  // CHECK-NEXT: calls=2 {{[0-9]+}} 19
  // CHECK-NEXT: {{^[0-9]+}} [[@LINE+1]] {{[0-9]+}} 2 {{.*}} 2 2 0 {{[0-9]+ $}}
  return sum + test(second);
}
