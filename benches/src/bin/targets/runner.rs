//! Runs each measurement as a process of its own, and keeps the results.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use ppgraph_harness::COUNTED_FRAMES;
use ppgraph_player::bench::{self, Workload};

use crate::profile::Profile;

const BENCHES: &str = env!("CARGO_MANIFEST_DIR");

/// A kind of contender and its subject, as `ppgraph_benches::with_contender` and the peers take them.
#[derive(Clone, Debug, PartialEq)]
pub struct Case(pub &'static str, pub String);

impl Case {
    pub fn is_peer(&self) -> bool {
        self.0.starts_with("vk-graph") || self.0 == "libplacebo"
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.0, self.1)
    }
}

/// The seconds that a frame takes, or the ratio of two such times.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub clock: f64,
    pub cpu: f64,
}

/// How far two pictures are apart, in levels of 255.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub mean: f64,
    pub largest: u8,
}

pub struct Runner {
    program: PathBuf,
    /// For profiles and for builds.
    pub folder: PathBuf,
    peers_are_built: bool,
    /// How often each side of a ratio is timed.
    rounds: usize,
    pub counts: Vec<(Case, Profile)>,
    /// Each case's fastest round.
    pub times: Vec<(Case, Time)>,
    pub differences: Vec<(Case, Difference)>,
}

