//! The memory that all plans share, and the transient resources that are placed in it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ash::vk;
use foldhash::HashMap;
use hashlink::LruCache;

use super::device::Device;
use super::lifetime::{Block, Purpose};
use super::resources::{Backing, Resources};
use crate::backend::Workarounds;
use crate::draw::Binding;
use crate::error::{Result, error};
use crate::graph::{self, Requirements, ResourceDesc, ResourceOptions, Usage};

const MAX_REQUIREMENTS: usize = 4096;
/// Past this many transient resources, the idle ones do not wait for a review.
const MAX_TENANTS: usize = 8192;
/// This many stay, used or not: they hold no memory, and a scene may come back to them.
const IDLE_TENANTS: usize = 256;
/// Where transient images have dedicated memory, the idle ones go whenever this much has been added.
const DEDICATED_GROWTH: u64 = 32 << 20;

/// Plans that put the same thing in the same place share one object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub desc: ResourceDesc,
    pub usage: Usage,
    pub options: ResourceOptions,
    pub class: u32,
    pub offset: u64,
}

// It takes in what tends to tell places apart, and leaves the rest to `eq`.
impl Hash for Place {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let shape = self.desc.summary() ^ u64::from(self.usage.bits()) << 52;
        hasher.write_u128(u128::from(shape) << 64 | u128::from(self.offset));
    }
}

struct Tenant {
    binding: Binding,
    last_frame: u64,
}

#[derive(Default)]
struct Tenants {
    by_place: HashMap<Place, Tenant>,
    evictions: u64,
    /// The last frame before the idle ones were last looked for. That starts a new generation, so every plan that has
    /// run since has asked for its own again.
    checked: u64,
    /// The dedicated memory that has been allocated since then.
    added_bytes: u64,
}

impl Tenants {
    fn evict(&mut self, resources: &mut Resources, goes: impl Fn(&Place, &Tenant) -> bool) {
        self.evictions += 1;
        for (_, tenant) in self.by_place.extract_if(|place, tenant| goes(place, tenant)) {
            resources.remove(tenant.binding);
        }
    }

    /// Drops those that no plan has asked for since the last call.
    fn evict_idle(&mut self, resources: &mut Resources, frame: u64) {
        let since = std::mem::replace(&mut self.checked, frame);
        self.added_bytes = 0;
        self.evict(resources, |_, tenant| tenant.last_frame <= since);
    }
}

#[derive(Default)]
struct Heap {
    block: Option<Block>,
    /// The most that a plan has asked for since the last review.
    peak: u64,
    /// The peak before that review: what a heap that it dropped comes back with.
    earlier_peak: u64,
}

pub(super) struct Heaps {
    device: Arc<Device>,
    by_class: HashMap<u32, Heap>,
    tenants: Tenants,
    requirements: LruCache<(ResourceDesc, Usage, ResourceOptions), Requirements>,
}

impl Heaps {
    pub fn new(device: &Arc<Device>) -> Self {
        let (by_class, tenants) = Default::default();
        Self { device: Arc::clone(device), by_class, tenants, requirements: LruCache::new(MAX_REQUIREMENTS) }
    }

