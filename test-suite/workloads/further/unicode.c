/* Shifts, masks and range checks: strict UTF-8 decoding, then encoding. The round trip holds. */
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

#ifndef N
#define N 10
#endif

/* Returns the number of bytes used, or 0 if the sequence is malformed. */
static int decode(const uint8_t *in, int left, uint32_t *point) {
  static const uint32_t least[5] = {0, 0, 0x80, 0x800, 0x10000};
  uint32_t c = in[0];
  int size;
  if (c < 0x80) size = 1;
  else if ((c & 0xE0) == 0xC0) size = 2, c &= 0x1F;
  else if ((c & 0xF0) == 0xE0) size = 3, c &= 0x0F;
  else if ((c & 0xF8) == 0xF0) size = 4, c &= 0x07;
  else return 0;
  if (size > left) return 0;
  for (int i = 1; i < size; i++) {
    if ((in[i] & 0xC0) != 0x80) return 0;
    c = c << 6 | (in[i] & 0x3F);
  }
  if (c < least[size] || c > 0x10FFFF) return 0;
  if (c >= 0xD800 && c <= 0xDFFF) return 0;
  *point = c;
  return size;
}

static int encode(uint32_t c, uint8_t *out) {
  static const uint8_t lead[5] = {0, 0, 0xC0, 0xE0, 0xF0};
  int size = 1;
  if (c >= 0x10000) size = 4;
  else if (c >= 0x800) size = 3;
  else if (c >= 0x80) size = 2;
  for (int i = size - 1; i > 0; i--, c >>= 6) out[i] = 0x80 | (c & 0x3F);
  out[0] = lead[size] | c;
  return size;
}

int main(void) {
  uint8_t text[N], back[N];
  uint32_t points[N];
  klee_make_symbolic(text, sizeof text, "text");
  int count = 0, length = 0;
  for (int at = 0; at < N; count++) {
    int used = decode(text + at, N - at, &points[count]);
    if (!used) return 1;
    at += used;
  }
  for (int i = 0; i < count; i++) length += encode(points[i], back + length);
  assert(length == N);
  for (int i = 0; i < N; i++) assert(back[i] == text[i]);
  return 0;
}