impl Runner {
    pub fn new(rounds: usize) -> Result<Self> {
        let program = std::env::current_exe()?;
        let folder = program.ancestors().nth(2).context("the program is in no target folder")?.join("bench");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("card.rgba"), bench::card().0.into_raw())?;
        let (counts, times, differences) = Default::default();
        Ok(Self { program, folder, peers_are_built: false, rounds, counts, times, differences })
    }

    /// The instructions for each of a frame's `units`: its passes, or its chains.
    pub fn count(&mut self, case: &Case, units: usize) -> Result<Profile> {
        if let Some((_, profile)) = self.counts.iter().find(|(known, _)| known == case) {
            return Ok(profile.clone());
        }
        let subject = Path::new(&case.1).file_stem().unwrap_or_default().display();
        let (program, path) =
            (self.program_for(case)?, self.folder.join(format!("{}-{subject}.callgrind", case.0)));
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["-q", "--tool=callgrind", "--instr-atstart=no", "--collect-atstart=no"]);
        valgrind.args(["--compress-strings=no", "--compress-pos=no"]);
        valgrind.arg(format!("--callgrind-out-file={}", path.display())).arg(&program);
        // Mesa's software drivers then skip the pixels, which are other threads' work.
        valgrind.env("LP_NO_RAST", "1");
        self.serve(valgrind, "count", case)?;
        let units = units as f64 * f64::from(COUNTED_FRAMES);
        let profile = Profile::parse(&fs::read_to_string(path)?, &program.to_string_lossy(), units);
        ensure!(profile.total > 0.0, "callgrind counted nothing; that needs an x86-64 or AArch64 processor");
        self.counts.push((case.clone(), profile.clone()));
        Ok(profile)
    }

    /// The time of a frame of `of` against one of `to`. The two take turns, and the median round counts, since a
    /// shared machine's speed drifts by more than some of the targets allow.
    pub fn ratio(&mut self, of: &Case, to: &Case) -> Result<Time> {
        let rounds = (0..self.rounds).map(|_| Ok((self.time(of)?, self.time(to)?)));
        let rounds = rounds.collect::<Result<Vec<_>>>()?;
        let median = |part: fn(&Time) -> f64| {
            let mut ratios: Vec<f64> = rounds.iter().map(|(of, to)| part(of) / part(to)).collect();
            ratios.sort_by(f64::total_cmp);
            ratios[ratios.len() / 2]
        };
        Ok(Time { clock: median(|time| time.clock), cpu: median(|time| time.cpu) })
    }

    fn time(&mut self, case: &Case) -> Result<Time> {
        let answer = String::from_utf8(self.ask("time", case)?)?;
        let (clock, cpu) = answer.trim().split_once(' ').with_context(|| format!("{case} gave no times"))?;
        let time = Time { clock: clock.parse()?, cpu: cpu.parse()? };
        match self.times.iter_mut().find(|(known, _)| known == case) {
            Some((_, least)) if time.clock < least.clock => *least = time,
            Some(_) => {}
            None => self.times.push((case.clone(), time)),
        }
        Ok(time)
    }

    /// Fails unless `case` draws what `reference` does, within `limit`.
    pub fn compare(&mut self, case: &Case, reference: &Case, limit: Difference) -> Result<()> {
        if self.differences.iter().any(|(known, _)| known == case) {
            return Ok(());
        }
        let (picture, wanted) = (self.ask("picture", case)?, self.ask("picture", reference)?);
        ensure!(picture.len() == wanted.len(), "the pictures of {case} and {reference} differ in size");
        let levels = || picture.iter().zip(&wanted).map(|(a, b)| a.abs_diff(*b));
        let mean = levels().map(f64::from).sum::<f64>() / picture.len() as f64;
        let found = Difference { mean, largest: levels().max().unwrap_or_default() };
        let same = found.mean <= limit.mean && found.largest <= limit.largest;
        ensure!(same, "{case} draws another picture than {reference}: {found:?}, and the limit is {limit:?}");
        self.differences.push((case.clone(), found));
        Ok(())
    }

    /// The bytes of the C library, stripped, with Vulkan and nothing else.
    pub fn library_size(&self) -> Result<u64> {
        let library = self.build_library()?;
        let stripped = self.folder.join("libppgraph.so");
        run(Command::new("strip").arg("-o").arg(&stripped).arg(library))?;
        Ok(fs::metadata(stripped)?.len())
    }

    fn build_library(&self) -> Result<PathBuf> {
        let features = ["-p", "ppgraph-ffi", "--no-default-features", "--features", "vulkan"];
        Ok(self.build("../Cargo.toml", "size", &features)?.join("libppgraph.so"))
    }

    /// Builds the host in C, where contenders will find it, beside that library.
    pub fn build_c_host(&self) -> Result<()> {
        let (benches, folder) = (Path::new(BENCHES), self.folder.join("c"));
        fs::create_dir_all(&folder)?;
        fs::copy(self.build_library()?, folder.join("libppgraph.so.1"))?;
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-shared", "-fPIC", "-I"])
            .arg(benches.join("../include"))
            .arg(benches.join("c/passes.c"));
        run(cc.current_dir(folder).args(["-o", "libpasses.so", "libppgraph.so.1"])).map(drop)
    }

    /// Builds into a folder of its own, and returns where the results are.
    fn build(&self, manifest: &str, folder: &str, arguments: &[&str]) -> Result<PathBuf> {
        let (mut cargo, folder) = (Command::new("cargo"), self.folder.join(folder));
        cargo
            .args(["build", "--release", "--locked", "--manifest-path"])
            .arg(Path::new(BENCHES).join(manifest));
        run(cargo.arg("--target-dir").arg(&folder).args(arguments))?;
        Ok(folder.join("release"))
    }

    fn program_for(&mut self, case: &Case) -> Result<PathBuf> {
        if !case.is_peer() {
            return Ok(self.program.clone());
        }
        if !self.peers_are_built {
            self.build("peers/Cargo.toml", "peers", &[])?;
            self.peers_are_built = true;
        }
        Ok(self.folder.join("peers/release/ppgraph-peers"))
    }

    fn ask(&mut self, task: &str, case: &Case) -> Result<Vec<u8>> {
        if case.0 != "skia" {
            let command = Command::new(self.program_for(case)?);
            return self.serve(command, task, case);
        }
        let python = self.folder.with_file_name("python").join("bin/python");
        ensure!(python.exists(), "there is no {}; `make bench` makes it", python.display());
        let mut command = Command::new(python);
        command.arg(Path::new(BENCHES).join("../scripts/skia-peer"));
        self.serve(command, task, &Case(case.0, self.file_of(&case.1)?))
    }

    /// The path of a scene file: `scene` itself, or else where the workload of that name has been saved.
    fn file_of(&self, scene: &str) -> Result<String> {
        if bench::is_file(scene) {
            return Ok(scene.into());
        }
        let path = self.folder.join(scene).with_extension("json");
        Workload::named(scene)?.save(&path)?;
        Ok(path.display().to_string())
    }

    fn serve(&self, mut command: Command, task: &str, case: &Case) -> Result<Vec<u8>> {
        eprintln!("{task}: {case}");
        command.env("LD_LIBRARY_PATH", self.folder.join("c"));
        command.args(["--serve", task, case.0, &case.1]).stdin(File::open(self.folder.join("card.rgba"))?);
        run(&mut command).with_context(|| format!("{task}: {case}"))
    }
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("running {name}"))?;
    ensure!(output.status.success(), "{name} ended with {}", output.status);
    Ok(output.stdout)
}
