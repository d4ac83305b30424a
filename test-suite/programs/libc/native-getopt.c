// paths: 1
// partial: 0
// stderr-not: calling external
// cflags: -w -fno-builtin
// complete: yes
// Options are parsed, reordered and complained about as by glibc, on seeded command lines.
#define _GNU_SOURCE
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static int flag;
static const struct option options[] = {
    {"all", no_argument, NULL, 'a'},         {"almost", no_argument, NULL, 'A'},
    {"block", required_argument, NULL, 'b'}, {"color", optional_argument, NULL, 'c'},
    {"colour", optional_argument, NULL, 'c'}, {"flag", no_argument, &flag, 5}, {0}};
static char *const words[] = {"-a",     "-ab",   "-b",      "-bx",      "-c",   "-cx",  "-x",   "-",
                              "--",     "file",  "other",   "--all",    "--al", "-al",  "--b",  "--b=1",
                              "--col",  "--c=2", "--all=3", "--absent", "-fl",  "-W",   "-Wall", "-:"};
static const char *const letters[] = {"ab:c::", "+ab:c::", "-ab:c::", ":ab:c::W;", "ab:W;"};

int main(void) {
  stderr = stdout;
  for (int round = 0; round < 450; round++) {
    char *argv[7] = {"tool"};
    int argc = 1 + rand() % 6, option, index = -1;
    for (int word = 1; word < argc; word++)
      argv[word] = words[rand() % (sizeof words / sizeof *words)];
    const char *accepted = letters[round % 5];
    optind = 0;
    do {
      if (round % 3 == 0)
        option = getopt(argc, argv, round % 5 < 3 ? accepted : ":ab:");
      else if (round % 3 == 1)
        option = getopt_long(argc, argv, accepted, options, &index);
      else
        option = getopt_long_only(argc, argv, accepted, options, &index);
      printf("%d %d %d %d %d %s; ", option, optind, optopt, index, flag, optarg);
    } while (option != -1);
    for (int word = 1; word < argc; word++)
      printf("%s ", argv[word]);
    putchar('\n');
  }
}

// RUN: ./native | diff - stdout
