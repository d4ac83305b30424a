# How library code is compiled, and where builds of other projects' sources are kept.

CLANG ?= clang-19
LLVM_AR ?= llvm-ar-19
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/klee

# x86_64 or i386. With SSE, musl's headers expect floats of their own precision, as the engine has.
ARCH ?= x86_64
TARGET_FLAGS := --target=$(ARCH)-pc-linux-gnu
ifeq ($(ARCH),i386)
TARGET_FLAGS += -march=pentium4 -idirafter /usr/include/x86_64-linux-gnu
endif

# -O1 turns cheap branches into selects, which do not fork, and unlike -O2 never turns them back.
# The other flags keep out what only costs an interpreter time: vectors, unrolled loops, tables
# indexed by symbolic values, poison, and all debug information but lines.
BITCODE_FLAGS := $(TARGET_FLAGS) -emit-llvm -O1 -ffreestanding \
  -gline-tables-only -fdebug-compilation-dir=. -fno-ident \
  -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fno-jump-tables -ffp-contract=off \
  -fwrapv -fno-strict-aliasing -fno-delete-null-pointer-checks -fno-math-errno \
  -fno-stack-protector -fno-pic -fno-asynchronous-unwind-tables -fcf-protection=none \
  -Xclang -disable-lifetime-markers -Xclang -no-enable-noundef-analysis

# $(call cache_key,FILES): changes whenever the compiler or one of the files does.
cache_key = $(ARCH)-$(shell { $(CLANG) -dumpversion; cat bitcode.mk $(1); } | sha256sum | cut -c1-12)