    pub fn requirements(
        &mut self,
        resources: &Resources,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<Requirements> {
        if let Some(known) = self.requirements.get(&(*desc, usage, options)) {
            return Ok(*known);
        }
        let raw = resources.measure(desc, usage, options)?;
        let (memory_type, lazy) =
            choose_type(self.device.memory.memory_types_as_slice(), raw.memory_type_bits)
                .ok_or_else(|| error!(Unsupported, "the device has no memory for {desc:?}"))?;
        // Buffers have heaps of their own, so `bufferImageGranularity` never matters.
        let class = memory_type * 2 + u32::from(matches!(desc, ResourceDesc::Buffer { .. }));
        let requirements = Requirements { size: raw.size, alignment: raw.alignment, class, lazy };
        self.requirements.insert((*desc, usage, options), requirements);
        Ok(requirements)
    }

    /// Whether the class has no heap, and each of its images memory of its own.
    fn is_dedicated(&self, class: u32) -> bool {
        class.is_multiple_of(2) && self.device.workarounds.contains(Workarounds::DEDICATED_TRANSIENTS)
    }

    /// Makes a heap as large as a plan needs it. The first size is exact; a heap that has to grow gets slack.
    pub fn reserve(&mut self, resources: &mut Resources, needed: &graph::Heap) -> Result<()> {
        if self.is_dedicated(needed.class) {
            return Ok(());
        }
        let heap = self.by_class.entry(needed.class).or_default();
        let size = match &heap.block {
            Some(block) if block.size() >= needed.size => None,
            Some(_) => Some(with_slack(needed.size)),
            None => Some(needed.size.max(heap.earlier_peak)),
        };
        if let Some(size) = size {
            let memory_type_bits = 1 << (needed.class / 2);
            let requirements = vk::MemoryRequirements { size, alignment: needed.alignment, memory_type_bits };
            heap.block = Some(Block::new(&self.device, requirements, Purpose::Heap)?);
            self.tenants.evict(resources, |place, _| place.class == needed.class);
        }
        heap.peak = heap.peak.max(needed.size);
        Ok(())
    }

    /// The resource at a place in a heap that was reserved.
    pub fn tenant(
        &mut self,
        resources: &mut Resources,
        place: Place,
        frame: u64,
        name: &str,
    ) -> Result<Binding> {
        if let Some(tenant) = self.tenants.by_place.get_mut(&place) {
            tenant.last_frame = frame;
            return Ok(tenant.binding);
        }
        let block = || self.by_class[&place.class].block.as_ref().expect("the heap was reserved");
        let binding = match place.desc {
            ResourceDesc::Image(desc) if self.is_dedicated(place.class) => {
                self.tenants.added_bytes +=
                    self.requirements(resources, &place.desc, place.usage, place.options)?.size;
                let backing = Backing::Dedicated(place.class / 2);
                Binding::Image(resources.create_image(&desc, place.usage, place.options, backing, name)?)
            }
            ResourceDesc::Image(desc) => {
                let backing = Backing::Heap(block(), place.offset);
                Binding::Image(resources.create_image(&desc, place.usage, place.options, backing, name)?)
            }
            ResourceDesc::Buffer { size } => Binding::Buffer(resources.create_buffer(
                size,
                place.usage,
                place.options,
                (block(), place.offset),
                name,
            )?),
        };
        self.tenants.by_place.insert(place, Tenant { binding, last_frame: frame });
        Ok(binding)
    }

    /// While it stays the same, what a plan has reserved and was given is still there.
    pub fn generation(&self) -> u64 {
        self.tenants.evictions
    }

    /// Keeps the number of transient resources bounded, once `frame` has been recorded. Several ticks lie between
    /// two calls.
    pub fn bound_tenants(&mut self, resources: &mut Resources, frame: u64) {
        if self.tenants.by_place.len() > MAX_TENANTS {
            self.tenants.evict_idle(resources, frame);
        }
    }

    /// Keeps their dedicated memory bounded, once `frame` has been recorded.
    pub fn bound_dedicated(&mut self, resources: &mut Resources, frame: u64) {
        if self.tenants.added_bytes > DEDICATED_GROWTH {
            self.tenants.evict_idle(resources, frame);
        }
    }

    /// Drops what no frame after `since` has needed.
    pub fn review(&mut self, resources: &mut Resources, since: u64) {
        for (class, heap) in &mut self.by_class {
            heap.earlier_peak = std::mem::take(&mut heap.peak);
            if heap.block.take_if(|block| block.size() > with_slack(heap.earlier_peak)).is_some() {
                self.tenants.evict(resources, |place, _| place.class == *class);
            }
        }
        // Even if none goes, the new generation has each plan ask for its memory again before the next review.
        let hold_memory = self.device.workarounds.contains(Workarounds::DEDICATED_TRANSIENTS);
        let too_many = hold_memory || self.tenants.by_place.len() > IDLE_TENANTS;
        self.tenants.evict(resources, |_, tenant| too_many && tenant.last_frame <= since);
    }

    pub fn trim(&mut self, resources: &mut Resources) {
        self.tenants.evict(resources, |_, _| true);
        self.tenants.by_place.shrink_to_fit();
        (self.by_class, self.requirements) = (HashMap::default(), LruCache::new(MAX_REQUIREMENTS));
    }
}

fn with_slack(size: u64) -> u64 {
    size.saturating_add(size / 4)
}

/// The best of the allowed memory types, and whether it is lazily allocated. Vulkan allows such memory only
/// for transient attachments, and lists faster types first.
fn choose_type(types: &[vk::MemoryType], allowed: u32) -> Option<(u32, bool)> {
    use vk::MemoryPropertyFlags as Flags;
    let special = Flags::PROTECTED | Flags::DEVICE_COHERENT_AMD;
    (0u32..)
        .zip(types.iter().map(|it| it.property_flags))
        .filter(|(index, flags)| allowed & (1 << index) != 0 && !flags.intersects(special))
        .min_by_key(|(_, flags)| {
            (!flags.contains(Flags::LAZILY_ALLOCATED), !flags.contains(Flags::DEVICE_LOCAL))
        })
        .map(|(index, flags)| (index, flags.contains(Flags::LAZILY_ALLOCATED)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_lazy_if_it_may_be_and_otherwise_on_the_device() {
        use vk::MemoryPropertyFlags as Flags;
        let types = [
            Flags::HOST_VISIBLE,
            Flags::DEVICE_LOCAL | Flags::PROTECTED,
            Flags::DEVICE_LOCAL,
            Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE,
            Flags::DEVICE_LOCAL | Flags::LAZILY_ALLOCATED,
        ]
        .map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
        assert_eq!(choose_type(&types, 0b11111), Some((4, true)));
        assert_eq!(choose_type(&types, 0b01111), Some((2, false)));
        assert_eq!(choose_type(&types, 0b00011), Some((0, false)));
        assert_eq!(choose_type(&types, 0b00010), None);
    }
}
