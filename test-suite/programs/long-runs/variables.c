// No file of a run holds the value of a variable that the program has not read.
//
// The manifest spells each byte as a number, so the search takes both forms.
// RUN: %clang %s -o a.bc
// RUN: echo 'numbers=$(printf %%s "$2" | od -An -v -tu1 | xargs | tr " " ,); \
// RUN:   grep -rq -e "$2" -e "$numbers" "$1"' > holds
// RUN: EARLY_TOKEN=unread-value EARL=unread-too EARLY=first-value LATE=late-value \
// RUN:   klee --max-instructions=300000 --output-dir=run a.bc
// RUN: sh holds run first-value
// RUN: for value in unread-value unread-too late-value; do not sh holds run $value; done
//
// A value that was read comes from the checkpoint, and any other from whoever resumes. Its length
// moves no address, so the path replays.
// RUN: cp -a run set; EARLY=changed LATE=a-value-of-quite-another-length NEW=1 \
// RUN:   klee --resume set 2>&1 | %check --check-prefix=SET
// SET-DAG: first-value a-value-of-quite-another-length none
// SET-DAG: exploration complete
//
// RUN: cp -a run unset; klee --resume unset 2>&1 | %check --check-prefix=UNSET
// UNSET: variable LATE read as empty
//
// What a work unit has read is saved with its run.
// RUN: klee-cluster split run -n 1
// RUN: LATE=unit-value klee-cluster run run/units/unit-0 -- --max-instructions=3000000
// RUN: klee-cluster merge run; sh holds run/checkpoint unit-value
// RUN: klee --resume run 2>&1 | grep 'first-value unit-value none'
//
// The values of --env-file were passed on purpose, and stay through every resumption.
// RUN: printf 'EARLY=a\nLATE=b\n' > variables
// RUN: klee --max-instructions=1000 --env-file=variables --output-dir=given a.bc
// RUN: klee --resume given --max-instructions=1000; klee --resume given | grep 'a b none'
#include <stdio.h>
#include <stdlib.h>

static void spin(void) {
  for (volatile int turns = 0; turns < 300000; turns++) {
  }
}

int main(void) {
  char early[64], late[64];
  snprintf(early, sizeof early, "%s", getenv("EARLY"));
  // The path depends on an address that lies after the variables.
  for (volatile unsigned long turns = (unsigned long)malloc(1) / 16 % 64; turns; turns--) {
  }
  spin();
  snprintf(late, sizeof late, "%s", getenv("LATE"));
  spin();
  printf("%s %s %s\n", early, late, getenv("NEW") ? "new" : "none");
}
