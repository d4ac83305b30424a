/* Runs a program by backtracking. Every way to match is tried, since POSIX wants the longest, but
 * no choice twice at one position, which keeps the time linear unless there are back references. */
#include "approximate.h"
#include "libc/characters.h"
#include "regex_program.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static const struct {
  char name[7];
  unsigned short mask;
} classes[] = {{"alnum", _ISalnum}, {"alpha", _ISalpha}, {"blank", _ISblank},
               {"cntrl", _IScntrl}, {"digit", _ISdigit}, {"graph", _ISgraph},
               {"lower", _ISlower}, {"print", _ISprint}, {"punct", _ISpunct},
               {"space", _ISspace}, {"upper", _ISupper}, {"xdigit", _ISxdigit}};
enum { ALNUM_CLASS, FAILED = -1, UNSET = -1 };

/* The whole match needs no slots, so its first holds a position at which it may not end. */
enum { NO_END_SLOT = 0 };

/* A byte that is no character becomes a surrogate, which no character is. */
enum { STRAY_BYTE = 0xdc00 };

int __klee_regex_class(const char *name, size_t length) {
  for (size_t class = 0; class < sizeof classes / sizeof *classes; class ++)
    if (strlen(classes[class].name) == length && !memcmp(classes[class].name, name, length))
      return class;
  return -1;
}

static bool is_multibyte(int c) { return MB_CUR_MAX > 1 && fork_on(c > 0x7f); }

int __klee_regex_decode(const regex_t *regex, const char *text, size_t limit, int *size) {
  unsigned char byte = *text;
  *size = 1;
  if (!is_multibyte(byte))
    return regex->translate ? regex->translate[byte] : byte;
  wchar_t wide;
  int length = mbrtowc(&wide, text, limit, &(mbstate_t){0});
  if (length < 0)
    return STRAY_BYTE | byte;
  *size = length;
  return wide;
}

static bool is_in_class(int c, int class) {
  if (is_multibyte(c))
    return iswctype(c, wctype(classes[class].name));
  return (*__ctype_b_loc())[c] & classes[class].mask;
}

static int other_case(const regex_t *regex, int c) {
  if (!(regex->syntax & RE_ICASE))
    return c;
  if (is_multibyte(c))
    return iswupper(c) ? towlower(c) : towupper(c);
  return c ^ 0x20 * IS_ALPHA(c);
}

int __klee_regex_fold(const regex_t *regex, int c) {
  if (!(regex->syntax & RE_ICASE))
    return c;
  return is_multibyte(c) ? (int)towupper(c) : c & ~(0x20 * IS_ALPHA(c));
}

static bool is_in_set(const regex_t *regex, const struct instruction *set, int c, int twin) {
  bool is_found = false;
  int folded = __klee_regex_fold(regex, c);
  for (const struct instruction *item = set + 1; item <= set + set->first; item++)
    is_found |= item->opcode == OP_CLASS
                    ? is_in_class(c, item->first) | is_in_class(twin, item->first)
                    : (item->first <= folded) & (folded <= item->second);
  return is_found;
}

/* Something to do on backtracking: go on from a choice, or give a slot its old value back. */
struct undo {
  bool is_choice;
  int place, position;
};

struct matcher {
  const regex_t *regex;
  const struct search *search;
  int *slots;
  /* Where the match that is being tried starts. */
  int start;
  /* One byte for each position and instruction, or null. */
  bool *tried;
  struct undo *stack;
  size_t depth, capacity;
};

static void *checked(void *block) {
  if (!block)
    __klee_unsupported("a regular expression that needs this much memory");
  return block;
}

static void push(struct matcher *matcher, struct undo undo) {
  if (matcher->depth == matcher->capacity) {
    matcher->capacity = 2 * matcher->capacity + 32;
    matcher->stack = checked(realloc(matcher->stack, matcher->capacity * sizeof undo));
  }
  matcher->stack[matcher->depth++] = undo;
}

static int character_at(const struct matcher *matcher, int position, int *size) {
  const struct search *search = matcher->search;
  return __klee_regex_decode(matcher->regex, search->text + position, search->length - position,
                             size);
}

static bool is_continuation(const struct search *search, int position) {
  return MB_CUR_MAX > 1 && position > 0 && position < search->length &&
         (search->text[position] & 0xc0) == 0x80 && search->text[position - 1] & 0x80;
}

static bool is_in_word(const struct matcher *matcher, int position) {
  if (position < 0 || position == matcher->search->length)
    return false;
  while (is_continuation(matcher->search, position))
    position--;
  int size, c = character_at(matcher, position, &size);
  return is_in_class(c, ALNUM_CLASS) | (c == '_');
}

static bool holds(const struct matcher *matcher, enum assertion assertion, int position) {
  const struct search *search = matcher->search;
  bool has_lines = matcher->regex->newline_anchor;
  switch (assertion) {
  case LINE_START:
    return position ? has_lines && search->text[position - 1] == '\n' : search->starts_line;
  case LINE_END:
    return position < search->length ? has_lines && search->text[position] == '\n'
                                     : search->ends_line;
  case TEXT_START:
    return position == 0;
  case TEXT_END:
    return position == search->length;
  default:;
    bool before = is_in_word(matcher, position - 1), after = is_in_word(matcher, position);
    if (assertion == EDGE || assertion == NO_EDGE)
      return (before != after) == (assertion == EDGE);
    return (before != after) & (after == (assertion == WORD_START));
  }
}

static void set_slot(struct matcher *matcher, int slot, int position) {
  push(matcher, (struct undo){false, slot, matcher->slots[slot]});
  matcher->slots[slot] = position;
}

