//! What the library does differently on drivers with known faults, from one table.

bitflags::bitflags! {
    /// Ways around the faults of drivers. Each gives the same picture on a sound driver, at some cost in time or memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Workarounds: u32 {
        /// OpenGL: never invalidate a framebuffer.
        const NO_INVALIDATE = 1 << 0;
        /// OpenGL: invalidate an attachment at the end of a pass only if the pass began by invalidating it.
        const PAIRED_INVALIDATE = 1 << 1;
        /// OpenGL: end the driver's render pass after a resolve, if the multisampled framebuffer is drawn to again.
        const END_PASS_AFTER_RESOLVE = 1 << 2;
        /// OpenGL: make the source of a copy the driver's current framebuffer first, so that the copy waits for its draws.
        const BIND_BEFORE_COPY = 1 << 3;
        /// Vulkan: give a dedicated allocation to each image that outlives a frame.
        const DEDICATED_IMAGES = 1 << 4;
        /// Vulkan: give one to each transient image. Only those of one size, format and use then share memory.
        const DEDICATED_TRANSIENTS = 1 << 5;
        /// Draw as is fastest on llvmpipe: with no images of one channel, and with large quads as instances.
        const LLVMPIPE_TUNING = 1 << 6;
        /// Vulkan: begin each range of a graph by setting the line width, so that no barrier is a command buffer's first command.
        const NO_BARRIER_FIRST = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "a build may have one backend")]
pub(crate) enum GraphicsApi {
    Gl,
    Vulkan,
}

/// The operating system, as far as the table tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "a build is for one system")]
enum System {
    Linux,
    Android { api_level: u32 },
    Other,
}

impl System {
    #[cfg(target_os = "android")]
    fn current() -> Self {
        let level = android_system_properties::AndroidSystemProperties::new().get("ro.build.version.sdk");
        Self::Android { api_level: level.and_then(|level| level.parse().ok()).unwrap_or(0) }
    }

    #[cfg(not(target_os = "android"))]
    fn current() -> Self {
        if cfg!(target_os = "linux") { Self::Linux } else { Self::Other }
    }
}

/// An API, how a driver's name starts, the systems on which it has the faults, and the ways around them.
type Row = (GraphicsApi, &'static str, fn(System) -> bool, Workarounds);

/// All rows that match apply. A layer over another driver, such as ANGLE or zink, starts with its own name, and deals
/// with that driver's faults itself. Only the first three rows were seen here; the others name their source.
const TABLE: [Row; 12] = {
    use GraphicsApi::{Gl, Vulkan};
    use Workarounds as W;
    const ANY: fn(System) -> bool = |_| true;
    [
        (Gl, "llvmpipe", ANY, W::BIND_BEFORE_COPY.union(W::LLVMPIPE_TUNING)),
        (Vulkan, "llvmpipe", ANY, W::LLVMPIPE_TUNING.union(W::NO_BARRIER_FIRST)),
        (Gl, "ANGLE", ANY, W::END_PASS_AFTER_RESOLVE),
        // Chromium's list of driver bugs, entries 103, 105, 42 and 43: after an invalidation, draws are lost, or the
        // picture is corrupt or flickers.
        (Gl, "Adreno (TM) 4", ANY, W::NO_INVALIDATE),
        (Gl, "Mali-4", ANY, W::NO_INVALIDATE),
        (Gl, "PowerVR SGX 5", ANY, W::NO_INVALIDATE),
        (Gl, "Vivante", ANY, W::NO_INVALIDATE),
        // Filament: drivers 490 to 570 apply an invalidation at the end of a pass to all of it. On the others the
        // workaround costs only the store of a pass that was resumed, so versions are not told apart.
        (Gl, "Adreno", ANY, W::PAIRED_INVALIDATE),
        // Filament turns invalidation off here.
        (Gl, "Mesa Intel", ANY, W::NO_INVALIDATE),
        (Gl, "Mesa DRI Intel", ANY, W::NO_INVALIDATE),
        // Skia: images that share an allocation are drawn wrongly.
        (
            Vulkan,
            "Mali",
            |system| matches!(system, System::Android { api_level: ..=28 }),
            W::DEDICATED_IMAGES.union(W::DEDICATED_TRANSIENTS),
        ),
        // Skia: they are only slower. Transients go on sharing, since the host's memory budget counts on it.
        (Vulkan, "NVIDIA", |system| system == System::Linux, W::DEDICATED_IMAGES),
    ]
};

fn look_up(api: GraphicsApi, name: &str, system: System) -> Workarounds {
    let applies = |row: &&Row| row.0 == api && name.starts_with(row.1) && row.2(system);
    TABLE.iter().filter(applies).map(|row| row.3).collect()
}

/// The host's say over the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Overrides {
    pub on: Workarounds,
    pub off: Workarounds,
}

impl Overrides {
    /// The workarounds for the driver called `name`.
    pub fn applied_to(self, api: GraphicsApi, name: &str) -> Workarounds {
        (look_up(api, name, System::current()) - self.off) | self.on
    }
}

#[cfg(test)]
mod tests {
    use super::GraphicsApi::{Gl, Vulkan};
    use super::*;

    #[test]
    fn drivers_are_known_by_the_names_that_they_give() {
        let gl = |name| look_up(Gl, name, System::Android { api_level: 30 });
        for name in ["Mali-450 MP", "PowerVR SGX 544MP", "Vivante GC7000UL", "Mesa Intel(R) UHD Graphics 620"]
        {
            assert_eq!(gl(name), Workarounds::NO_INVALIDATE, "{name}");
        }
        assert!(gl("Adreno (TM) 420").contains(Workarounds::NO_INVALIDATE));
        assert_eq!(gl("Adreno (TM) 640"), Workarounds::PAIRED_INVALIDATE);
        assert_eq!(gl("ANGLE (Qualcomm, Adreno (TM) 420)"), Workarounds::END_PASS_AFTER_RESOLVE);
        for name in ["Mali-G76", "PowerVR Rogue GE8320", "Intel(R) UHD Graphics", "zink (llvmpipe)", ""] {
            assert_eq!(gl(name), Workarounds::empty(), "{name}");
        }
    }

    #[test]
    fn some_faults_belong_to_a_system() {
        let mali = |api_level| look_up(Vulkan, "Mali-G71", System::Android { api_level });
        assert_eq!(mali(28), Workarounds::DEDICATED_IMAGES | Workarounds::DEDICATED_TRANSIENTS);
        assert_eq!(mali(29), Workarounds::empty());
        assert_eq!(look_up(Vulkan, "NVIDIA", System::Linux), Workarounds::DEDICATED_IMAGES);
        assert_eq!(look_up(Vulkan, "NVIDIA", System::Other), Workarounds::empty());
    }

    #[test]
    fn the_host_has_the_last_word() {
        let overrides = Overrides { on: Workarounds::PAIRED_INVALIDATE, off: Workarounds::all() };
        assert_eq!(overrides.applied_to(Gl, "Mali-400 MP"), Workarounds::PAIRED_INVALIDATE);
    }
}
