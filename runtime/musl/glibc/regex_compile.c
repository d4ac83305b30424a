/* From a pattern to a program, with glibc's errors. */
#include "libc/characters.h"
#include "regex_program.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_INSTRUCTIONS = 1 << 22, UNBOUNDED = -1, NO_NUMBER = -1, BAD_NUMBER = -2 };

struct compiler {
  regex_t *regex;
  const char *cursor, *end;
  /* The first error. From then on, the pattern seems to have ended. */
  reg_errcode_t error;
  unsigned closed_groups;
};

struct token {
  /* The operator's own character, or one of the values below. */
  int kind;
  int character;
  const char *end;
};
enum { END = 256, LITERAL, BACK_REFERENCE, ASSERTION, CLASS_SHORTHAND, TRAILING_BACKSLASH };

static bool has(const struct compiler *compiler, reg_syntax_t bits) {
  return compiler->regex->syntax & bits;
}

static void fail(struct compiler *compiler, reg_errcode_t error) {
  if (!compiler->error)
    compiler->error = error;
}

/* Tokens */

/* `&` and `|` keep this to one term, so that only operators have paths of their own. */
static bool is_operator(const struct compiler *compiler, int c, bool is_escaped) {
  bool has_all_operators = !has(compiler, RE_LIMITED_OPS);
  bool shared = (((c == '(') | (c == ')')) & (is_escaped != has(compiler, RE_NO_BK_PARENS))) |
                (((c == '{') | (c == '}')) & has(compiler, RE_INTERVALS) &
                 (is_escaped != has(compiler, RE_NO_BK_BRACES))) |
                (((c == '+') | (c == '?')) & has_all_operators &
                 (is_escaped == has(compiler, RE_BK_PLUS_QM))) |
                ((c == '|') & has_all_operators & (is_escaped != has(compiler, RE_NO_BK_VBAR)));
  return shared | (!is_escaped & ((c == '*') | (c == '[') | (c == '.') | (c == '^') | (c == '$')));
}

static struct token token_at(const struct compiler *compiler, const char *text) {
  if (compiler->error || text == compiler->end)
    return (struct token){END, 0, text};
  bool is_escaped = fork_on(*text == '\\');
  text += is_escaped;
  if (text == compiler->end)
    return (struct token){TRAILING_BACKSLASH, '\\', text};
  int size, c = (unsigned char)*text;
  struct token token = {LITERAL,
                        __klee_regex_decode(compiler->regex, text, compiler->end - text, &size)};
  token.end = text + size;
  if (fork_on(is_operator(compiler, c, is_escaped)))
    token.kind = c;
  else if (!is_escaped && has(compiler, RE_NEWLINE_ALT) && fork_on(c == '\n'))
    token.kind = '|';
  else if (is_escaped && !has(compiler, RE_NO_BK_REFS) && fork_on(IS_BETWEEN(c, '1', '9')))
    token.kind = BACK_REFERENCE;
  else if (is_escaped && !has(compiler, RE_NO_GNU_OPS) && fork_on(memchr("`'<>bB", c, 6)))
    token = (struct token){ASSERTION, c, token.end};
  else if (is_escaped && !has(compiler, RE_NO_GNU_OPS) && fork_on(memchr("wWsS", c, 4)))
    token = (struct token){CLASS_SHORTHAND, c, token.end};
  return token;
}

static struct token peek(struct compiler *compiler) { return token_at(compiler, compiler->cursor); }

static struct token take(struct compiler *compiler) {
  struct token token = peek(compiler);
  compiler->cursor = token.end;
  return token;
}

/* Code */

static int here(const struct compiler *compiler) { return compiler->regex->buffer->length; }

