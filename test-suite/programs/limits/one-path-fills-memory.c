// complete-runs: 0 of 6
// A path that alone outgrows --max-memory ends near the cap, however it takes the memory.
// RUN: . %S/inputs/peak.sh; for way in blocks pages locals terms one_copy one_choice; do \
// RUN:   %clang -DWAY=$way %s -o a.bc; \
// RUN:   peak 230 klee --max-memory=170 a.bc | %check; \
// RUN: done
// CHECK: completed paths = 1
// CHECK: generated tests = 2
// CHECK: path cut by --max-memory (x1)
#include <alloca.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

static char from[1 << 30], to[1 << 30];

static void blocks(void) {
  for (;;)
    *(char *)malloc(64) = 1;
}

static void pages(void) {
  for (int at = 0; at < sizeof to; at += 512)
    to[at] = 1;
}

static void locals(void) {
  for (;;)
    *(char *)alloca(8) = 1;
}

static void terms(void) {
  for (unsigned char index = klee_int("index");; index++)
    to[index]++;
}

static void one_copy(void) {
  memset(from + 1, 7, sizeof from - 2);
  memcpy(to + 1, from, sizeof from - 1);
}

static void one_choice(void) { memset(to + (unsigned char)klee_int("offset"), 7, 1 << 29); }

int main(void) {
  if (klee_int("is_greedy"))
    WAY();
  return 0;
}
