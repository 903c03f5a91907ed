//! Instances

use std::ffi::c_char;

use ppgraph::Result;

use crate::effect::{pp_effect, pp_parameter};
use crate::geometry::pp_sides;
use crate::image::{self, pp_picture};
use crate::raw;
use crate::state::{InstanceEntry, any_thread, pp_context};
use crate::status::pp_result;

/// One use of an effect: its parameters and textures, whether it is on, and its history if the effect has one. A
/// change counts from the next pp_chain_begin().
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_instance {
    pub(crate) id: u64,
}

/// Makes an instance, enabled, with the parameters at their defaults. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_create(
    ctx: *mut pp_context,
    effect: pp_effect,
    instance: *mut pp_instance,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let instance = raw::output("instance", instance, pp_instance::default());
        any_thread(ctx, "pp_instance_create", |ctx| {
            let (instance, effect) = (instance?, ctx.objects().effects.get(effect.id)?.clone());
            let entry = InstanceEntry { instance: effect.effect.instance(), effect };
            instance.id = ctx.objects().instances.insert(entry);
            Ok(())
        })
    }
}

/// Makes an instance like another, but with no history. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_clone(
    ctx: *mut pp_context,
    instance: pp_instance,
    copy: *mut pp_instance,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let copy = raw::output("copy", copy, pp_instance::default());
        any_thread(ctx, "pp_instance_clone", |ctx| {
            let (copy, instances) = (copy?, &mut ctx.objects().instances);
            copy.id = instances.insert(instances.get(instance.id)?.clone());
            Ok(())
        })
    }
}

/// Destroys an instance. Chains that have begun with it are unharmed. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_destroy(ctx: *mut pp_context, instance: pp_instance) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        any_thread(ctx, "pp_instance_destroy", |ctx| {
            // It is freed with the lock let go.
            let entry = ctx.objects().instances.remove(instance.id);
            entry.map(drop)
        })
    }
}

/// Sets all `count` components of the parameter with a name. Each must be within its range. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_set(
    ctx: *mut pp_context,
    instance: pp_instance,
    name: *const c_char,
    values: *const f32,
    count: u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        change(ctx, "pp_instance_set", instance, |entry| {
            entry.instance.set(&raw::text("name", name)?, raw::slice("values", values, count)?)
        })
    }
}

/// The same as pp_instance_set(), with no search for the name. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_set_parameter(
    ctx: *mut pp_context,
    instance: pp_instance,
    parameter: pp_parameter,
    values: *const f32,
    count: u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        change(ctx, "pp_instance_set_parameter", instance, |entry| {
            entry
                .instance
                .set_parameter(entry.effect.parameter(parameter.id)?, raw::slice("values", values, count)?)
        })
    }
}

/// Reads all `count` components of the parameter with a name into `values`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_get(
    ctx: *mut pp_context,
    instance: pp_instance,
    name: *const c_char,
    values: *mut f32,
    count: u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        change(ctx, "pp_instance_get", instance, |entry| {
            let name = raw::text("name", name)?;
            let held = entry.instance.get(&name)?;
            let wanted = held.len();
            raw::require!(
                count as usize == wanted,
                InvalidArgument,
                "`{name}` has {wanted} numbers, not {count}"
            );
            raw::require!(!values.is_null(), InvalidArgument, "`values` is null");
            values.copy_from_nonoverlapping(held.as_ptr(), wanted);
            Ok(())
        })
    }
}

/// Makes the sampler with a name read a picture, with coordinates that run 0..1 over it. Once its image is released,
/// chains fail until the instance has another or is disabled. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_set_texture(
    ctx: *mut pp_context,
    instance: pp_instance,
    name: *const c_char,
    picture: *const pp_picture,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        any_thread(ctx, "pp_instance_set_texture", |ctx| {
            let mut objects = ctx.objects();
            let picture = image::picture(picture, &objects)?;
            objects.instances.get_mut(instance.id)?.instance.set_texture(&raw::text("name", name)?, picture)
        })
    }
}

/// Switches an instance on or off. When it is off it costs nothing. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_set_enabled(
    ctx: *mut pp_context,
    instance: pp_instance,
    enabled: bool,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        change(ctx, "pp_instance_set_enabled", instance, |entry| {
            entry.instance.set_enabled(enabled);
            Ok(())
        })
    }
}

/// How far an instance draws beyond its input, with its parameters as they are; nothing if it is off. A chain's
/// reach is the sum of its effects'. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_instance_reach(
    ctx: *mut pp_context,
    instance: pp_instance,
    reach: *mut pp_sides,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let reach = raw::output("reach", reach, pp_sides::default());
        change(ctx, "pp_instance_reach", instance, |entry| {
            *reach? = entry.instance.reach().into();
            Ok(())
        })
    }
}

/// Runs the C call `name`, which works on one instance.
#[inline]
unsafe fn change(
    ctx: *mut pp_context,
    name: &str,
    instance: pp_instance,
    body: impl FnOnce(&mut InstanceEntry) -> Result<()>,
) -> pp_result {
    // SAFETY: the caller's context keeps the header's rules.
    unsafe { any_thread(ctx, name, |ctx| body(ctx.objects().instances.get_mut(instance.id)?)) }
}
