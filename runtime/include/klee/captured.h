/* Included before each file of two versions that are compared, so that their output and their exits
 * go to the comparison. */
#pragma redefine_extname printf klee_captured_printf
#pragma redefine_extname vprintf klee_captured_vprintf
#pragma redefine_extname fprintf klee_captured_fprintf
#pragma redefine_extname vfprintf klee_captured_vfprintf
#pragma redefine_extname puts klee_captured_puts
#pragma redefine_extname fputs klee_captured_fputs
#pragma redefine_extname putchar klee_captured_putchar
#pragma redefine_extname putc klee_captured_fputc
#pragma redefine_extname fputc klee_captured_fputc
#pragma redefine_extname fwrite klee_captured_fwrite
#pragma redefine_extname exit klee_captured_exit
