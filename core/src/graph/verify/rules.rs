//! Vulkan's rules, written down again: a mistake in the compiler's tables must not be a mistake here too.

use crate::graph::{Access, Accesses, Layout, Load, ResourceDesc, Scope, Stages, Usage};

/// What becomes of the contents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    /// Reads, then writes.
    Update,
    /// Writes some, and leaves the rest.
    Patch,
    Replace,
}

pub struct Rule {
    pub scope: Scope,
    pub layout: Layout,
    pub usage: Usage,
    pub effect: Effect,
}

pub fn rule(access: Access, desc: &ResourceDesc) -> Rule {
    use {Accesses as A, Effect::*, Layout as L, Stages as S, Usage as U};
    let drawn = |load| if load == Load::Keep { Update } else { Replace };
    let tests = S::EARLY_TESTS | S::LATE_TESTS;
    let input = if holds_color(desc) { L::ShaderRead } else { L::DepthRead };
    let (stages, accesses, layout, usage, effect) = match access {
        Access::Color(load) => {
            (S::COLOR_OUTPUT, A::COLOR_READ | A::COLOR_WRITE, L::Color, U::COLOR, drawn(load))
        }
        Access::Resolve(_) => (S::COLOR_OUTPUT, A::COLOR_WRITE, L::Color, U::COLOR, Replace),
        Access::Depth(load) => (tests, A::DEPTH_READ | A::DEPTH_WRITE, L::Depth, U::DEPTH, drawn(load)),
        Access::DepthRead => (tests, A::DEPTH_READ, L::DepthRead, U::DEPTH, Read),
        Access::DepthSampled(stages) => {
            (tests | stages, A::DEPTH_READ | A::SHADER_READ, L::DepthRead, U::DEPTH | U::SAMPLED, Read)
        }
        Access::DepthResolve(_) => (S::COLOR_OUTPUT, A::COLOR_WRITE, L::Depth, U::DEPTH, Replace),
        Access::Input => (S::FRAGMENT_SHADER, A::INPUT_READ, input, U::INPUT, Read),
        Access::Sampled(stages) => (stages, A::SHADER_READ, L::ShaderRead, U::SAMPLED, Read),
        Access::StorageRead(stages) => (stages, A::SHADER_READ, L::General, U::STORAGE, Read),
        Access::StorageWrite(stages) => (stages, A::SHADER_WRITE, L::General, U::STORAGE, Patch),
        Access::StorageReadWrite(stages) => {
            (stages, A::SHADER_READ | A::SHADER_WRITE, L::General, U::STORAGE, Update)
        }
        Access::TransferRead => (S::TRANSFER, A::TRANSFER_READ, L::TransferSource, U::TRANSFER_SOURCE, Read),
        Access::TransferWrite => {
            (S::TRANSFER, A::TRANSFER_WRITE, L::TransferDestination, U::TRANSFER_DESTINATION, Patch)
        }
        Access::Uniform(stages) => (stages, A::UNIFORM_READ, L::Undefined, U::UNIFORM, Read),
        Access::Vertex => (S::VERTEX_INPUT, A::VERTEX_READ, L::Undefined, U::VERTEX, Read),
        Access::Index => (S::VERTEX_INPUT, A::INDEX_READ, L::Undefined, U::INDEX, Read),
        Access::Indirect => (S::DRAW_INDIRECT, A::INDIRECT_READ, L::Undefined, U::INDIRECT, Read),
    };
    Rule { scope: Scope { stages, accesses }, layout: layout_of(desc, layout), usage, effect }
}

pub fn layout_of(desc: &ResourceDesc, layout: Layout) -> Layout {
    if is_image(desc) { layout } else { Layout::Undefined }
}

pub fn is_image(desc: &ResourceDesc) -> bool {
    matches!(desc, ResourceDesc::Image(_))
}

fn holds_color(desc: &ResourceDesc) -> bool {
    matches!(desc, ResourceDesc::Image(image) if image.format.is_color())
}

pub fn load_operation(desc: &ResourceDesc, load: Load) -> Scope {
    let (stages, accesses) = match (holds_color(desc), load == Load::Keep) {
        (true, true) => (Stages::COLOR_OUTPUT, Accesses::COLOR_READ),
        (true, false) => (Stages::COLOR_OUTPUT, Accesses::COLOR_WRITE),
        (false, true) => (Stages::EARLY_TESTS, Accesses::DEPTH_READ),
        (false, false) => (Stages::EARLY_TESTS, Accesses::DEPTH_WRITE),
    };
    Scope { stages, accesses }
}

/// How a resolve reads the samples of a depth.
pub const DEPTH_RESOLVE: Scope = Scope { stages: Stages::COLOR_OUTPUT, accesses: Accesses::COLOR_READ };

/// Storing and discarding both count as writes.
pub fn store_operation(desc: &ResourceDesc) -> Scope {
    if holds_color(desc) {
        Scope { stages: Stages::COLOR_OUTPUT, accesses: Accesses::COLOR_WRITE }
    } else {
        Scope { stages: Stages::LATE_TESTS, accesses: Accesses::DEPTH_WRITE }
    }
}

/// The scope with its reads left out: what a barrier has to wait for and flush.
pub fn hazard(scope: Scope) -> Scope {
    Scope { accesses: scope.accesses & written(), ..scope }
}

fn written() -> Accesses {
    use Accesses as A;
    A::SHADER_WRITE | A::COLOR_WRITE | A::DEPTH_WRITE | A::TRANSFER_WRITE | A::MEMORY_WRITE
}

/// Spells out the flags that stand for many.
pub fn expand(mut scope: Scope) -> Scope {
    if scope.stages.contains(Stages::ALL_COMMANDS) {
        scope.stages |= !Stages::HOST;
    }
    if scope.accesses.contains(Accesses::MEMORY_WRITE) {
        scope.accesses |= written();
    }
    if scope.accesses.contains(Accesses::MEMORY_READ) {
        scope.accesses |= !written();
    }
    scope
}

pub fn covers(outer: Scope, inner: Scope) -> bool {
    let outer = expand(outer);
    outer.stages.contains(inner.stages) && outer.accesses.contains(inner.accesses)
}
