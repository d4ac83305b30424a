/* Measures and compares strings without forking on their bytes. */
#include "name.h"

struct Name name_of(const char *text) {
  struct Name name = {text, 0, false};
  __klee_require_readable(text, 1);
  for (bool goes_on = true;; name.extent++) {
    goes_on &= text[name.extent] != 0;
    if (klee_is_symbolic(goes_on)) {
      if (!__klee_possible(goes_on))
        return name;
      name.is_symbolic = true;
      /* Where reading might fault, only the inputs that must read go on. */
      if (!__klee_readable_bytes(text + name.extent + 1, 1) && !goes_on)
        return name;
    } else if (!goes_on) {
      return name;
    }
  }
}

struct Name keep_name(struct Name name) {
  name.text = memcpy(keep(name.extent + 1), name.text, name.extent);
  return name;
}

size_t name_length(struct Name name) {
  if (!name.is_symbolic)
    return name.extent;
  size_t length = 0;
  bool goes_on = true;
  for (size_t index = 0; index < name.extent; index++) {
    goes_on &= name.text[index] != 0;
    length += goes_on;
  }
  return length;
}

static char byte_at(struct Name name, size_t index) {
  return index < name.extent ? name.text[index] : 0;
}

bool same_name(struct Name left, struct Name right) {
  if (!left.is_symbolic && !right.is_symbolic && left.extent != right.extent)
    return false;
  bool same = true, ended = false;
  for (size_t index = 0; !certainly(!same | ended); index++) {
    char left_byte = byte_at(left, index), right_byte = byte_at(right, index);
    same &= ended | (left_byte == right_byte);
    ended |= (left_byte == 0) | (right_byte == 0);
    if (index >= left.extent || index >= right.extent)
      break;
  }
  return same;
}

bool has_slash(struct Name name) {
  bool found = false, goes_on = true;
  for (size_t index = 0; index < name.extent; index++) {
    goes_on &= name.text[index] != 0;
    found |= goes_on & (name.text[index] == '/');
  }
  return found;
}

struct Name fix_name(struct Name name) {
  char *example = keep(name.extent + 1);
  size_t length = 0;
  while (length < name.extent && (example[length] = klee_get_value_i32(name.text[length])) != 0)
    length++;
  struct Name fixed = {example, length, false};
  __klee_fix_path(same_name(name, fixed));
  return fixed;
}

struct Name join_names(struct Name left, char separator, struct Name right) {
  size_t extent = left.extent + 1 + right.extent;
  char *text = keep(extent + 1);
  memcpy(text, left.text, left.extent);
  text[left.extent] = separator;
  memcpy(text + left.extent + 1, right.text, right.extent);
  return (struct Name){text, extent, right.is_symbolic};
}
