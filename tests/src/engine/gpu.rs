//! The engine's device and images, which panic where a real engine would return an error.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use ash::vk;
use ppgraph::vulkan::{Headless, HeadlessOptions};
use ppgraph::{ImageDesc, Usage};
use ppgraph_host::{Owned, Texture};

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// A device that fails the test, as it is dropped, if validation has found anything: leaks too.
pub struct Gpu {
    host: Option<Rc<ppgraph_host::Gpu>>,
    kept: RefCell<Vec<Box<dyn Any>>>,
}

impl std::ops::Deref for Gpu {
    type Target = Rc<ppgraph_host::Gpu>;

    fn deref(&self) -> &Self::Target {
        self.host.as_ref().expect("it is taken only in drop")
    }
}

impl Gpu {
    /// Panics if there is no driver, or no layer to validate with.
    pub fn new(options: HeadlessOptions) -> Rc<Self> {
        Self::on(Headless::new(options).unwrap())
    }

    /// On a device that another thread may have made.
    pub fn on(headless: Headless) -> Rc<Self> {
        Rc::new(Self { host: Some(ppgraph_host::Gpu::on(headless).unwrap()), kept: RefCell::default() })
    }

    /// With validation and `VkRenderPass`.
    pub fn validated() -> Rc<Self> {
        Self::new(HeadlessOptions { validate: true, ..Default::default() })
    }

    /// Panics if validation has found anything.
    pub fn assert_clean(&self) {
        self.check().unwrap();
    }

    /// Keeps an object until the device goes.
    pub fn keep<T: Copy + 'static>(&self, made: ash::prelude::VkResult<T>, destroy: Destroy<T>) -> T {
        self.keep_owned(self.own(made.unwrap(), destroy))
    }

    pub(super) fn keep_owned<T: Copy + 'static>(&self, object: Owned<T>) -> T {
        let handle = *object;
        self.kept.borrow_mut().push(Box::new(object));
        handle
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.kept.take().into_iter().rev().for_each(drop);
        let closed = self.host.take().and_then(Rc::into_inner).map(ppgraph_host::Gpu::close);
        if !std::thread::panicking() {
            closed.expect("no object outlives the device").unwrap();
        }
    }
}

/// An image of the engine's. The GPU must be done with it when it is dropped.
pub struct Surface {
    texture: Texture,
    /// Last, so that the device's check for leaks comes after the image has gone.
    _gpu: Rc<Gpu>,
}

impl std::ops::Deref for Surface {
    type Target = Texture;

    fn deref(&self) -> &Texture {
        &self.texture
    }
}

impl Surface {
    /// Makes an image with a view of all of it.
    pub fn new(gpu: &Rc<Gpu>, desc: ImageDesc, usage: Usage) -> Self {
        // SAFETY: tests ask only for images that the device has.
        Self { texture: unsafe { Texture::new(gpu, desc, usage) }.unwrap(), _gpu: Rc::clone(gpu) }
    }
}
