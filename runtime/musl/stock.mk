# Fetches musl and compiles it, once per user, into $(MUSL)/objects/DIRECTORY/FILE.bc.

MUSL_VERSION := 1.2.3
MUSL_SHA256 := 7d5b0b6062521e4627e099e4c9dc8248d32a30285e959b7eecaa780cf8cfd4a4
MUSL_TARBALL := $(CACHE)/downloads/musl-$(MUSL_VERSION).tar.gz
MUSL_ARCH_HEADERS := $(sort $(wildcard musl/arch/*.h musl/arch/$(ARCH)/*.h))
MUSL_EDITS := musl/adapt-sources $(wildcard musl/arch/$(ARCH)/adapt-sources) $(MUSL_ARCH_HEADERS)
MUSL := $(CACHE)/musl-$(MUSL_VERSION)-$(call cache_key,musl/stock.mk $(MUSL_EDITS))

MUSL_DIRECTORIES := aio complex conf crypt ctype dirent env errno exit fcntl fenv internal ipc legacy \
  linux locale math misc mman mq multibyte network passwd prng process regex sched search select \
  signal stat stdio stdlib string temp termios thread time unistd

MUSL_HEADERS := -nostdinc -D_XOPEN_SOURCE=700 \
  -D__libc_malloc=malloc -D__libc_calloc=calloc -D__libc_realloc=realloc -D__libc_free=free \
  $(addprefix -isystem $(MUSL)/musl/,arch/$(ARCH) arch/generic src/include src/internal generated include) \
  -ffile-prefix-map=$(MUSL)/=

$(MUSL_TARBALL):
	@sh fetch-source $@ $(MUSL_SHA256) musl https://musl.libc.org/releases/$(@F)

$(MUSL)/unpacked: | $(MUSL_TARBALL)
	@rm -rf $(MUSL) && mkdir -p $(MUSL)/musl
	@tar -xf $(MUSL_TARBALL) -C $(MUSL)/musl --strip-components=1
	@cp $(MUSL_ARCH_HEADERS) $(MUSL)/musl/arch/$(ARCH)
	@sh musl/adapt-sources $(MUSL)/musl $(ARCH)
	@touch $@

$(MUSL)/objects/%/compiled: $(MUSL)/unpacked
	@mkdir -p $(@D)
	@echo "Compiling musl for $(ARCH): $* ($$(ls $(MUSL)/objects | wc -l) of $(words $(MUSL_DIRECTORIES)))"
	@cd $(@D) && $(CLANG) $(BITCODE_FLAGS) $(MUSL_HEADERS) -std=c99 -w -c $(MUSL)/musl/src/$*/*.c
	@touch $@

$(MUSL)/complete: $(MUSL_DIRECTORIES:%=$(MUSL)/objects/%/compiled)
	@touch $@
