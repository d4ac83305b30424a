//! Sorts the words of a compiler's command line.
//!
//! Invariant: a build's flag is kept if it changes what the source means and clang knows it, and is
//! dropped only if it is known not to change that. Any other is handed back as unknown.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The flags that are followed by a path, in the same word or the next.
const WITH_PATH: &str = "-I -isystem -iquote -idirafter -include -imacros -isysroot --sysroot";
/// The flags that are followed by another kind of value.
const WITH_VALUE: &str = "-D -U -l -L";

/// In these lists, a final `*` stands for any text, and `-fx` and `-mx` for `-fno-x` and `-mno-x` too.
const MEANINGFUL: &str = "-std=* -ansi -pthread -nostdinc -undef -trigraphs -m32 -m64 -march=* \
    -msse* -mssse3 -mavx* -mbmi* -mpopcnt -mlzcnt -maes -mpclmul -mfma -mms-bitfields -fsigned-char \
    -funsigned-char -fshort-enums -fshort-wchar -fpack-struct* -fwrapv -fstrict-overflow -fcommon \
    -fgnu89-inline -fms-extensions -fexceptions -frtti -fbuiltin* -ffreestanding -fchar8_t \
    -fstrict-aliasing -fdelete-null-pointer-checks -fsized-deallocation -foperator-names \
    -fthreadsafe-statics -fdollars-in-identifiers -ftemplate-depth* -fconstexpr-depth* -faccess-control \
    -nostdinc++ -mmmx -mf16c -madx -msha -mmovbe -mrdrnd -mrdseed -mcx16 -mcrc32 -mxsave* -mvaes -mgfni \
    -mvpclmulqdq -mfpmath=sse -ftrapv -ftrivial-auto-var-init=* -fstrict-flex-arrays* -fstrict-enums \
    -ffast-math -ffinite-math-only -funsafe-math-optimizations -fassociative-math -freciprocal-math \
    -fsigned-zeros -frounding-math -ftrapping-math -fmath-errno -ffp-contract=* -faligned-new* \
    -felide-constructors -fcheck-new -fasm -fgnu-keywords -fhosted -fblocks -fdeclspec -fuse-cxa-atexit \
    -finput-charset=* -fexec-charset=* -fmacro-prefix-map=* -fconstexpr-steps=* -fbracket-depth=* \
    -mcpu=* -mthumb -marm -mfloat-abi=* -mfpu=* -mabi=* -mlittle-endian -munaligned-access -mstrict-align \
    -mcmse";
/// The flags about diagnostics, outputs and linking, which most builds have.
const HARMLESS: &str = "-c -S -E -w -v -s -pipe -o* -O* -g* -W* -M* -x* -l* -L* -B* -pedantic* -shared \
    -static* -rdynamic -pie -no-pie -stdlib=* -save-temps* --coverage --param* -specs* -mtune=* \
    -fPIC -fpic -fPIE -fpie -fplt -flto* -ffat-lto-objects -fvisibility* -fstack-* -fcf-protection* \
    -fdiagnostics-* -fcolor-diagnostics -fmessage-length* -fsanitize* -fprofile* -ftest-coverage \
    -fomit-frame-pointer -momit-leaf-frame-pointer -ffunction-sections -fdata-sections -finline* \
    -fdebug-* -fasynchronous-unwind-tables -funwind-tables -fsemantic-interposition -funroll-loops \
    -ftree-* -fpch-* -emit-pch -fuse-ld=* -fmax-errors=* -ferror-limit=* -Qunused-arguments -nostdlib \
    -nostartfiles -nodefaultlibs -no-canonical-prefixes -fcanonical-system-headers -frandom-seed=* \
    -fcoverage-* -ftemplate-backtrace-limit=* -fshow-column -fansi-escape-codes --specs=* -pg -p \
    -fcyclomatic-complexity -fcallgraph-info* -fdump-*";