static void insert(struct compiler *compiler, int place, struct instruction instruction) {
  struct re_dfa_t *program = compiler->regex->buffer;
  if (compiler->error)
    return;
  if (program->length == program->capacity) {
    int capacity = 2 * program->capacity + 16;
    void *code =
        capacity > MAX_INSTRUCTIONS ? NULL : realloc(program->code, capacity * sizeof instruction);
    if (!code)
      return fail(compiler, REG_ESPACE);
    program->code = code;
    program->capacity = capacity;
  }
  memmove(program->code + place + 1, program->code + place,
          (program->length++ - place) * sizeof instruction);
  program->code[place] = instruction;
}

static void emit(struct compiler *compiler, enum opcode opcode, int first, int second) {
  insert(compiler, here(compiler), (struct instruction){opcode, first, second});
}

static void finish_set(struct compiler *compiler, int start, bool is_negated) {
  insert(compiler, start, (struct instruction){OP_SET, here(compiler) - start, is_negated});
}

static void make_optional(struct compiler *compiler, int start) {
  insert(compiler, start, (struct instruction){OP_SPLIT, here(compiler) - start + 1});
}

static void make_loop(struct compiler *compiler, int start) {
  int slot = -++compiler->regex->buffer->loops;
  insert(compiler, start, (struct instruction){OP_SAVE, slot});
  emit(compiler, OP_LOOP, start - here(compiler) - 1, slot);
  make_optional(compiler, start);
}

/* Whether the code from `start` to `end` can match without taking a character. */
static bool can_be_empty(const struct compiler *compiler, int start, int end) {
  if (compiler->error)
    return false;
  bool *is_reached = calloc(end - start + 1, 1), result = true;
  if (!is_reached)
    return result;
  *is_reached = true;
  for (int place = 0; place < end - start; place++) {
    const struct instruction *step = compiler->regex->buffer->code + start + place;
    if (!is_reached[place] || step->opcode == OP_CHARACTER || step->opcode == OP_SET)
      continue;
    if (step->opcode == OP_JUMP || step->opcode == OP_SPLIT)
      is_reached[place + step->first] = true;
    is_reached[place + 1] |= step->opcode != OP_JUMP;
  }
  result = is_reached[end - start];
  free(is_reached);
  return result;
}

static bool has_group(const struct compiler *compiler, int start) {
  for (const struct instruction *code = compiler->regex->buffer->code; start < here(compiler);
       start++)
    if (code[start].opcode == OP_SAVE && code[start].first > 0)
      return true;
  return false;
}

/* Repeats the code from `start` on. Jumps are relative, so it can simply be copied. */
static void repeat(struct compiler *compiler, int start, int least, int most) {
  struct re_dfa_t *program = compiler->regex->buffer;
  int size = here(compiler) - start, original = start;
  bool is_unbounded = fork_on(most == UNBOUNDED);
  int copies = is_unbounded ? least + 1 : most;
  if (has_group(compiler, start)) {
    program->repeats_groups = true;
    program->has_empty_choices |= can_be_empty(compiler, start, here(compiler));
  }
  if (copies == 0)
    program->length = start;
  for (int copy = 0; size && copy < copies && !compiler->error; copy++) {
    int place = copy ? here(compiler) : start;
    for (int index = 0; copy && index < size; index++)
      insert(compiler, place + index, program->code[original + index]);
    if (copy < least)
      continue;
    if (is_unbounded)
      make_loop(compiler, place);
    else
      make_optional(compiler, place);
    original = place + 1;
  }
}

/* Bracket expressions */

static bool is_next(const struct compiler *compiler, int ahead, char c) {
  return compiler->end - compiler->cursor > ahead && fork_on(compiler->cursor[ahead] == c);
}

/* A member of a bracket expression. As in glibc, a fault in the syntax of its range is reported
 * before its own `error`, which is for an unknown name. */
struct element {
  struct instruction test;
  bool is_class;
  reg_errcode_t error;
};

