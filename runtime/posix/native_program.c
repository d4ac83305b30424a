/* A process whose program has no bitcode. The host runs that in one piece, and the process passes
 * its input and its output on. */
#include "execute.h"

#include <asm/unistd.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "signals.h"
#include "tree.h"

enum { LONGEST_INPUT = 4 << 20 };

struct Text {
  struct Bytes bytes;
  size_t size;
};

static void append(struct Text *text, struct Name word) {
  /* What follows the end of a symbolic string would be taken for further words. */
  size_t length = __klee_fix_value(name_length(word));
  store_bytes(&text->bytes, text->size, word.text, length);
  store_bytes(&text->bytes, text->size + length, "", 1);
  text->size += length + 1;
}

static void append_all(struct Text *text, char *const *words) {
  for (int index = 0, count = count_words(words); index < count; index++)
    append(text, name_of(words[index]));
}

static rlim_t limit_on(unsigned resource) {
  struct rlimit limit;
  __klee_sys_getrlimit(resource, &limit);
  return limit.rlim_cur;
}

static struct Ending *run(int argc, const struct Text *texts, const char *input, size_t size) {
  struct Inherited inherited = {
      .joins_outputs = file_of(1) == file_of(2),
      .creation_mask = __klee_sys_umask(0),
      .ignored_signals = ignored_signals(),
      .blocked_signals = blocked_signals(),
      .descriptor_limit = limit_on(RLIMIT_NOFILE),
      .stack_limit = limit_on(RLIMIT_STACK),
  };
  __klee_sys_umask(inherited.creation_mask);
  for (int stream = 0; stream < 3; stream++)
    inherited.closed_streams |= !is_open_after_exec(stream) << stream;
  return __klee_host_run(argc, texts->bytes.data, texts->size, input, size, &inherited);
}

/* Runs it again, on all of standard input. A file gets back what the program has left unread. */
static struct Ending *run_on_input(int argc, const struct Text *texts) {
  struct Text input = {0};
  readers_for_host++;
  for (long count = 1; count > 0; input.size += count) {
    if (input.size > LONGEST_INPUT) {
      __klee_unmodelled("over 4 MiB of input to a program that runs natively");
      break;
    }
    reserve_bytes(&input.bytes, input.size + PAGE_BYTES);
    count = __klee_fix_value(__klee_sys_read(0, input.bytes.data + input.size, PAGE_BYTES));
    if (count < 0) {
      __klee_unmodelled("a failing read in a program that runs natively");
      break;
    }
  }
  readers_for_host--;
  struct Ending *ending = run(argc, texts, input.bytes.data, input.size);
  long unread = input.size - ending->bytes_read;
  if (unread > 0 && __klee_sys_lseek(0, -unread, SEEK_CUR) < 0)
    __klee_unmodelled("the rest of a pipe that a program running natively has left unread");
  free(input.bytes.data);
  return ending;
}

static void pass_on(int descriptor, const char *bytes, size_t size) {
  for (long count; size > 0; bytes += count, size -= count)
    if ((count = __klee_sys_write(descriptor, bytes, size)) < 0) {
      __klee_unmodelled("a failing write in a program that runs natively");
      return;
    }
}

static _Noreturn void end_as(int status) {
  if (WTERMSIG(status) == SIGXFSZ)
    __klee_unmodelled("over 4 MiB of output from a program that runs natively");
  if (has_forked())
    end_process(status);
  __klee_end_path(shell_status(status));
}

long run_natively(struct Name path, char *const *argv, char *const *envp) {
  struct Name directory = working_directory()->host_path;
  struct Text texts = {0};
  append(&texts, path);
  append(&texts, directory.text ? directory : LITERAL_NAME("/"));
  append_all(&texts, argv);
  append_all(&texts, envp);
  /* A first run on one byte shows whether the program starts, and whether it reads. Being
   * confined, it changes nothing. */
  struct Ending *ending = run(count_words(argv), &texts, "\n", 1);
  if (!ending)
    return __klee_unmodelled_syscall(__NR_execve);
  if (ending->error)
    return -(long)ending->error;

  leave_program();
  if (has_changed_files || symbolic_entries)
    __klee_unmodelled("symbolic or changed files, which a program that runs natively does not see");
  if (has_more_than_streams())
    __klee_unmodelled("descriptors beyond 2, which a program that runs natively does not get");
  if (has_changed_priority())
    __klee_unmodelled("a changed priority, which a program that runs natively does not get");
  if (ending->bytes_read)
    ending = run_on_input(count_words(argv), &texts);
  if (ending->has_left_jobs)
    __klee_unmodelled("the background jobs of a program that runs natively");
  if (ending->seconds)
    __klee_sys_nanosleep(&(struct timespec){ending->seconds, 0}, NULL);
  pass_on(1, ending->outputs, ending->output_size);
  pass_on(2, ending->outputs + ending->output_size, ending->error_size);
  end_as(ending->status);
}
