/* Preloaded to move a program's arguments to the heap. The kernel packs them side by side, where
 * AddressSanitizer cannot see a read past the end of one. */
#include <string.h>

__attribute__((constructor)) static void move_arguments(int count, char **arguments) {
  for (int index = 0; index < count; index++)
    arguments[index] = strdup(arguments[index]);
}
