/* Random operations on streams over files and memory, and the messages that go to stderr. */
#include "case.h"
#include <err.h>
#include <error.h>
#include <netdb.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <unistd.h>

/* The wrappers pass their arguments on as a list. */
#define WITH_LIST(name, type, call)                                                                \
  static int name(FILE *stream, type format, ...) {                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    return call;                                                                                   \
  }

WITH_LIST(print_list, const char *, vfprintf(stream, format, arguments))
WITH_LIST(print_standard_list, const char *, vprintf(format, arguments))
WITH_LIST(print_direct_list, const char *, vdprintf(fileno(stream), format, arguments))
WITH_LIST(scan_list, const char *, vfscanf(stream, format, arguments))
WITH_LIST(scan_standard_list, const char *, vscanf(format, arguments))
WITH_LIST(print_wide_list, const wchar_t *, vfwprintf(stream, format, arguments))
WITH_LIST(print_standard_wide_list, const wchar_t *, vwprintf(format, arguments))
WITH_LIST(scan_wide_list, const wchar_t *, vfwscanf(stream, format, arguments))
WITH_LIST(scan_standard_wide_list, const wchar_t *, vwscanf(format, arguments))
WITH_LIST(warn_list, const char *,
          (stream ? vwarn(format, arguments) : vwarnx(format, arguments), 0))

/* Makes the call with the stream in place of stdin and stdout. */
#define AS_STANDARD(call)                                                                          \
  ({                                                                                               \
    FILE *input = stdin, *output = stdout;                                                         \
    stdin = stdout = stream;                                                                       \
    long result = (long)(call);                                                                    \
    stdin = input, stdout = output;                                                                \
    result;                                                                                        \
  })

