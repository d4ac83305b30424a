/* Converting a multibyte string, without reading ahead of it. */
#include "libc/engine.h"
#include <wchar.h>

size_t mbsrtowcs(wchar_t *wide, const char **text, size_t limit, mbstate_t *state) {
  mbstate_t scratch = state ? *state : (mbstate_t){0};
  if (!state || !wide)
    state = &scratch;
  const char *cursor = *text;
  size_t count = 0;
  for (; !wide || count < limit; count++) {
    if (!*cursor && mbsinit(state)) {
      if (wide)
        wide[count] = L'\0';
      cursor = NULL;
      break;
    }
    size_t size = mbrtowc(wide ? wide + count : NULL, cursor, 4, state);
    if (size == (size_t)-1) {
      count = size;
      break;
    }
    /* The size of an ASCII character is a term, which must not reach the cursor. */
    cursor += fork_on(size == 1) ? 1 : size;
  }
  if (wide)
    *text = cursor;
  return count;
}
