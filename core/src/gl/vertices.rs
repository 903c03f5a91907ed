//! What the library's draws take as vertex attributes: a quad's corners, and the records of instances.

use arrayvec::ArrayVec;
use glow::HasContext;

use super::api::{Api, MAX_ATTRIBUTES};
use super::images::no_name;
use super::state::{HostState, Setting};
use crate::error::Result;

const CORNERS: [f32; 8] = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0];
const VECTOR_BYTES: i32 = 16;

/// A vertex attribute of the host's, where there is no vertex array object to keep it from harm.
struct Attribute {
    enabled: i32,
    buffer: i32,
    size: i32,
    scalar: i32,
    normalized: i32,
    stride: i32,
    divisor: i32,
    pointer: usize,
}

pub(super) struct Vertices {
    corners: glow::NativeBuffer,
    /// Those of the latest instanced draw.
    records: glow::NativeBuffer,
    vertex_array: Option<glow::NativeVertexArray>,
    /// With no vertex array object: the host's attributes that have been changed, from attribute 0 on.
    borrowed: ArrayVec<Attribute, { MAX_ATTRIBUTES as usize }>,
    /// How many attributes after the corner's are enabled, and point into records of just that many vectors.
    in_use: u32,
}

impl Vertices {
    pub fn new(api: &Api) -> Result<Self> {
        let mut state = HostState::default();
        // SAFETY: the context is current, and has each kind of object that is made.
        unsafe {
            let corners = api.create_buffer().map_err(no_name)?;
            let records = api.create_buffer().map_err(no_name)?;
            let vertex_array = api.has.vertex_arrays.then(|| api.create_vertex_array()).transpose();
            let vertex_array = vertex_array.map_err(no_name)?;
            // A name is only reserved until it is bound.
            state.set(api, Setting::ArrayBuffer, [records.0.get()]);
            state.set(api, Setting::ArrayBuffer, [corners.0.get()]);
            api.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(&CORNERS), glow::STATIC_DRAW);
            if let Some(vertex_array) = vertex_array {
                state.set(api, Setting::VertexArray, [vertex_array.0.get()]);
                point_at_corners(api);
            }
            state.give_back(api);
            Ok(Self { corners, records, vertex_array, borrowed: ArrayVec::new(), in_use: 0 })
        }
    }

    pub fn delete(&self, api: &Api) {
        // SAFETY: the context is current, and the objects are the library's.
        unsafe {
            api.delete_buffer(self.corners);
            api.delete_buffer(self.records);
            self.vertex_array.into_iter().for_each(|vertex_array| api.delete_vertex_array(vertex_array));
        }
    }

    /// Makes the corners attribute 0. It is called once after the host has had control.
    pub fn begin(&mut self, api: &Api, state: &mut HostState) {
        if let Some(vertex_array) = self.vertex_array {
            return state.set(api, Setting::VertexArray, [vertex_array.0.get()]);
        }
        self.borrowed.push(Attribute::read(api, 0));
        state.set(api, Setting::ArrayBuffer, [self.corners.0.get()]);
        point_at_corners(api);
        if self.borrowed[0].divisor != 0 {
            // SAFETY: the context is current, and has divisors since the host set one.
            unsafe { api.vertex_attrib_divisor(0, 0) };
        }
    }

    /// Feeds the attributes from 1 on with `records` of `vectors` vectors, one record for each instance.
    pub fn set_records(&mut self, api: &Api, state: &mut HostState, records: &[f32], vectors: u32) {
        state.set(api, Setting::ArrayBuffer, [self.records.0.get()]);
        // SAFETY: the context is current. New storage spares a wait for the draws that read the old.
        unsafe {
            api.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(records), glow::STREAM_DRAW)
        };
        if vectors == self.in_use {
            return;
        }
        if self.vertex_array.is_none() {
            let unread = self.borrowed.len() as u32..=vectors;
            self.borrowed.extend(unread.map(|index| Attribute::read(api, index)));
        }
        let stride = vectors as i32 * VECTOR_BYTES;
        for index in 1..=vectors {
            let offset = (index as i32 - 1) * VECTOR_BYTES;
            // SAFETY: the context is current and has instancing, and with a buffer bound the pointer is an offset.
            unsafe {
                api.vertex_attrib_pointer_f32(index, 4, glow::FLOAT, false, stride, offset);
                if index > self.in_use {
                    api.vertex_attrib_divisor(index, 1);
                    api.enable_vertex_attrib_array(index);
                }
            }
        }
        self.use_only(api, vectors);
    }

    /// Disables the attributes past the first `vectors` of a record, which would point beyond the records.
    fn use_only(&mut self, api: &Api, vectors: u32) {
        for index in vectors + 1..=std::mem::replace(&mut self.in_use, vectors) {
            // SAFETY: the context is current.
            unsafe { api.disable_vertex_attrib_array(index) };
        }
    }

    /// Undoes what `state` does not know of. That has to be given back next.
    pub fn give_back(&mut self, api: &Api, state: &mut HostState) {
        if self.vertex_array.is_none() {
            self.in_use = 0;
            (0..).zip(self.borrowed.drain(..)).for_each(|(index, host)| host.write(api, state, index));
        }
    }
}

/// Feeds attribute 0 from the array buffer, which holds [`CORNERS`].
fn point_at_corners(api: &Api) {
    // SAFETY: the context is current, and with a buffer bound the pointer is an offset.
    unsafe {
        api.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
        api.enable_vertex_attrib_array(0);
    }
}

impl Attribute {
    fn read(api: &Api, index: u32) -> Self {
        let get = |name| {
            let mut value = 0;
            // SAFETY: the context is current, and each of these is one integer.
            unsafe { (api.attributes.get)(index, name, &mut value) };
            value
        };
        let mut pointer = 0;
        // SAFETY: the context is current, and writes one pointer.
        unsafe { (api.attributes.get_pointer)(index, glow::VERTEX_ATTRIB_ARRAY_POINTER, &mut pointer) };
        Self {
            enabled: get(glow::VERTEX_ATTRIB_ARRAY_ENABLED),
            buffer: get(glow::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING),
            size: get(glow::VERTEX_ATTRIB_ARRAY_SIZE),
            scalar: get(glow::VERTEX_ATTRIB_ARRAY_TYPE),
            normalized: get(glow::VERTEX_ATTRIB_ARRAY_NORMALIZED),
            stride: get(glow::VERTEX_ATTRIB_ARRAY_STRIDE),
            divisor: if api.has.divisors { get(glow::VERTEX_ATTRIB_ARRAY_DIVISOR) } else { 0 },
            pointer,
        }
    }

    fn write(self, api: &Api, state: &mut HostState, index: u32) {
        let Self { enabled, buffer, size, scalar, normalized, stride, divisor, pointer } = self;
        state.set(api, Setting::ArrayBuffer, [buffer as u32]);
        // SAFETY: the context is current, and gets back only what it told.
        unsafe {
            (api.attributes.set_pointer)(index, size, scalar as u32, normalized as u8, stride, pointer);
            match enabled {
                0 => api.disable_vertex_attrib_array(index),
                _ => api.enable_vertex_attrib_array(index),
            }
            // The library's divisor is 0 for the corner, and 1 for the others.
            if divisor != i32::from(index > 0) {
                api.vertex_attrib_divisor(index, divisor as u32);
            }
        }
    }
}
