// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// Messages have glibc's wording.
#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int __xpg_strerror_r(int number, char *buffer, size_t size);

int main(int argc, char **argv) {
  printf("%d %d\n", program_invocation_name == argv[0], !strchr(program_invocation_short_name, '/'));
  stderr = stdout;
  program_invocation_name = "tool";
  for (int number = -2; number < 140; number++)
    printf("%s|%s\n", strerror(number), strsignal(number));
  char buffer[12];
  puts(strerror_r(ENOENT, buffer, sizeof buffer));
  puts(strerror_r(999, buffer, sizeof buffer));
  printf("%d %s\n", __xpg_strerror_r(ENOENT, buffer, sizeof buffer), buffer);
  printf("%s %d %d\n", gai_strerror(EAI_NONAME), SIGRTMIN, SIGRTMAX);

  error(0, 0, "plain %d", 1);
  error(0, EACCES, "cannot open %s", "it");
  error_one_per_line = 1;
  error_at_line(0, 0, "input", 7, "first");
  error_at_line(0, 0, "input", 7, "dropped");
  error_at_line(0, EINVAL, NULL, 8, "nowhere");
  errno = EPIPE;
  perror("write");
  printf("%u\n", error_message_count);
  error(0, 0, "last");
}

// RUN: ./native | diff - stdout
