//! Turns the flags of libFuzzer into options of `klee`.
//!
//! Invariant: each flag that libFuzzer has is followed, noted as having no effect, or refused.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::thread;

const FOLLOWED: &str = "artifact_prefix detect_leaks dict fork jobs max_len max_total_time \
    rss_limit_mb runs seed timeout workers";

/// These tune libFuzzer's own search and messages, or ask for what `klee` does anyway.
const WITHOUT_EFFECT: &str = "close_fd_mask create_missing_dirs cross_over cross_over_uniform_dist \
    entropic entropic_feature_frequency_threshold entropic_number_of_rarest_features \
    entropic_scale_per_exec_time fork_corpus_groups keep_seed len_control mutate_depth prefer_small \
    print_corpus_stats print_final_stats print_funcs print_pcs purge_allocator_interval reduce_depth \
    reduce_inputs reload report_slow_units shrink shuffle use_cmp use_counters use_memmem \
    use_value_profile verbosity";

/// The flags that would change what a run does or means, and what to do in their place.
#[rustfmt::skip]
const REFUSED: &[(&str, &str)] = &[
    ("error_exitcode timeout_exitcode", "; --fail-on sets the exit status"),
    ("ignore_crashes ignore_ooms ignore_timeouts", "; it goes on after every finding, unless --exit-on-error is given"),
    ("exact_artifact_path", "; a run may have several findings, so give -artifact_prefix"),
    ("seed_inputs", "; give --seed-file for each"),
    ("malloc_limit_mb", "; the limit is 2 GiB, unless --no-check=allocation-limit is given"),
    ("ignore_remaining_args", "; the program's own arguments go after --"),
    ("print_coverage print_full_coverage dump_coverage", "; klee-stats reports a run's coverage"),
    ("merge set_cover_merge merge_control_file minimize_crash cleanse_crash", "; run libFuzzer itself on these files"),
    ("analyze_dict collect_data_flow data_flow_trace exit_on_item exit_on_src_pos features_dir \
      focus_function handle_abrt handle_bus handle_fpe handle_ill handle_int handle_segv handle_term \
      handle_usr1 handle_usr2 handle_winexcept handle_xfsz mutation_graph_file only_ascii stop_file \
      trace_malloc use_clang_coverage", ""),
];

