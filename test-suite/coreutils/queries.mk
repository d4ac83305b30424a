# Read after Coreutils' own Makefile, to use its variables.

generated-sources: $(BUILT_SOURCES)

program-names:
	@printf '%s\n' $(sort $(notdir $(bin_PROGRAMS)))
