//! Noticing that files were saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use notify_debouncer_mini::notify::{RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{Debouncer, new_debouncer};

/// Long enough for an editor to finish writing.
const SETTLING_TIME: Duration = Duration::from_millis(100);

pub struct Watch {
    debouncer: Debouncer<RecommendedWatcher>,
    /// Folders are watched, since many editors save by putting a new file in the old one's place.
    folders: BTreeSet<PathBuf>,
    /// Each file with its time of change, if it exists.
    files: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Watch {
    /// Calls `wake`, on another thread, when anything has happened near the files.
    pub fn new(wake: impl Fn() + Send + 'static) -> Result<Self> {
        let debouncer = new_debouncer(SETTLING_TIME, move |_| wake())?;
        Ok(Self { debouncer, folders: BTreeSet::new(), files: Vec::new() })
    }

    /// Watches these files from now on, and no others.
    pub fn set<'a>(&mut self, files: impl Iterator<Item = &'a Path>) {
        self.files = files.map(|file| (file.to_owned(), modified(file))).collect();
        // A link changes when its target does. A folder that is still to be made shows in the one above it.
        let paths =
            self.files.iter().flat_map(|(file, _)| [Some(file.clone()), file.canonicalize().ok()]).flatten();
        let folders =
            paths.filter_map(|path| path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()));
        let folders: BTreeSet<_> = folders.collect();
        let watcher = self.debouncer.watcher();
        for folder in self.folders.difference(&folders) {
            // It fails if the folder is gone, and so is not watched any more.
            let _ = watcher.unwatch(folder);
        }
        for folder in folders.difference(&self.folders) {
            if let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive) {
                eprintln!("ppgraph: cannot watch {}: {error}", folder.display());
            }
        }
        self.folders = folders;
    }

    /// Whether a file has changed since [`Watch::set`]. Other files wake it too, and so does reading.
    pub fn has_changed(&self) -> bool {
        self.files.iter().any(|(file, then)| modified(file) != *then)
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}
