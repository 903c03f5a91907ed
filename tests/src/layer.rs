//! Has old validation layers, such as Debian 12's, look for hazards between submissions too.
//!
//! Only a variable turns that check on. Newer layers make it by default, and given that variable they would ignore
//! the finer settings that `Headless` asks for.

#![allow(unsafe_code)]

use ash::{Entry, ext};

const ENABLES: &str = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:\
                       VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT";

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        if layer_is_old() {
            // SAFETY: before `main` there is no other thread to read the environment.
            unsafe { std::env::set_var("VK_LAYER_ENABLES", ENABLES) };
        }
    }
}

/// False too if the loader or the layer is missing, which each test then reports.
fn layer_is_old() -> bool {
    // SAFETY: the system's loader is trusted, and is only asked for a list.
    let offered = unsafe {
        let Ok(entry) = Entry::load() else { return false };
        entry.enumerate_instance_extension_properties(Some(c"VK_LAYER_KHRONOS_validation"))
    };
    offered.is_ok_and(|offered| {
        offered.iter().all(|extension| extension.extension_name_as_c_str() != Ok(ext::layer_settings::NAME))
    })
}
