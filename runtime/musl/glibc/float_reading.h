/* Reading a float exactly, whatever its text. */
#ifndef KLEE_MUSL_FLOAT_READING_H
#define KLEE_MUSL_FLOAT_READING_H

/* Does what strtod does, for the type whose significand has `precision` bits, and stores the result
 * at `value`. It forks on every carry, so symbolic decimals go through overlay/strtod.c first. */
void __klee_read_float(const char *text, char **end, int precision, void *value);

#endif