/* Reads [:name:], [.name.] or [=name=]. */
static struct element read_named_element(struct compiler *compiler, char delimiter) {
  const char *name = compiler->cursor += 2;
  while (compiler->cursor < compiler->end &&
         !(is_next(compiler, 0, delimiter) && is_next(compiler, 1, ']')))
    compiler->cursor++;
  size_t length = compiler->cursor - name;
  if (compiler->cursor == compiler->end) {
    fail(compiler, REG_EBRACK);
    return (struct element){{OP_RANGE}};
  }
  compiler->cursor += 2;
  if (delimiter == ':') {
    int class = __klee_regex_class(name, length);
    return (struct element){{OP_CLASS, class}, true, class < 0 ? REG_ECTYPE : 0};
  }
  unsigned char c = *name;
  return (struct element){{OP_RANGE, c, c}, delimiter == '=', length != 1 ? REG_ECOLLATE : 0};
}

static struct element read_element(struct compiler *compiler) {
  if (is_next(compiler, 0, '['))
    for (const char *delimiter = has(compiler, RE_CHAR_CLASSES) ? ":.=" : ".="; *delimiter;
         delimiter++)
      if (is_next(compiler, 1, *delimiter))
        return read_named_element(compiler, *delimiter);
  if (has(compiler, RE_BACKSLASH_ESCAPE_IN_LISTS) && compiler->cursor + 1 < compiler->end)
    compiler->cursor += is_next(compiler, 0, '\\');
  int size, c = __klee_regex_decode(compiler->regex, compiler->cursor,
                                    compiler->end - compiler->cursor, &size);
  compiler->cursor += size;
  return (struct element){{OP_RANGE, c, c}};
}

static bool is_at_range_dash(const struct compiler *compiler) {
  return is_next(compiler, 0, '-') && !is_next(compiler, 1, ']');
}

/* Reads one element, or two with a dash between them. */
static struct instruction read_member(struct compiler *compiler) {
  struct element first = read_element(compiler), last = first;
  bool is_range = !first.is_class && is_at_range_dash(compiler);
  compiler->cursor += is_range;
  if (!first.is_class && compiler->cursor == compiler->end) {
    fail(compiler, REG_EBRACK);
  } else if (is_range) {
    last = read_element(compiler);
    first.test.second = last.test.first;
    if (last.is_class)
      fail(compiler, REG_ERANGE);
  }
  if (first.test.opcode == OP_RANGE) {
    first.test.first = __klee_regex_fold(compiler->regex, first.test.first);
    first.test.second = __klee_regex_fold(compiler->regex, first.test.second);
  }
  if (first.error || last.error)
    fail(compiler, first.error ? first.error : last.error);
  if (is_range && has(compiler, RE_NO_EMPTY_RANGES) && first.test.first > first.test.second)
    fail(compiler, REG_ERANGE);
  return first.test;
}

static void compile_bracket(struct compiler *compiler) {
  bool is_negated = is_next(compiler, 0, '^');
  compiler->cursor += is_negated;
  if (compiler->cursor == compiler->end)
    return fail(compiler, REG_BADPAT);
  int start = here(compiler);
  do {
    if (here(compiler) != start && is_at_range_dash(compiler))
      return fail(compiler, REG_ERANGE);
    struct instruction element = read_member(compiler);
    insert(compiler, here(compiler), element);
    if (compiler->cursor == compiler->end)
      fail(compiler, REG_EBRACK);
  } while (!compiler->error && !is_next(compiler, 0, ']'));
  compiler->cursor++;
  if (is_negated && has(compiler, RE_HAT_LISTS_NOT_NEWLINE))
    emit(compiler, OP_RANGE, '\n', '\n');
  finish_set(compiler, start, is_negated);
}

/* Expressions */

static void compile_alternatives(struct compiler *compiler, int depth);

static void compile_group(struct compiler *compiler, int depth) {
  int group = ++compiler->regex->re_nsub;
  emit(compiler, OP_SAVE, 2 * group, 0);
  compile_alternatives(compiler, depth + 1);
  if (take(compiler).kind != ')')
    fail(compiler, REG_EPAREN);
  emit(compiler, OP_SAVE, 2 * group + 1, 0);
  if (group <= 9)
    compiler->closed_groups |= 1 << group;
}

