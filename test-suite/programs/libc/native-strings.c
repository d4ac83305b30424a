// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// String and ctype functions, as functions and as macros, give glibc's results.
#define _GNU_SOURCE
#include <ctype.h>
#include <stdio.h>
#include <string.h>

static long place(const void *found, const char *text) {
  return found ? (const char *)found - text : -1;
}

#define CLASS(name) printf("%x %x ", name(c), (name)(c))

int main(void) {
  for (int c = -128; c < 256; c++) {
    CLASS(isalnum), CLASS(isalpha), CLASS(isblank), CLASS(iscntrl), CLASS(isdigit);
    CLASS(isgraph), CLASS(islower), CLASS(isprint), CLASS(ispunct), CLASS(isspace);
    CLASS(isupper), CLASS(isxdigit);
    printf("%d %d %d %d\n", (tolower)(c), (toupper)(c), _tolower(c), _toupper(c));
  }
  static const char *const texts[] = {"", "a", "A", "ab", "abab", "ba", "a/b/", "\xc3\xa9"};
  for (int one = 0; one < 8; one++)
    for (int other = 0; other < 8; other++) {
      const char *text = texts[one], *part = texts[other];
      size_t length = strlen(text);
      printf("%d %d %d %d ", strcmp(text, part), strncmp(text, part, 2), strcasecmp(text, part),
             memcmp(text, part, 1));
      printf("%ld %ld %ld %ld %ld %ld %ld ", place(strchr(text, *part), text),
             place(strrchr(text, *part), text), place(strchrnul(text, *part), text),
             place(strstr(text, part), text), place(strpbrk(text, part), text),
             place(memmem(text, length, part, strlen(part)), text),
             place(memrchr(text, *part, length), text));
      char buffer[12] = "###########";
      printf("%zu %zu %ld ", strspn(text, part), strcspn(text, part),
             place(stpncpy(buffer, text, 3), buffer));
      printf("%s %s ", buffer, basename(text));
      printf("%s\n", strncat(strcpy(buffer, text), part, 3));
    }
}

// RUN: ./native | diff - stdout
