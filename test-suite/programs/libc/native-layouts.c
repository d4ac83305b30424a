// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: no
// Structures and constants that musl has differently are glibc's.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <ftw.h>
#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <wchar.h>

static void regular_expressions(void) {
  regex_t pattern;
  regmatch_t groups[3];
  printf("%d ", regcomp(&pattern, "(b+)(c?)", REG_EXTENDED));
  printf("%zu %d ", pattern.re_nsub, regexec(&pattern, "abbd", 3, groups, 0));
  for (int group = 0; group < 3; group++)
    printf("%d-%d ", groups[group].rm_so, groups[group].rm_eo);
  regfree(&pattern);
  char message[64];
  regerror(regcomp(&pattern, "a[b", 0), &pattern, message, sizeof message);
  puts(message);
}

static void multibyte(void) {
  wchar_t wide[4] = {0};
  char bytes[8];
  errno = 0;
  long length = mbrtowc(wide, "\xc3\xa9", 2, &(mbstate_t){0});
  printf("%s %zu %ld %x %d ", nl_langinfo(CODESET), MB_CUR_MAX, length, wide[0], errno);
  printf("%x %d %zd %zd\n", btowc(0xe9), wctomb(bytes, 0xe9), mbstowcs(wide, "a\xc3\xa9", 4),
         mbrlen("a", 1, NULL));
}

static void locales(void) {
  unsetenv("LC_ALL"), unsetenv("LC_CTYPE"), setenv("LANG", "", 1);
  printf("%s %s\n", setlocale(LC_CTYPE, ""), setlocale(LC_ALL, "nowhere"));
  multibyte();
  printf("%s ", setlocale(LC_CTYPE, "C.UTF-8"));
  puts(setlocale(LC_ALL, NULL));
  multibyte();
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  printf("%d %d %g\n", isalpha_l('a', plain), toupper_l('a', plain), strtod_l("1.5", NULL, plain));
  freelocale(plain);
}

/* gnulib reads these fields itself. */
static void stream_fields(void) {
  FILE *file = tmpfile();
  fputs("abcdef", file);
  printf("%td ", file->_IO_write_ptr - file->_IO_write_base);
  rewind(file);
  printf("%c ", __getc_unlocked_body(file));
  printf("%c ", __getc_unlocked_body(file));
  printf("%td %d %d %d ", file->_IO_read_end - file->_IO_read_ptr, !file->_IO_save_base,
         file->_IO_write_ptr == file->_IO_write_base, file->_fileno == fileno(file));
  file->_flags |= _IO_ERR_SEEN;
  printf("%d", ferror(file));
  __putc_unlocked_body('\n', stdout);
  fclose(file);
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place) {
  printf("%d\n", kind == FTW_F);
  return 0;
}

int main(void) {
  regular_expressions();
  locales();
  stream_fields();
  nftw("program.bc", visit, 1, FTW_PHYS);
  struct rusage usage;
  pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  printf("%d %d ", getrusage(RUSAGE_SELF, &usage), pthread_mutex_trylock(&lock));
  printf("%d\n", pthread_mutex_trylock(&lock));
}

// RUN: ./native | diff - stdout
