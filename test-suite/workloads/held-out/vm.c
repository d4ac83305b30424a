/* Opcode dispatch: a stack machine runs symbolic bytecode on two symbolic arguments.
   DUP does not check for room, so it can write past the end of the stack. */
#include <klee/klee.h>
#include <stdint.h>

#ifndef N
#define N 5
#endif
enum { DEPTH = 4 };
enum { HALT, PUSH, DROP, DUP, SWAP, ADD, SUB, AND, SKIPZ };

static int run(const uint8_t *code, uint32_t a, uint32_t b) {
  uint32_t stack[DEPTH] = {a, b}, t;
  int top = 2;
  for (int pc = 0; pc < N;) {
    uint8_t op = code[pc++];
    switch (op) {
    case HALT: return 0;
    case PUSH:
      if (pc == N || top == DEPTH) return 1;
      stack[top++] = code[pc++];
      break;
    case DROP:
      if (top < 1) return 1;
      top--;
      break;
    case DUP:
      if (top < 1) return 1;
      stack[top] = stack[top - 1];
      top++;
      break;
    case SWAP:
      if (top < 2) return 1;
      t = stack[top - 1];
      stack[top - 1] = stack[top - 2];
      stack[top - 2] = t;
      break;
    case ADD:
    case SUB:
    case AND:
      if (top < 2) return 1;
      t = stack[--top];
      if (op == ADD) stack[top - 1] += t;
      else if (op == SUB) stack[top - 1] -= t;
      else stack[top - 1] &= t;
      break;
    case SKIPZ:
      if (top < 1) return 1;
      if (stack[--top] == 0) pc++;
      break;
    default: return 2;
    }
  }
  if (top == 1 && stack[0] == 1000) return 3;
  return 0;
}

int main(void) {
  uint8_t code[N];
  uint32_t args[2];
  klee_make_symbolic(code, sizeof code, "code");
  klee_make_symbolic(args, sizeof args, "args");
  return run(code, args[0], args[1]);
}
