//! Tells whether a shader is still the host's, or only the caches'.
//!
//! A cache holds one [`Claim`] beside each of its clones of a shader, and nothing else makes a weak reference to one.
//! So whatever the strong count has above the weak count is the host's, however many contexts have cached the shader.

use std::sync::{Arc, Weak};

use super::{Inner, Shader, spirv};

/// It is made after the clone that it stands for, and dropped before it: in between, the shader only seems the host's.
#[derive(Debug)]
pub(crate) struct Claim {
    _counted: Weak<Inner>,
}

impl Shader {
    pub(crate) fn claim(&self) -> Claim {
        Claim { _counted: Arc::downgrade(&self.0) }
    }

    /// Whether it has a clone with no claim beside it.
    pub(crate) fn is_hosts(&self) -> bool {
        // Another context may add or drop a clone and its claim between two of these reads.
        let (before, claims) = (Arc::strong_count(&self.0), Arc::weak_count(&self.0));
        before.max(Arc::strong_count(&self.0)) > claims
    }

    /// Whether one is a clone of the other, and not just equal to it.
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether it is one of the library's own, which are made afresh wherever they are needed.
    pub(crate) fn is_builtin(&self) -> bool {
        let words =
            ppgraph_shaders::spirv(&self.0.compiled.name).and_then(|code| spirv::words_of(code).ok()?);
        words.is_some_and(|words| words == self.0.compiled.fragment)
    }
}

#[cfg(all(test, feature = "glsl"))]
impl super::Recipe {
    /// That of a new shader, which is not built in and which nothing else holds.
    pub(crate) fn of_custom(name: &str) -> Self {
        let code = ppgraph_shaders::spirv("copy").unwrap();
        Self::of(&Shader::new(super::ShaderSource { name, code }, None).unwrap(), super::Boundary::Open)
    }
}
