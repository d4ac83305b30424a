// klee: --max-len=2
// status: 2
// complete: yes
// Loops that count, wrap or call as they go nowhere.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

volatile int sink;
struct { size_t records; } statistics;

static int peek(const uint8_t *text, size_t at) {
  uint8_t copy[1];
  return *(uint8_t *)memcpy(copy, text + at, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  unsigned long rounds = 0;
  if (data[0] == 0)
    while (data[1] == 5) rounds++; //~ hang
  if (data[0] == 1)
    for (uint8_t index = 0; index < data[1] + 1; index++) sink = index; //~ hang
  if (data[0] == 2)
    while (peek(data, 1) == ' ') //~ hang
      for (int part = 0; part < 3; part++) statistics.records++;
  return 0;
}