static void compile_back_reference(struct compiler *compiler, int digit) {
  compiler->regex->buffer->has_back_references = true;
  for (int group = 1; group <= 9; group++)
    if (compiler->closed_groups & 1 << group && digit == '0' + group)
      return emit(compiler, OP_BACK_REFERENCE, group, 0);
  fail(compiler, REG_ESUBREG);
}

static void compile_shorthand(struct compiler *compiler, int letter) {
  int start = here(compiler);
  bool is_word = fork_on(TO_LOWER(letter) == 'w');
  emit(compiler, OP_CLASS, __klee_regex_class(is_word ? "alnum" : "space", 5), 0);
  if (is_word)
    emit(compiler, OP_RANGE, '_', '_');
  finish_set(compiler, start, IS_UPPER(letter));
}

static void compile_dot(struct compiler *compiler) {
  int start = here(compiler);
  if (!has(compiler, RE_DOT_NEWLINE))
    emit(compiler, OP_RANGE, '\n', '\n');
  if (has(compiler, RE_DOT_NOT_NULL))
    emit(compiler, OP_RANGE, '\0', '\0');
  finish_set(compiler, start, true);
}

static bool ends_branch(int kind) { return kind == END || kind == '|' || kind == ')'; }

/* Returns whether what it compiled can be repeated. */
static bool compile_atom(struct compiler *compiler, int depth, bool starts_branch) {
  static const char assertions[] = "^$`'<>bB";
  struct token token = take(compiler);
  switch (token.kind) {
  case '(':
    compile_group(compiler, depth);
    return true;
  case '[':
    compile_bracket(compiler);
    return true;
  case '.':
    compile_dot(compiler);
    return true;
  case CLASS_SHORTHAND:
    compile_shorthand(compiler, token.character);
    return true;
  case BACK_REFERENCE:
    compile_back_reference(compiler, token.character);
    return true;
  case '^':
  case '$':
    if (!has(compiler, RE_CONTEXT_INDEP_ANCHORS) &&
        !(token.kind == '^' ? starts_branch : ends_branch(peek(compiler).kind)))
      break;
    /* fall through */
  case ASSERTION:
    emit(compiler, OP_ASSERT, strchr(assertions, token.character) - assertions, 0);
    return false;
  case '{':
    if (has(compiler, RE_CONTEXT_INVALID_DUP))
      fail(compiler, REG_BADRPT);
    /* fall through */
  case '*':
  case '+':
  case '?':
    if (has(compiler, RE_CONTEXT_INVALID_OPS))
      fail(compiler, REG_BADRPT);
    if (has(compiler, RE_CONTEXT_INDEP_OPS))
      return false;
    break;
  case TRAILING_BACKSLASH:
    fail(compiler, REG_EESCAPE);
    break;
  case ')':
    if (!has(compiler, RE_UNMATCHED_RIGHT_PAREN_ORD))
      fail(compiler, REG_ERPAREN);
    break;
  }
  emit(compiler, OP_CHARACTER, token.character, 0);
  return true;
}

/* Reads up to and including a comma or the closing brace, which it leaves in `last`. */
static int read_count(struct compiler *compiler, struct token *last) {
  for (int count = NO_NUMBER;;) {
    *last = take(compiler);
    if (last->kind == END)
      return BAD_NUMBER;
    if (last->kind == '}' || last->character == ',')
      return count;
    if (count == BAD_NUMBER || last->kind != LITERAL || !fork_on(IS_DIGIT(last->character)))
      count = BAD_NUMBER;
    else if (count <= RE_DUP_MAX)
      count = (count == NO_NUMBER ? 0 : 10 * count) + last->character - '0';
  }
}

