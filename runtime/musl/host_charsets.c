/* Runs on the host and prints, as C, the names that its iconv knows and the tables of those
 * character sets that add single bytes to ASCII. */
#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum { MOST_TABLES = 250, NO_TABLE = 255, PLANE = 0x10000 };

/* The characters of the bytes from 128 on; zero where there is none. */
static unsigned short tables[MOST_TABLES][128];
static bool is_reversible[MOST_TABLES];
static int table_count;

/* The number of bytes that all of `from` becomes at once, or minus errno. */
static int convert(iconv_t converter, void *from, size_t size, void *to) {
  char *in = from, *out = to;
  size_t room = 4;
  iconv(converter, NULL, NULL, NULL, NULL);
  return iconv(converter, &in, &size, &out, &room) ? -errno : 4 - (int)room;
}

static bool read_table(const char *name, unsigned short table[128]) {
  iconv_t decoder = iconv_open("WCHAR_T", name);
  bool fits = decoder != (iconv_t)-1;
  for (int byte = 0; fits && byte < 256; byte++) {
    wchar_t c = 0;
    int size = convert(decoder, &(char){byte}, 1, &c);
    if (byte < 128)
      fits = size == sizeof c && c == byte;
    else
      fits = size == -EILSEQ || (size == sizeof c && c >= 128 && c < PLANE);
    table[byte % 128] = c;
  }
  if (decoder != (iconv_t)-1)
    iconv_close(decoder);
  return fits;
}

/* Whether encoding is just the table read backwards. */
static bool reverses(const char *name, const unsigned short table[128]) {
  static short bytes[PLANE];
  memset(bytes, -1, sizeof bytes);
  for (int byte = 0; byte < 256; byte++) {
    int c = byte < 128 ? byte : table[byte - 128];
    if (c && bytes[c] >= 0)
      return false;
    bytes[c] = c ? byte : 0;
  }
  iconv_t encoder = iconv_open(name, "WCHAR_T");
  if (encoder == (iconv_t)-1)
    return false;
  bool agrees = true;
  for (wchar_t c = 0; agrees && c < PLANE; c++) {
    unsigned char out[4];
    int size = convert(encoder, &c, sizeof c, out);
    agrees = bytes[c] < 0 ? size == -EILSEQ : size == 1 && *out == bytes[c];
  }
  iconv_close(encoder);
  return agrees;
}

static int table_of(const char *name) {
  if (table_count == MOST_TABLES || !read_table(name, tables[table_count]))
    return NO_TABLE;
  int index = 0;
  while (memcmp(tables[index], tables[table_count], sizeof *tables))
    index++;
  if (index == table_count)
    is_reversible[table_count++] = reverses(name, tables[index]);
  return is_reversible[index] ? index : NO_TABLE;
}

int main(void) {
  FILE *list = popen("iconv -l", "r");
  /* Each name has its length before it and the number of its table after it. */
  printf("#define NO_TABLE %d\n#define CHARSET_NAMES", NO_TABLE);
  for (char name[100]; list && fscanf(list, "%99s", name) == 1;) {
    size_t length = strlen(name);
    while (name[length - 1] == '/')
      name[--length] = '\0';
    printf(" \"\\%03zo%s\\%03o\"", length, name, table_of(name));
  }
  if (!list || pclose(list)) {
    fputs("host_charsets: `iconv -l` failed\n", stderr);
    return 1;
  }
  printf("\n#define CHARSET_TABLES");
  for (int index = 0; index < table_count; index++)
    for (int byte = 0; byte < 128; byte++)
      printf(" %d,", tables[index][byte]);
  printf("\n");
  return fflush(stdout) != 0;
}
