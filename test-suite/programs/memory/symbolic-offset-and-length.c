// paths: 2
// complete: yes
// A copy or a fill stays cheap when both its place and its length are symbolic.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

struct message {
  int length;
  char text[];
};

static char buffer[1024], ones[300];

int main(void) {
  int start = klee_range(0, 700, "start"), length = klee_range(1, 300, "length");
  memset(ones, 1, sizeof ones);
  memcpy(buffer + start, ones, length);
  if (buffer[500] != ((start <= 500) & (500 < start + length)))
    klee_abort();

  size_t size = klee_range(1, 1 << 22, "size");
  struct message *message = malloc(sizeof *message + size);
  message->length = 7;
  memset(message->text, 1, size);
  if (message->length != 7 || message->text[0] != 1 || (size > 9 && message->text[9] != 1))
    klee_abort();
  free(message);
}