/// The flags that choose among ways to generate code that all mean the same, or that accept more
/// programs.
const TUNING: &str = "-falign-* -fipa-* -fsched* -fgcse* -floop-* -fgraphite* -fprefetch-* -fpeel-loops \
    -funroll-* -funswitch-loops -fvect* -fslp-vectorize -freorder-* -fconserve-stack -fmerge-constants \
    -foptimize-* -fjump-tables -fexpensive-optimizations -fstrength-reduce -frename-registers -fweb \
    -fdevirtualize* -fpartial-inlining -ftracer -fcaller-saves -fdefer-pop -fpeephole* -fivopts \
    -fvar-tracking* -feliminate-unused-* -fstandalone-debug -flimit-debug-info -fdwarf2-cfi-asm \
    -fident -faddrsig -frecord-* -fverbose-asm -ftls-model=* -fzero-call-used-regs=* -fanalyzer* \
    -fzero-initialized-in-bss -fkeep-* -fwhole-program* -fuse-linker-plugin -flifetime-dse* -ftime-* \
    -fallow-store-data-races -fpatchable-function-entry=* -fgnu-unique -fintegrated-as -fsplit-* \
    -fexcess-precision=standard -fwrapv-pointer -fpermissive -fcoroutines -fconcepts* -fmodules-ts \
    -fmodule-mapper=* -fdeps-* -fopenmp-simd -fconstexpr-ops-limit=* -fconstexpr-loop-limit=* \
    -ftrack-macro-expansion* -fworking-directory -mred-zone -mcmodel=* -mindirect-branch* \
    -mfunction-return=* -mretpoline* -mharden-sls=* -mstackrealign -mpreferred-stack-boundary=* \
    -mincoming-stack-boundary=* -mstack-protector-* -mprefer-vector-width=* -mvzeroupper -mshstk \
    -mtls-dialect=* -maccumulate-outgoing-args -mfentry -mrecord-mcount -mbranches-within-* \
    -mthumb-interwork -mlong-calls -msave-restore -mrelax -msmall-data-limit=* -mgeneral-regs-only \
    -misa-spec=* -mexplicit-relocs -mslow-flash-data -mpure-code -mword-relocations -mapcs-frame -mfix-* \
    -moutline-atomics -mtp=* -fshrink-wrap -fmove-loop-invariants -fstrict-volatile-bitfields";
/// The flags that are dropped together with the next word.
const WITH_IGNORED_VALUE: &str = "-x -MF -MT -MQ -MJ -Xlinker -Xassembler -mllvm --param -z -dumpbase \
    -dumpdir -dumpbase-ext --serialize-diagnostics";
/// The next word is a flag for the compiler proper.
const PASSED_ON: &str = "-Xclang -Xpreprocessor";

fn is_among(list: &str, flag: &[u8]) -> bool {
    let positive = match flag {
        [b'-', kind @ (b'f' | b'm'), b'n', b'o', b'-', rest @ ..] => {
            [&[b'-', *kind], rest].concat()
        }
        _ => flag.to_vec(),
    };
    list.split_whitespace()
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => positive.starts_with(prefix.as_bytes()),
            None => positive == pattern.as_bytes(),
        })
}

/// The flag of `list` that `word` starts with, and the rest of the word.
fn split<'w>(list: &'static str, word: &'w [u8]) -> Option<(&'static str, &'w [u8])> {
    list.split_whitespace().find_map(|flag| {
        let rest = word.strip_prefix(flag.as_bytes())?;
        let rest = rest
            .strip_prefix(b"=")
            .filter(|_| flag == "--sysroot")
            .unwrap_or(rest);
        Some((flag, rest))
    })
}

pub(crate) fn takes_path(flag: &OsStr) -> bool {
    is_among(WITH_PATH, flag.as_bytes())
}

/// How many words the compiler's flag that starts with `word` has, if `klee` takes it as it is.
pub fn compiler_flag_length(word: &OsStr) -> Option<usize> {
    let word = word.as_bytes();
    match split(WITH_PATH, word).or_else(|| split(WITH_VALUE, word)) {
        Some((_, [])) => Some(2),
        Some(_) => Some(1),
        None if is_among(MEANINGFUL, word) => Some(1),
        None => is_among("-O* -W* -w -g -pedantic -fsanitize=*", word).then_some(1),
    }
}

/// The flags that a user gave to `klee`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct GivenFlags {
    pub compiling: Vec<OsString>,
    /// The flags for linking native builds.
    pub linking: Vec<OsString>,
}

impl GivenFlags {
    pub fn sort(words: &[OsString]) -> Self {
        let (mut flags, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let bytes = word.as_bytes();
            let mut value = |rest: &[u8]| match rest {
                [] => words.next().cloned().unwrap_or_default(),
                _ => OsStr::from_bytes(rest).to_owned(),
            };
            if let Some((flag, rest)) = split(WITH_PATH, bytes) {
                flags.compiling.extend([flag.into(), value(rest)]);
            } else if let Some((flag, rest)) = split("-l -L", bytes) {
                flags.linking.extend([flag.into(), value(rest)]);
            } else if bytes.starts_with(b"-Wl,") {
                flags.linking.push(word.clone());
            } else if let Some(names) = word.to_str().and_then(|w| w.strip_prefix("-fsanitize=")) {
                // The engine takes the place of these.
                let is_replaced =
                    |name: &str| is_among("fuzzer* address memory thread leak", name.as_bytes());
                let kept = names.split(',').filter(|name| !is_replaced(name));
                (flags.compiling).extend(kept.map(|name| format!("-fsanitize={name}").into()));
            } else {
                flags.compiling.push(word.clone());
            }
        }
        flags
    }
}

/// The words of a build's command, sorted.
#[derive(Debug, Default)]
pub(super) struct BuildFlags {
    pub kept: Vec<OsString>,
    /// The flags that were dropped, which is worth a note.
    pub tuning: BTreeSet<String>,
    /// The flags that were dropped, though they may change the program's meaning.
    pub unknown: BTreeSet<String>,
    pub output: Option<OsString>,
    /// The value of `--target` or `-arch`.
    pub target: Option<String>,
}

