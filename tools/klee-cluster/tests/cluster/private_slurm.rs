//! A Slurm of two nodes on loopback, with its own configuration, key, socket and ports.
//!
//! Invariant: it touches no Slurm or MUNGE of the machine's, and no process of it outlives it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::scene::{eventually, expect};

const PACKAGES: &str = "this test needs Debian's slurmctld, slurmd, slurm-client and munge";
const NODES: [&str; 2] = ["node1", "node2"];
/// Slurm can listen only everywhere, or at the address of the host's name. So its daemons are
/// preloaded with this.
const HOST_NAME_SOURCE: &str = r#"
#include <stdio.h>
int gethostname(char *name, size_t size) { return snprintf(name, size, "localhost") < 0; }
"#;
const HOST_NAME_LIBRARY: &str = "host_name.so";

pub struct PrivateSlurm {
    directory: TempDir,
    daemons: Vec<Child>,
}

impl PrivateSlurm {
    pub fn start() -> Self {
        let mut slurm = Self {
            directory: tempfile::tempdir().unwrap(),
            daemons: Vec::new(),
        };
        let home = slurm.directory.path().to_owned();
        let set_mode =
            |path: &Path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));
        set_mode(&home, 0o755).unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|it| it.local_addr().unwrap().port());
        fs::write(slurm.configuration(), configuration(&home, ports)).unwrap();
        fs::write(home.join("host_name.c"), HOST_NAME_SOURCE).unwrap();
        let words = ["-shared", "-fPIC", "host_name.c", "-o", HOST_NAME_LIBRARY];
        expect(0, Command::new("cc").args(words).current_dir(&home));
        let key = format!("--keyfile={}/munge.key", home.display());
        expect(0, Command::new(daemon("mungekey")).args(["--create", &key]));

        let files = ["socket", "key-file", "pid-file", "seed-file", "log-file"];
        let file = |option: &str| {
            let suffix = option.trim_end_matches("-file");
            format!("--{option}={}/munge.{suffix}", home.display())
        };
        let files = files.map(file);
        let mut options = vec!["--foreground", "--force", "--origin=127.0.0.1"];
        options.extend(files.iter().map(String::as_str));
        slurm.spawn("munged", &options);
        slurm.wait_until(|_| home.join("munge.socket").exists());
        slurm.spawn("slurmctld", &["-D"]);
        slurm.wait_until(|slurm| slurm.ask("scontrol ping").contains("UP"));
        for node in NODES {
            fs::create_dir(home.join(node)).unwrap();
            slurm.spawn("slurmd", &["-D", "-N", node]);
        }
        slurm.wait_until(|slurm| slurm.ask("sinfo -h -N -o %T") == "idle\nidle\n");
        assert!(ports.into_iter().all(listens_on_loopback));
        slurm
    }

    pub fn configuration(&self) -> PathBuf {
        self.directory.path().join("slurm.conf")
    }

    /// Makes Slurm's commands mean this Slurm, also if the test itself runs as a job.
    pub fn direct<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (name, _) in std::env::vars_os() {
            if ["SLURM", "SBATCH"]
                .iter()
                .any(|it| name.to_string_lossy().starts_with(it))
            {
                command.env_remove(name);
            }
        }
        command.env("SLURM_CONF", self.configuration())
    }

    pub fn ask(&self, line: &str) -> String {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        let output = self.direct(command.args(words)).output().expect(PACKAGES);
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn is_idle(&self) -> bool {
        self.ask("squeue -h").is_empty()
    }

    fn spawn(&mut self, name: &str, options: &[&str]) {
        let log = File::options().append(true).create(true).open(self.log());
        let log = log.unwrap();
        // So that even a test that is killed leaves no daemon.
        let mut command = Command::new("setpriv");
        command
            .arg("--pdeathsig=KILL")
            .arg(daemon(name))
            .args(options);
        command.env("LD_PRELOAD", self.directory.path().join(HOST_NAME_LIBRARY));
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let command = self.direct(command.current_dir(self.directory.path()));
        self.daemons.push(command.spawn().unwrap());
    }

    fn log(&self) -> PathBuf {
        self.directory.path().join("daemons.log")
    }

    fn wait_until(&mut self, is_ready: impl Fn(&Self) -> bool) {
        let mut has_died = false;
        let is_settled = eventually(|| {
            has_died = (self.daemons.iter_mut()).any(|it| it.try_wait().unwrap().is_some());
            has_died || is_ready(self)
        });
        assert!(
            is_settled && !has_died,
            "Slurm did not start; it may need root"
        );
    }

    /// Daemons and their steps work in its directory, and jobs have it in their environment.
    fn processes(&self) -> usize {
        let home = self.directory.path();
        let is_ours = |process: &PathBuf| {
            let environment = fs::read(process.join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(home.to_str().unwrap())
                || fs::read_link(process.join("cwd")).is_ok_and(|it| it.starts_with(home))
        };
        let all = fs::read_dir("/proc").unwrap().flatten();
        all.map(|entry| entry.path()).filter(is_ours).count()
    }
}

impl Drop for PrivateSlurm {
    fn drop(&mut self) {
        if self.daemons.len() == 2 + NODES.len() {
            self.ask("scancel --partition=test");
            eventually(|| self.is_idle());
        }
        for daemon in self.daemons.iter_mut().rev() {
            _ = daemon.kill();
            _ = daemon.wait();
        }
        let is_gone = eventually(|| self.processes() == 0);
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.log()).unwrap_or_default());
        } else {
            assert!(is_gone, "a process of Slurm's is left");
        }
    }
}

fn daemon(name: &str) -> PathBuf {
    let path = Path::new("/usr/sbin").join(name);
    assert!(path.exists(), "there is no {}; {PACKAGES}", path.display());
    path
}

fn listens_on_loopback(port: u16) -> bool {
    // Its own address, no peer, and the state LISTEN.
    let entry = format!("0100007F:{port:04X} 00000000:0000 0A");
    (fs::read_to_string("/proc/net/tcp").unwrap()).contains(&entry)
}

fn configuration(home: &Path, [controller, first, second]: [u16; 3]) -> String {
    let user = expect(0, Command::new("id").arg("-un"));
    let (home, user) = (home.display(), user.trim());
    format!(
        "ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket,cred_expire=5
StateSaveLocation={home}
SlurmdSpoolDir={home}/%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
PlugStackConfig={home}/plugstack.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU,CR_LLN
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MaxArraySize=3
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={first} CPUs=8
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={second} CPUs=8
PartitionName=test Nodes=ALL State=UP
"
    )
}
