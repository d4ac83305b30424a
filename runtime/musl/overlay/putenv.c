/* glibc's putenv, which takes an empty name. */
#define putenv __musl_putenv
#include <env/putenv.c>
#undef putenv

int putenv(char *definition) {
  size_t length = __strchrnul(definition, '=') - definition;
  if (definition[length])
    return __putenv(definition, length, NULL);
  unsetenv(definition);
  return 0;
}