impl BuildFlags {
    /// The kept flags may hold `-include-pch FILE`, which the caller has to replace.
    pub fn sort(words: &[OsString]) -> Self {
        let mut flags = Self::default();
        flags.add(words);
        flags
    }

    fn add(&mut self, words: &[OsString]) {
        let (mut passed_on, mut words) = (Vec::new(), words.iter());
        while let Some(word) = words.next() {
            let bytes = word.as_bytes();
            let mut value = |rest: &[u8]| match rest {
                [] => words.next().cloned().unwrap_or_default(),
                _ => OsStr::from_bytes(rest).to_owned(),
            };
            let joined = |flag: &str, value: &OsStr| [OsStr::new(flag), value].join(OsStr::new(""));
            if is_among(WITH_IGNORED_VALUE, bytes) {
                words.next();
            } else if is_among(PASSED_ON, bytes) {
                passed_on.push(value(b""));
            } else if let Some((_, rest)) = split("--target= -target -arch", bytes) {
                self.target = Some(value(rest).display().to_string());
            } else if let Some(rest) = bytes.strip_prefix(b"-o") {
                self.output = Some(value(rest));
            } else if let Some((flag, rest)) =
                split("-include-pch", bytes).or(split(WITH_PATH, bytes))
            {
                self.kept.extend([flag.into(), value(rest)]);
            } else if let Some((_, rest)) = split("--include= --include", bytes) {
                self.kept.extend(["-include".into(), value(rest)]);
            } else if let Some((_, rest)) = split("--std= --std", bytes) {
                self.kept.push(joined("-std=", &value(rest)));
            } else if let Some((_, rest)) = split("-ffile-prefix-map=", bytes) {
                self.kept.push(joined("-fmacro-prefix-map=", &value(rest)));
            } else if let Some((flag, rest)) = split("-D -U", bytes) {
                let name = value(rest);
                // `_FORTIFY_SOURCE` needs the optimiser, and the engine checks more than it does.
                if !name.as_bytes().starts_with(b"_FORTIFY_SOURCE") {
                    self.kept.push(joined(flag, &name));
                }
            } else if let Some(list) = bytes.strip_prefix(b"-Wp,") {
                let inner = list.split(|&byte| byte == b',');
                self.add(&Vec::from_iter(
                    inner.map(|word| OsStr::from_bytes(word).into()),
                ));
            } else if bytes == b"-Ofast" {
                self.kept.push("-ffast-math".into());
            } else if is_among(MEANINGFUL, bytes) {
                self.kept.push(word.clone());
            } else if is_among(TUNING, bytes) {
                self.tuning.insert(word.display().to_string());
            } else if bytes.starts_with(b"-") && !is_among(HARMLESS, bytes) {
                self.unknown.insert(word.display().to_string());
            }
        }
        if !passed_on.is_empty() {
            self.add(&passed_on);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    #[test]
    fn a_build_keeps_only_what_changes_the_meaning() {
        let cases = [
            ("ccache gcc -O2 -g -Wall -Werror -c a.c -o a.o", "", ""),
            (
                "cc -Iinc -isystem /s -D A=1 -UB",
                "-I inc -isystem /s -DA=1 -UB",
                "",
            ),
            (
                "cc -MD -MT -Dx.o -MF a.d -std=c99 -m32",
                "-std=c99 -m32",
                "",
            ),
            ("cc -Wp,-MMD,a.d,-DA -Wp,-D_FORTIFY_SOURCE=2", "-DA", ""),
            (
                "cc -fno-common -fno-plt --sysroot=/r",
                "-fno-common --sysroot /r",
                "",
            ),
            (
                "cc -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h",
                "-include-pch a.pch -include a.h",
                "",
            ),
            (
                "cc -Ofast --std c11 -ftrapv -Xpreprocessor -DA",
                "-ffast-math -std=c11 -ftrapv -DA",
                "",
            ),
            (
                "cc -fconserve-stack -fplugin=a.so -mx32 -Xclang -fwchar-type=short",
                "",
                "-fplugin=a.so -fwchar-type=short -mx32",
            ),
        ];
        for (line, kept, unknown) in cases {
            let flags = BuildFlags::sort(&words(line));
            assert_eq!(flags.kept, words(kept), "{line}");
            assert_eq!(Vec::from_iter(flags.unknown).join(" "), unknown, "{line}");
        }
    }

    #[test]
    fn given_flags_go_to_the_compiler_or_the_linker() {
        let flags = GivenFlags::sort(&words("-Ia -lz -L b -fsanitize=fuzzer,address,shift -O2"));
        assert_eq!(flags.compiling, words("-I a -fsanitize=shift -O2"));
        assert_eq!(flags.linking, words("-l z -L b"));
    }
}
