//! Sorts the words of a compiler's command line.
//!
//! Invariant: of a build's flags only those are kept that change what the source means and that
//! gcc and clang both know. One that is not known to be harmless is dropped with a note.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Each is followed by a path, in the same word or the next.
const WITH_PATH: &str = "-I -isystem -iquote -idirafter -include -imacros -isysroot --sysroot";
/// The same, for other values.
const WITH_VALUE: &str = "-D -U -l -L";

/// In these lists, a final `*` stands for any text, and `-fx` and `-mx` for `-fno-x` and `-mno-x` too.
const MEANINGFUL: &str = "-std=* -ansi -pthread -nostdinc -undef -trigraphs -m32 -m64 -march=* \
    -msse* -mssse3 -mavx* -mbmi* -mpopcnt -mlzcnt -maes -mpclmul -mfma -mms-bitfields -fsigned-char \
    -funsigned-char -fshort-enums -fshort-wchar -fpack-struct* -fwrapv -fstrict-overflow -fcommon \
    -fgnu89-inline -fms-extensions -fexceptions -frtti -fbuiltin* -ffreestanding -fchar8_t \
    -fstrict-aliasing -fdelete-null-pointer-checks -fsized-deallocation -foperator-names \
    -fthreadsafe-statics -fdollars-in-identifiers -ftemplate-depth* -fconstexpr-depth* -faccess-control";
const HARMLESS: &str = "-c -S -E -w -v -s -pipe -o* -O* -g* -W* -M* -x* -l* -L* -pedantic* -shared \
    -static* -rdynamic -pie -no-pie -stdlib=* -save-temps* --coverage --param* -specs* -mtune=* \
    -fPIC -fpic -fPIE -fpie -fplt -flto* -ffat-lto-objects -fvisibility* -fstack-* -fcf-protection* \
    -fdiagnostics-* -fcolor-diagnostics -fmessage-length* -fsanitize* -fprofile* -ftest-coverage \
    -fomit-frame-pointer -momit-leaf-frame-pointer -ffunction-sections -fdata-sections -finline* \
    -ffile-prefix-map=* -fdebug-* -fmacro-prefix-map=* -fasynchronous-unwind-tables -funwind-tables \
    -fsemantic-interposition -funroll-loops -ftree-* -fmath-errno";
/// Dropped together with the next word.
const WITH_IGNORED_VALUE: &str = "-o -x -MF -MT -MQ -MJ -Xclang -Xlinker -Xassembler -mllvm --param \
    -include-pch -target -arch -z";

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
    /// For native builds.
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

/// What matters of the words of a build's command. Adds the unknown flags to `dropped`.
pub(crate) fn meaningful(words: &[OsString], dropped: &mut BTreeSet<String>) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let bytes = word.as_bytes();
        let mut value = |rest: &[u8]| match rest {
            [] => words.next().cloned().unwrap_or_default(),
            _ => OsStr::from_bytes(rest).to_owned(),
        };
        if is_among(WITH_IGNORED_VALUE, bytes) {
            words.next();
        } else if let Some((flag, rest)) = split(WITH_PATH, bytes) {
            kept.extend([flag.into(), value(rest)]);
        } else if let Some((flag, rest)) = split("-D -U", bytes) {
            let name = value(rest);
            // It needs the optimiser, and the engine checks more than it does.
            if !name.as_bytes().starts_with(b"_FORTIFY_SOURCE") {
                kept.push([OsStr::new(flag), &name].join(OsStr::new("")));
            }
        } else if let Some(list) = bytes.strip_prefix(b"-Wp,") {
            let inner = list.split(|&byte| byte == b',');
            let inner: Vec<_> = inner.map(|word| OsStr::from_bytes(word).into()).collect();
            kept.extend(meaningful(&inner, dropped));
        } else if is_among(MEANINGFUL, bytes) {
            kept.push(word.clone());
        } else if bytes.starts_with(b"-") && !is_among(HARMLESS, bytes) {
            dropped.insert(word.display().to_string());
        }
    }
    kept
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
                "cc -Xclang -include-pch -Xclang a.pch -include a.h",
                "-include a.h",
                "",
            ),
            (
                "cc -fconserve-stack -fplugin=a.so",
                "",
                "-fconserve-stack -fplugin=a.so",
            ),
        ];
        for (line, kept, unknown) in cases {
            let mut dropped = BTreeSet::new();
            assert_eq!(
                meaningful(&words(line), &mut dropped),
                words(kept),
                "{line}"
            );
            assert_eq!(Vec::from_iter(dropped).join(" "), unknown, "{line}");
        }
    }

    #[test]
    fn given_flags_go_to_the_compiler_or_the_linker() {
        let flags = GivenFlags::sort(&words("-Ia -lz -L b -fsanitize=fuzzer,address,shift -O2"));
        assert_eq!(flags.compiling, words("-I a -fsanitize=shift -O2"));
        assert_eq!(flags.linking, words("-l z -L b"));
    }
}
