// Prints its arguments, the files that they name, and its standard input. It changes nothing.
#include <stdio.h>

static void show(const char *label, FILE *stream) {
  printf("%s=", label);
  for (int byte; stream && (byte = getc(stream)) != EOF;)
    printf(byte > ' ' && byte <= '~' ? "%c" : "<%d>", byte);
  puts(stream ? "" : "none");
}

int main(int argc, char **argv) {
  printf("name=%s\n", argv[0]);
  for (int index = 1; index < argc; index++)
    show(argv[index], fopen(argv[index], "r"));
  show("stdin", stdin);
  return argc - 1;
}
