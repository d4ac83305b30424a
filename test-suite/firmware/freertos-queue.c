/* Any five operations on a queue of FreeRTOS keep its items in order; see docs/firmware.md. */
#include <klee/klee.h>

#include "FreeRTOS.h"
#include "queue.h"

enum { CAPACITY = 2, STEPS = 5 };

int main(void) {
  QueueHandle_t queue = xQueueCreate(CAPACITY, sizeof(int));
  int sent[STEPS], first = 0, end = 0;
  for (int step = 0; step < STEPS; step++) {
    int item = klee_int("item");
    if (klee_range(0, 2, "sends")) {
      klee_assert(xQueueSend(queue, &item, 0) == (end - first < CAPACITY));
      if (end - first < CAPACITY) sent[end++] = item;
    } else {
      klee_assert(xQueueReceive(queue, &item, 0) == (first < end));
      klee_assert(first == end || item == sent[first++]);
    }
  }
  vQueueDelete(queue);
}
