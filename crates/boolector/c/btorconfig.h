/* What Boolector's CMake build would generate, as far as the library uses it. */
#pragma once

#define BTOR_VERSION "3.2.2"
#define BTOR_GIT_ID ""
