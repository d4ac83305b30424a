// each-klee: | --libc=uclibc --posix-runtime
// paths: 2
// partial: 0
// complete: yes
// Printing neither forks nor constrains, and each path shows its own test's values when it ends.
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  struct {
    int number, width;
    double real;
    char name[4];
  } input;
  klee_make_symbolic(&input, sizeof input, "input");
  input.name[3] = '\0';
  klee_assume((unsigned)input.width < 9);
  printf("number %+05d %#x %*u|\n", input.number, input.number, input.width, input.number & 7);
  printf("real %.2f, name %-4s|", input.real, input.name);
  putchar(input.name[0]);
  fwrite(input.name, 1, input.width & 3, stdout);
  puts(input.name);
  fprintf(stderr, "%c%ld\n", input.name[1], (long)input.number);
  puts("concrete");

  if ((input.number == -12) & (input.width == 5) & (*(long *)&input.real == 0x4004000000000000) &
      (input.name[0] == 'h') & (input.name[1] == 'i') & !input.name[2])
    puts("chosen");
}

// RUN: test $(grep -ac concrete stdout) = 1
// RUN: %check <stdout
// CHECK: concrete
// CHECK: chosen
// CHECK-NEXT: number -0012 0xfffffff4     4|
// CHECK-NEXT: real 2.50, name hi  |hhhi
// RUN: grep -ax i-12 stderr
