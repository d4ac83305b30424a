/* The texts of errno's values. */
#include "texts.h"

TEXT_TABLE(error_text, ERROR)

char *strerror(int number) {
  static char unknown[UNKNOWN_TEXT_SIZE];
  char *text = error_text(number);
  /* The gaps in the table are unknown too, and share the buffer. */
  return text && strncmp(text, "Unknown error ", 14)
             ? text
             : unknown_text(unknown, "Unknown error ", number);
}