/// The flags of one command line. As in libFuzzer, the last value of each counts.
#[derive(Default)]
pub struct FuzzerFlags(BTreeMap<&'static str, OsString>);

/// The name and value of `word`, if it is a flag of libFuzzer: those have the form `-name=value`.
pub fn flag_in(word: &OsStr) -> Option<(&'static str, &OsStr)> {
    let mut parts = (word.as_bytes().strip_prefix(b"-")?).splitn(2, |byte| *byte == b'=');
    let (name, value) = (parts.next()?, parts.next()?);
    let lists = (REFUSED.iter().map(|(names, _)| *names)).chain([FOLLOWED, WITHOUT_EFFECT]);
    let name = (lists.flat_map(str::split_whitespace)).find(|known| known.as_bytes() == name)?;
    // `klee` has a `--jobs` too, which may be written with one dash.
    (word != "-jobs=auto").then_some((name, OsStr::from_bytes(value)))
}

fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

impl FuzzerFlags {
    /// Whether `word` is such a flag.
    pub fn take(&mut self, word: &OsStr) -> bool {
        let flag = flag_in(word).map(|(name, value)| (name, value.to_owned()));
        let is_flag = flag.is_some();
        self.0.extend(flag);
        is_flag
    }

    pub fn to_options(&self) -> Result<Vec<OsString>, String> {
        let mut options = Vec::new();
        for &name in self.0.keys() {
            if let Some((_, advice)) = REFUSED.iter().find(|(names, _)| is_in(names, name)) {
                return Err(format!("klee cannot follow libFuzzer's -{name}{advice}"));
            } else if is_in(WITHOUT_EFFECT, name) {
                options.push(format!("--unused-fuzzer-flag={name}"));
            }
        }
        let positive = |name| Ok::<_, String>(self.number(name)?.filter(|number| *number > 0));
        let runs = self.number("runs")?.filter(|runs| *runs >= 0);
        options.extend(runs.map(|runs| format!("--max-runs={runs}")));
        options.extend(positive("max_len")?.map(|length| format!("--max-len={length}")));
        options.extend(positive("max_total_time")?.map(|time| format!("--max-time={time}s")));
        options.extend(positive("timeout")?.map(|time| format!("--max-path-time={time}s")));
        if let Some(size) = self.number("rss_limit_mb")? {
            options.push(format!("--max-memory={}", size.max(0)));
            options.extend((size <= 0).then(|| "--no-check=allocation-limit".into()));
        }
        if self.number("detect_leaks")? == Some(0) {
            options.push("--no-check=leak".into());
        }
        match self.number("seed")? {
            None => {}
            Some(0) => {
                let seed = RandomState::new().hash_one(()) as u32;
                options.push(format!("--generated-seed={}", seed.max(1)));
            }
            Some(seed) => options.push(format!("--rng-initial-seed={}", seed.cast_unsigned())),
        }
        // libFuzzer's jobs take turns on its workers, which by default do not outnumber the cores.
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as i64);
        let workers = positive("workers")?.unwrap_or(cores);
        let threads = positive("fork")?.or(positive("jobs")?.map(|jobs| jobs.min(workers)));
        options.extend(threads.map(|threads| format!("--jobs={threads}")));

        let paths = [
            ("dict", "--dictionary"),
            ("artifact_prefix", "--artifact-prefix"),
        ];
        let paths = paths.into_iter().filter_map(|(name, option)| {
            Some([option.as_ref(), &**self.0.get(name)?].join(OsStr::new("=")))
        });
        Ok(options.into_iter().map(Into::into).chain(paths).collect())
    }

    fn number(&self, name: &str) -> Result<Option<i64>, String> {
        let parse = |value: &OsString| {
            let number = value.to_str().and_then(|text| text.parse().ok());
            number.ok_or_else(|| format!("-{name} takes a whole number, not '{}'", value.display()))
        };
        self.0.get(name).map(parse).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(line: &str) -> Result<String, String> {
        let mut flags = FuzzerFlags::default();
        assert!(
            line.split(' ').all(|word| flags.take(word.as_ref())),
            "{line}"
        );
        Ok(flags
            .to_options()?
            .join(" ".as_ref() as &OsStr)
            .display()
            .to_string())
    }

    #[test]
    fn flags_have_libfuzzers_meaning() {
        for (line, expected) in [
            ("-runs=0 -max_len=010", "--max-runs=0 --max-len=10"),
            (
                "-runs=5 -runs=-1 -max_len=0 -max_total_time=0 -timeout=0 -jobs=0",
                "",
            ),
            (
                "-max_total_time=60 -timeout=25",
                "--max-time=60s --max-path-time=25s",
            ),
            ("-seed=7 -dict=a=b", "--rng-initial-seed=7 --dictionary=a=b"),
            ("-jobs=1000 -workers=3", "--jobs=3"),
            ("-jobs=2 -workers=3", "--jobs=2"),
            ("-workers=3", ""),
            ("-fork=4", "--jobs=4"),
            (
                "-detect_leaks=0 -rss_limit_mb=2560",
                "--max-memory=2560 --no-check=leak",
            ),
            (
                "-len_control=0 -detect_leaks=1",
                "--unused-fuzzer-flag=len_control",
            ),
        ] {
            assert_eq!(options(line).as_deref(), Ok(expected), "{line}");
        }
    }

    #[test]
    fn the_others_are_refused_by_name() {
        for (line, problem) in [
            ("-merge=1", "klee cannot follow libFuzzer's -merge; run"),
            (
                "-only_ascii=1",
                "klee cannot follow libFuzzer's -only_ascii",
            ),
            ("-runs=1e6", "-runs takes a whole number, not '1e6'"),
        ] {
            assert!(options(line).unwrap_err().starts_with(problem), "{line}");
        }
    }
}
