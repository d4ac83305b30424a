/* Error messages on stderr. */
#include <errno.h>
#include <error.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void (*error_print_progname)(void);
unsigned error_message_count;
int error_one_per_line;

static void print_program_name(const char *separator) {
  fflush(stdout);
  if (error_print_progname)
    error_print_progname();
  else
    fprintf(stderr, "%s:%s", program_invocation_name, separator);
}

static void finish(int status, int error_number, const char *format, va_list arguments) {
  vfprintf(stderr, format, arguments);
  error_message_count++;
  if (error_number)
    fprintf(stderr, ": %s", strerror(error_number));
  fputs("\n", stderr);
  fflush(stderr);
  if (status)
    exit(status);
}

void error(int status, int error_number, const char *format, ...) {
  print_program_name(" ");
  va_list arguments;
  va_start(arguments, format);
  finish(status, error_number, format, arguments);
  va_end(arguments);
}

void error_at_line(int status, int error_number, const char *file, unsigned line,
                   const char *format, ...) {
  static const char *last_file;
  static unsigned last_line;
  if (error_one_per_line) {
    if (line == last_line && (file == last_file || (file && last_file && !strcmp(file, last_file))))
      return;
    last_file = file;
    last_line = line;
  }
  print_program_name("");
  fprintf(stderr, file ? "%s:%u: " : " ", file, line);
  va_list arguments;
  va_start(arguments, format);
  finish(status, error_number, format, arguments);
  va_end(arguments);
}
