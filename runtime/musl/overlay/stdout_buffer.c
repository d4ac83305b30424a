/* The buffer of stdout, which only a program that can fork or redirect a descriptor links.
 *
 * What goes to a pipe, a socket or a file is buffered, as in glibc. What goes to the engine's own
 * output is shown at once, but glibc may still hold it and write it to wherever the descriptor leads
 * by the next flush. That depends on whether the real output is a terminal, so it is a loss. */
#include "stream.h"
#include "verdict.h"
#include <fcntl.h>

static bool holds_shown_text;
static void (*volatile flush_at_exit)(void);

/* The reference links the code that flushes streams at exit. */
void __klee_watch_stdout(void) { flush_at_exit = __stdio_exit_needed; }

void __klee_note_shown(bool ends_line) {
  holds_shown_text = __klee_stdout_mode == _IOFBF || (__klee_stdout_mode == _IOLBF && !ends_line);
}

void __klee_flush_shown(bool is_exit) {
  if (!holds_shown_text)
    return;
  holds_shown_text = false;
  int descriptor = __stdout_FILE.fd;
  if (__klee_output_of(descriptor) != KLEE_OUTPUT_STORED)
    return;
  /* Nobody learns that the last flush has failed. */
  if (!is_exit || __syscall(SYS_fcntl, descriptor, F_GETFD) >= 0)
    __klee_unmodelled("what stdout had buffered before it was redirected; call fflush first");
}

bool __klee_start_buffering(FILE *stream) {
  static unsigned char buffer[UNGET + 4096];
  if (stream != &__stdout_FILE || stream->buf_size || __klee_stdout_mode == _IONBF)
    return false;
  __klee_flush_shown(false);
  stream->buf = buffer + UNGET;
  stream->buf_size = sizeof buffer - UNGET;
  stream->lbf = __klee_stdout_mode == _IOLBF ? '\n' : EOF;
  stream->wpos = stream->wbase = stream->wend = NULL;
  return true;
}
