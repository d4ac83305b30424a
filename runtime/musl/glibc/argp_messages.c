/* argp's messages and exits. argp_help.c has the texts of the usage and the help. */
#include <argp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

error_t argp_err_exit_status = 64;

static bool may_print(const struct argp_state *state, const FILE *stream) {
  return stream && !(state && state->flags & ARGP_NO_ERRS);
}

static bool may_exit(const struct argp_state *state) {
  return !(state && state->flags & ARGP_NO_EXIT);
}

static char *name_in(const struct argp_state *state) {
  return state ? state->name : program_invocation_short_name;
}

void argp_state_help(const struct argp_state *state, FILE *stream, unsigned flags) {
  if (!may_print(state, stream))
    return;
  argp_help(state ? state->root_argp : NULL, stream, flags, name_in(state));
  if (may_exit(state) && flags & (ARGP_HELP_EXIT_ERR | ARGP_HELP_EXIT_OK))
    exit(flags & ARGP_HELP_EXIT_ERR ? argp_err_exit_status : 0);
}

void argp_usage(const struct argp_state *state) {
  argp_state_help(state, stderr, ARGP_HELP_STD_USAGE);
}

static void complain(const struct argp_state *state, FILE *stream, int error, const char *format,
                     va_list arguments) {
  fputs(name_in(state), stream);
  if (format) {
    fputs(": ", stream);
    vfprintf(stream, format, arguments);
  }
  if (error)
    fprintf(stream, ": %s", strerror(error));
  fputc('\n', stream);
}

void argp_error(const struct argp_state *state, const char *format, ...) {
  FILE *stream = state ? state->err_stream : stderr;
  if (!may_print(state, stream))
    return;
  va_list arguments;
  va_start(arguments, format);
  complain(state, stream, 0, format, arguments);
  va_end(arguments);
  argp_state_help(state, stream, ARGP_HELP_STD_ERR);
}

void argp_failure(const struct argp_state *state, int status, int error, const char *format, ...) {
  FILE *stream = state ? state->err_stream : stderr;
  if (!may_print(state, stream))
    return;
  va_list arguments;
  va_start(arguments, format);
  complain(state, stream, error, format, arguments);
  va_end(arguments);
  if (status && may_exit(state))
    exit(status);
}