/* Even where newlines are ordinary characters, glibc lets an anchor touch one that is inside the
 * match. After a '$' the match must therefore go on. */
static bool touches_newline(struct matcher *matcher, const struct instruction *anchor,
                            int position) {
  const struct search *search = matcher->search;
  const struct instruction *next = anchor + 1;
  while (next->opcode == OP_SAVE || next->opcode == OP_JUMP)
    next += next->opcode == OP_JUMP ? next->first : 1;
  bool is_inside =
      anchor->first == LINE_START
          ? position > matcher->start
          : anchor->first == LINE_END && position < search->length && next->opcode != OP_MATCH;
  if (!is_inside || !fork_on(search->text[position - (anchor->first == LINE_START)] == '\n'))
    return false;
  if (matcher->regex->re_nsub)
    __klee_approximate("an anchor next to a newline inside a regular expression with groups");
  if (anchor->first == LINE_END)
    set_slot(matcher, NO_END_SLOT, position);
  return true;
}

/* Gives the position after the character, or FAILED. */
static int consume(const struct matcher *matcher, const struct instruction *test, int position) {
  if (position == matcher->search->length)
    return FAILED;
  int size, c = character_at(matcher, position, &size), twin = other_case(matcher->regex, c);
  bool matches = test->opcode == OP_CHARACTER
                     ? (c == test->first) | (twin == test->first)
                     : is_in_set(matcher->regex, test, c, twin) != test->second;
  return fork_on(matches) ? position + size : FAILED;
}

static int consume_group(const struct matcher *matcher, int group, int position) {
  int start = matcher->slots[2 * group], end = matcher->slots[2 * group + 1];
  if (end == UNSET)
    return FAILED;
  for (int size; start < end && position != FAILED; start += size)
    position =
        consume(matcher, &(struct instruction){OP_CHARACTER, character_at(matcher, start, &size)},
                position);
  return position;
}

/* Follows one thread of choices, and gives where its match ends, or FAILED. */
static int run_thread(struct matcher *matcher, int place, int position) {
  const struct re_dfa_t *program = matcher->regex->buffer;
  for (; position != FAILED; place++) {
    const struct instruction *instruction = program->code + place;
    switch (instruction->opcode) {
    case OP_SET:
      place += instruction->first;
      /* fall through */
    case OP_CHARACTER:
      position = consume(matcher, instruction, position);
      break;
    case OP_BACK_REFERENCE:
      position = consume_group(matcher, instruction->first, position);
      break;
    case OP_ASSERT:
      if (!fork_on(holds(matcher, instruction->first, position)) &&
          !touches_newline(matcher, instruction, position))
        return FAILED;
      break;
    case OP_SAVE:
      set_slot(matcher, instruction->first, position);
      break;
    case OP_SPLIT:
      if (matcher->tried && matcher->slots[NO_END_SLOT] != position) {
        bool *is_tried = matcher->tried + (size_t)position * program->length + place;
        if (*is_tried)
          return FAILED;
        *is_tried = true;
      }
      push(matcher, (struct undo){true, place + instruction->first, position});
      break;
    case OP_LOOP:
      if (matcher->slots[instruction->second] == position)
        break;
      /* fall through */
    case OP_JUMP:
      place += instruction->first - 1;
      break;
    default:
      return matcher->slots[NO_END_SLOT] == position ? FAILED : position;
    }
  }
  return FAILED;
}

static void report_groups(const struct matcher *matcher, int start, int end) {
  const struct search *search = matcher->search;
  search->groups[0] = (regmatch_t){start, end};
  for (size_t group = 1; group < search->group_count; group++)
    search->groups[group] =
        group <= matcher->regex->re_nsub
            ? (regmatch_t){matcher->slots[2 * group], matcher->slots[2 * group + 1]}
            : (regmatch_t){UNSET, UNSET};
}

static bool matches_at(struct matcher *matcher, int start) {
  int longest = FAILED;
  matcher->start = start;
  push(matcher, (struct undo){true, 0, start});
  while (matcher->depth && longest != matcher->search->length) {
    struct undo undo = matcher->stack[--matcher->depth];
    if (!undo.is_choice) {
      matcher->slots[undo.place] = undo.position;
      continue;
    }
    int end = run_thread(matcher, undo.place, undo.position);
    if (end <= longest)
      continue;
    if (!matcher->search->group_count)
      return true;
    report_groups(matcher, start, longest = end);
  }
  return longest != FAILED;
}

int __klee_regex_search(const regex_t *regex, const struct search *search) {
  const struct re_dfa_t *program = regex->buffer;
  int slots[program->loops + 2 * (regex->re_nsub + 1)];
  memset(slots, UNSET, sizeof slots);
  struct matcher matcher = {regex, search, slots + program->loops};
  if (!program->has_back_references)
    matcher.tried = checked(calloc(search->length + 1, program->length));

  int start = search->first_start, step = start <= search->last_start ? 1 : -1;
  for (; is_continuation(search, start) || !matches_at(&matcher, start); start += step)
    if (start == search->last_start) {
      start = FAILED;
      break;
    }
  if (program->has_back_references && (program->repeats_groups || program->has_empty_choices))
    __klee_approximate("back references in a regular expression that repeats a group");
  else if (start != FAILED && search->group_count > 1 && regex->re_nsub &&
           program->has_empty_choices)
    __klee_approximate("the groups of a regular expression that can match nothing in several ways");
  free(matcher.tried);
  free(matcher.stack);
  return start;
}