/* Returns false if the brace is an ordinary character after all. */
static bool compile_interval(struct compiler *compiler, int start) {
  const char *after_brace = compiler->cursor;
  struct token last;
  int least = read_count(compiler, &last), most = least;
  if (least == NO_NUMBER && last.kind == '}')
    fail(compiler, REG_BADBR);
  if (least != BAD_NUMBER && last.kind != '}')
    most = read_count(compiler, &last);
  if (least == NO_NUMBER)
    least = 0;

  if (most == BAD_NUMBER && has(compiler, RE_INVALID_INTERVAL_ORD)) {
    compiler->cursor = after_brace;
    return false;
  }
  if (most == BAD_NUMBER && last.kind == END)
    fail(compiler, REG_EBRACE);
  else if (most == BAD_NUMBER || last.kind != '}' || (most != UNBOUNDED && least > most))
    fail(compiler, REG_BADBR);
  else if (least > RE_DUP_MAX || most > RE_DUP_MAX)
    fail(compiler, REG_ESIZE);
  else
    repeat(compiler, start, least, most);
  return true;
}

static void compile_repetitions(struct compiler *compiler, int start) {
  for (bool is_first = true;; is_first = false) {
    int kind = peek(compiler).kind;
    if (kind != '*' && kind != '+' && kind != '?' && kind != '{')
      return;
    if (!is_first && has(compiler, RE_CONTEXT_INVALID_DUP) && (kind == '*' || kind == '{'))
      return fail(compiler, REG_BADRPT);
    take(compiler);
    if (kind != '{') {
      repeat(compiler, start, kind == '+', kind == '?' ? 1 : UNBOUNDED);
    } else if (!compile_interval(compiler, start)) {
      start = here(compiler);
      emit(compiler, OP_CHARACTER, '{', 0);
    }
  }
}

static void compile_branch(struct compiler *compiler, int depth) {
  for (bool is_first = true;; is_first = false) {
    int kind = peek(compiler).kind, start = here(compiler);
    if (ends_branch(kind) && (kind != ')' || depth > 0))
      return;
    if (compile_atom(compiler, depth, is_first))
      compile_repetitions(compiler, start);
  }
}

static void compile_alternatives(struct compiler *compiler, int depth) {
  int start = here(compiler);
  unsigned closed_before = compiler->closed_groups;
  compile_branch(compiler, depth);
  while (peek(compiler).kind == '|') {
    take(compiler);
    /* One branch cannot refer to the groups of another. */
    unsigned closed_elsewhere = compiler->closed_groups;
    compiler->closed_groups = closed_before;
    int middle = here(compiler);
    compile_branch(compiler, depth);
    compiler->closed_groups |= closed_elsewhere;
    compiler->regex->buffer->has_empty_choices |=
        can_be_empty(compiler, start, middle) && can_be_empty(compiler, middle, here(compiler));
    insert(compiler, middle, (struct instruction){OP_JUMP, here(compiler) - middle + 1});
    insert(compiler, start, (struct instruction){OP_SPLIT, middle - start + 2});
  }
}

static void free_program(regex_t *regex) {
  if (regex->buffer)
    free(regex->buffer->code);
  free(regex->buffer);
  regex->buffer = NULL;
}

reg_errcode_t __klee_regex_compile(regex_t *regex, const char *pattern, size_t length,
                                   reg_syntax_t syntax) {
  regex->syntax = syntax;
  regex->re_nsub = 0;
  if (!(regex->buffer = calloc(1, sizeof *regex->buffer)))
    return REG_ESPACE;
  struct compiler compiler = {regex, pattern, pattern + length};
  compile_alternatives(&compiler, 0);
  emit(&compiler, OP_MATCH, 0, 0);
  /* The map and the table are the caller's until it calls regfree. */
  if (compiler.error)
    free_program(regex);
  return compiler.error;
}

void regfree(regex_t *regex) {
  free_program(regex);
  free(regex->fastmap);
  free(regex->translate);
  regex->fastmap = NULL;
  regex->translate = NULL;
}
