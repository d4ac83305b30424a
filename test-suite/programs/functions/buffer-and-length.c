// klee: --function=field_length
// status: 2
// The second byte is read before the length is checked.
#include <stddef.h>
#include <stdint.h>

int field_length(const uint8_t *packet, size_t size) {
  if (size < 1) return -1;
  return packet[0] & 0x80 ? packet[1] : packet[0]; //~ ptr
}