#define STEP(number, ...)                                                                          \
  case number:                                                                                     \
    SAY("%.14s", #__VA_ARGS__), errno = 0, __VA_ARGS__;                                            \
    break

/* Only older headers have these. */
char *gets(char *);
int _IO_getc(FILE *), _IO_putc(int, FILE *);

static void read_step(FILE *stream, int step, int count) {
  char *to = room(), *line = count ? NULL : malloc(2);
  size_t size = 2;
  int number = 0;
  long length;
  /* How far a small block grows depends on what the stream has buffered. */
#define SIZE NUMBER(count ? size : (long)size > length)
  switch (step % 16) {
    STEP(0, NUMBER(fgetc(stream)), NUMBER(getc(stream)));
    STEP(1, NUMBER(fgetc_unlocked(stream)), NUMBER(getc_unlocked(stream)));
    STEP(2, NUMBER(AS_STANDARD(getchar())), NUMBER(AS_STANDARD(getchar_unlocked())));
    STEP(3, NUMBER(fread(to, 2, count, stream)), say_bytes(to, 12));
    STEP(4, NUMBER(fread_unlocked(to, 1, count, stream)), say_bytes(to, 6));
    STEP(5, TEXT(fgets(to, count + 1, stream)));
    STEP(6, TEXT(fgets_unlocked(to, count + 2, stream)));
    STEP(7, NUMBER(length = getline(&line, &size, stream)), SIZE,
         TEXT(length > 0 ? line : ""));
    STEP(8, NUMBER(length = (count % 2 ? getdelim : __getdelim)(&line, &size, 'b', stream)),
         SIZE, TEXT(length > 0 ? line : ""));
    STEP(9, NUMBER(ungetc(getc(stream), stream)));
    STEP(10, NUMBER(fscanf(stream, "%d", &number)), NUMBER(number));
    STEP(11, NUMBER(scan_list(stream, "%2c", to)), say_bytes(to, 3));
    STEP(12, NUMBER(AS_STANDARD(scanf("%3s", to))),
         NUMBER(AS_STANDARD(scan_standard_list(stream, " a"))), say_bytes(to, 5));
    STEP(13, NUMBER(getw(stream)));
    STEP(14, NUMBER(__getc_unlocked_body(stream)), NUMBER(_IO_getc(stream)));
    STEP(15, TEXT((char *)AS_STANDARD(gets(to))));
  }
  free(line);
}

static void write_step(FILE *stream, int step, int count) {
  const char *text = "x1\ny22\0z" + count % 3;
  switch (step % 10) {
    STEP(0, NUMBER(fputc('p', stream)), NUMBER(putc(0x1e9, stream)));
    STEP(1, NUMBER(fputc_unlocked('q', stream)), NUMBER(putc_unlocked('\n', stream)));
    STEP(2, NUMBER(AS_STANDARD(putchar('r'))), NUMBER(AS_STANDARD(putchar_unlocked('s'))));
    STEP(3, NUMBER(fwrite(text, 1, count, stream)),
         NUMBER(fwrite_unlocked(text, 2, count / 2, stream)));
    STEP(4, NUMBER(fputs(text, stream)), NUMBER(fputs_unlocked("t", stream)));
    STEP(5, NUMBER(AS_STANDARD(puts(text))));
    STEP(6, NUMBER(fprintf(stream, "%d", count)), NUMBER(print_list(stream, "%.2s", text)));
    STEP(7, NUMBER(AS_STANDARD(print_standard_list(stream, "%3d", count))));
    STEP(8, NUMBER(putw(0x41424344, stream)));
    STEP(9, NUMBER(__putc_unlocked_body('u', stream)), NUMBER(_IO_putc('v', stream)));
  }
}

static void other_step(FILE *stream, int step, int count) {
  fpos_t place;
  switch (step % 9) {
    STEP(0, NUMBER(ftell(stream)), NUMBER(ftello(stream)));
    STEP(1, NUMBER(fseek(stream, count - 1, SEEK_SET)));
    STEP(2, NUMBER(fseeko(stream, count - 3, SEEK_CUR)));
    STEP(3, NUMBER(fseek(stream, -count, SEEK_END)));
    STEP(4, rewind(stream));
    STEP(5, NUMBER(fflush(stream)), NUMBER(fflush_unlocked(stream)));
    STEP(6, count % 2 ? clearerr(stream) : clearerr_unlocked(stream));
    STEP(7, NUMBER(fgetpos(stream, &place) || fsetpos(stream, &place)));
    STEP(8, NUMBER(!!__fwritable(stream)),
         NUMBER(fileno_unlocked(stream) > 0 && __freadable(stream)));
  }
}

static void wide_step(FILE *stream, int step, int count, bool writes) {
  wchar_t *to = room(), c = L"a\n\xe9\x20ac 1"[count];
  int number = 0;
  switch (step % 6 + 6 * writes) {
    STEP(0, NUMBER(fgetwc(stream)), NUMBER(getwc(stream)), NUMBER(AS_STANDARD(getwchar())));
    STEP(1, NUMBER(fgetwc_unlocked(stream)), NUMBER(getwc_unlocked(stream)),
         NUMBER(AS_STANDARD(getwchar_unlocked())));
    STEP(2, say_wide(fgetws(to, count + 2, stream) ?: L"NULL", 9),
         say_wide(fgetws_unlocked(to, 3, stream) ?: L"NULL", 9));
    STEP(3, NUMBER(ungetwc(getwc(stream), stream)));
    STEP(4, NUMBER(fwscanf(stream, L"%d", &number)), NUMBER(scan_wide_list(stream, L"%lc", to)),
         SAY("%d %x", number, *to));
    STEP(5, NUMBER(AS_STANDARD(wscanf(L"%2ls", to))),
         NUMBER(AS_STANDARD(scan_standard_wide_list(stream, L" a"))), NUMBER(*to));
    STEP(6, NUMBER(fputwc(c, stream)), NUMBER(putwc('b', stream)),
         NUMBER(AS_STANDARD(putwchar('c'))));
    STEP(7, NUMBER(fputwc_unlocked(c, stream)), NUMBER(putwc_unlocked('b', stream)),
         NUMBER(AS_STANDARD(putwchar_unlocked('c'))));
    STEP(8, NUMBER(fputws((wchar_t[]){c, 'd', 0}, stream)), NUMBER(fputws_unlocked(L"", stream)));
    STEP(9, NUMBER(fwprintf(stream, L"%3lc%d", c, count)),
         NUMBER(print_wide_list(stream, L"%s", "e")));
    STEP(10, NUMBER(AS_STANDARD(wprintf(L"%g", 1.5))),
         NUMBER(AS_STANDARD(print_standard_wide_list(stream, L"f"))));
    STEP(11, NUMBER(fprintf(stream, "bytes")), NUMBER(fputs("bytes", stream)),
         NUMBER(fwide(stream, 0)));
  }
}

static void say_file(void) {
  FILE *file = fopen("file", "r");
  char *bytes = room();
  say_bytes(bytes, fread(bytes, 1, ROOM, file));
  fclose(file);
}

enum kind { IN_FILE, WIDE_IN_FILE, IN_BUFFER, IN_BLOCK };

static void operate(enum kind kind) {
  static const char *const names[] = {"fopen", "fwide", "fmemopen", "open_memstream"};
  static const char *const modes[] = {"r", "r", "rb", "w", "w", "a", "r+", "w+", "a+"};
  const char *mode = modes[below(kind == WIDE_IN_FILE ? 6 : COUNT(modes))];
  char buffer[200], *block;
  size_t size = below(4) ? 150 : below(12), block_size;
  strcpy(memset(buffer, '~', sizeof buffer), joined("a|b|12|\n| |\xc3\xa9", 8));
  size = *mode == 'r' ? strlen(buffer) : size;
  FILE *stream = fopen("file", "w");
  fputs(buffer, stream), fclose(stream);

  begin(names[kind]);
  say_text(buffer), SAY("%s %zu", mode, size);
  stream = kind == IN_BUFFER  ? fmemopen(buffer, size, mode)
           : kind == IN_BLOCK ? open_memstream(&block, &block_size)
                              : fopen("file", mode);
  if (kind == WIDE_IN_FILE)
    NUMBER(fwide(stream, 1));
  int last = 0;
  for (int steps = between(1, 6); steps; steps--) {
    enum {
      OTHER,
      READ,
      WRITE
    } action = below(4) ? kind == IN_BLOCK              ? WRITE
                          : mode[1] == '+' || !below(9) ? between(READ, WRITE)
                          : *mode == 'r'                ? READ
                                                        : WRITE
                        : OTHER;
    int step = below(720), count = below(6);
    /* C wants a seek between reading and writing. */
    if (kind != WIDE_IN_FILE && action != OTHER && last && last != (int)action)
      NUMBER(fseek(stream, 0, SEEK_CUR));
    last = action ?: last;
    if (kind == WIDE_IN_FILE)
      wide_step(stream, step, count, *mode != 'r');
    else
      (action == READ ? read_step : action == WRITE ? write_step : other_step)(stream, step, count);
    SAY("e%d %d%d%d%d;", errno, feof(stream), ferror(stream), feof_unlocked(stream),
        ferror_unlocked(stream));
  }
  errno = 0;
  NUMBER(fclose(stream)), NUMBER(errno);
  if (kind == IN_BLOCK)
    say_bytes(block, block_size + 1), free(block);
  else if (kind == IN_BUFFER)
    say_bytes(buffer, 40);
  else
    say_file();
  errno = 0;
  end();
}

static void messages(void) {
  FILE *errors = stderr, *stream = stderr = fopen("file", "w");
  int number = between(0, 140);
  program_invocation_name = program_invocation_short_name = "driver";
  begin("perror");
  errno = number, perror(below(2) ? "prefix" : below(2) ? "" : NULL);
  errno = number, warn("%d", number), warnx("%s", "text"), warn(NULL);
  errno = number, warn_list(stream, "a"), warn_list(NULL, "b");
  psignal(between(0, 70), below(2) ? "prefix" : NULL);
  fflush(stream);
  error(0, number, "text"), error_at_line(0, number, "file.c", 7, "%d", 1);
  NUMBER(dprintf(fileno(stream), "%d", 2)), NUMBER(print_direct_list(stream, "%d", 3));
  fclose(stream), stderr = errors;
  say_file();
  errno = 0;
  end();
}

static void run_in_locale(void) {
  REPEAT(40)
  operate(IN_FILE), operate(IN_FILE), operate(WIDE_IN_FILE), operate(IN_BUFFER), operate(IN_BLOCK);
  REPEAT(4) messages();
}

static void run(void) { in_each_locale(run_in_locale); }
