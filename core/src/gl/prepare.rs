//! Finds or makes every object that a job needs, and refuses what OpenGL cannot do.

use super::Gl;
use super::filtering::is_left_to_program;
use super::images::{Image, Storage, image_desc};
use super::passes::{Pass, Surface, Treatment};
use crate::backend::{Job, Workarounds};
use crate::draw::{Binding, BlendFactors, Draws, ImageKey, Item, Texture};
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::graph::{Attachment, AttachmentRef, Layout, Load, PassId, RenderPass, Subresources, Work};

impl Gl {
    pub(super) fn prepare_job(&mut self, job: Job<'_>) -> Result<()> {
        self.prepare_images(job)?;
        self.prepared.passes.clear();
        self.prepared.undefined.clear();
        self.prepared.undefined.resize(job.plan.resources.len(), false);
        for step in &job.plan.steps {
            // The plan may have moved a pass's transitions to an earlier step's barrier.
            for transition in step.transitions.iter() {
                self.prepared.undefined[transition.resource.index()] =
                    transition.from.layout == Layout::Undefined;
            }
            let pass = match &step.work {
                Work::Render(render_pass) => self.prepare_pass(job, render_pass)?,
                Work::Commands(pass) => {
                    for item in job.draws.items_of(*pass) {
                        match item {
                            Item::Copy(copy) => {
                                self.route(copy)?;
                                self.prepared.undefined[copy.to.index()] = false;
                            }
                            Item::ReadBack(index) => {
                                let from = job.draws.read_backs[*index as usize].from;
                                self.surface(self.prepared.images[from.index()])?;
                            }
                            Item::Host { .. } | Item::Quads(_) | Item::EndOfPart => {
                                let name = &job.draws.passes[pass.index()].name;
                                return Err(error!(
                                    Unsupported,
                                    "the OpenGL backend cannot run the host's compute or transfer pass `{name}`"
                                ));
                            }
                        }
                    }
                    Pass::default()
                }
                Work::Junction => unreachable!("OpenGL has one queue"),
                Work::External(_) => {
                    self.prepared.undefined.fill(false);
                    Pass::default()
                }
            };
            if self.api.needs(Workarounds::END_PASS_AFTER_RESOLVE) && pass.format.samples > 1 {
                let mut earlier = self.prepared.passes.iter_mut().rev();
                if let Some(earlier) = earlier.find(|earlier| earlier.framebuffer == pass.framebuffer) {
                    earlier.is_reused = true;
                }
            }
            self.prepared.passes.push(pass);
        }
        self.prepared.programs.clear();
        job.draws.find_repeated(self.api.needs(Workarounds::LLVMPIPE_TUNING), &mut self.prepared.repeated);
        for (pipeline, &repeated) in job.draws.pipelines.iter().zip(&self.prepared.repeated) {
            self.prepared.programs.push(self.programs.forms(&self.api, &pipeline.program, repeated)?);
        }
        self.prepared.filtering.clear();
        let mut needs_filtering = false;
        for texture in &job.draws.textures {
            let image = self.images.get(self.prepared.texture(texture))?;
            self.check_texture(texture, image)?;
            needs_filtering |= is_left_to_program(&self.api, texture, image);
        }
        if needs_filtering { self.prepare_filtering(job.draws) } else { Ok(()) }
    }

    /// Links each filtering form that a job's quads need.
    fn prepare_filtering(&mut self, draws: &Draws) -> Result<()> {
        let Self { api, images, programs, prepared, .. } = self;
        prepared.filtering.resize(draws.pipelines.len(), None);
        for run in &draws.runs {
            let (pipeline, program) =
                (run.pipeline as usize, &draws.pipelines[run.pipeline as usize].program);
            if prepared.filtering[pipeline].is_none()
                && prepared.needs_filtering(api, images, draws.textures_of(run, program.textures))
            {
                let form = programs.translator.filtering(program)?;
                prepared.filtering[pipeline] = Some(programs.get(api, &form)?);
            }
        }
        Ok(())
    }

    fn prepare_images(&mut self, job: Job<'_>) -> Result<()> {
        self.prepared.images.clear();
        for (resource, (binding, name)) in job.plan.resources.iter().zip(&job.draws.resources) {
            let desc = image_desc(&resource.desc)?;
            let key = match (binding, resource.placement) {
                (Binding::Image(key), _) => *key,
                (_, Some(place)) => {
                    self.images.place(&self.api, (desc, resource.usage), place.offset, name, self.frame)?
                }
                (_, None) => ImageKey::default(),
            };
            self.prepared.images.push(key);
        }
        Ok(())
    }

    fn prepare_pass(&mut self, job: Job<'_>, render_pass: &RenderPass) -> Result<Pass> {
        let subpass = &render_pass.subpasses[0];
        let draws = &job.draws.passes[subpass.pass.index()];
        let name = &draws.name;
        ensure!(
            render_pass.subpasses.len() == 1 && subpass.inputs.is_empty(),
            Unsupported,
            "the OpenGL backend has no input attachments, which pass `{name}` needs"
        );
        let is_usual =
            |used: &Attachment| job.plan.resources[used.resource.index()].options == Default::default();
        ensure!(
            !(subpass.has_secondaries || render_pass.multiview || subpass.depth_resolve.is_some())
                && render_pass.attachments.iter().all(is_usual),
            Unsupported,
            "the OpenGL backend has no secondary command buffers, multiview, depth resolve or views, which pass `{name}` needs"
        );
        let [color] = subpass.colors[..] else {
            return Err(error!(Unsupported, "pass `{name}` must have one colour attachment on OpenGL"));
        };
        ensure!(
            render_pass.attachments.iter().all(|attachment| attachment.range == Subresources::FIRST),
            Unsupported,
            "the OpenGL backend cannot draw to a mip level or an array layer, as pass `{name}` does"
        );
        let attachment = |reference: AttachmentRef| &render_pass.attachments[reference.index as usize];
        let key = |reference| self.prepared.images[attachment(reference).resource.index()];
        let image = self.images.get(key(color))?;
        ensure!(
            image.float_bits < 32 || self.api.has.float_blend || !blends(job, subpass.pass),
            Unsupported,
            "without GL_EXT_float_blend, pass `{name}` cannot blend a chain into 32-bit floats"
        );
        let mut pass = Pass {
            framebuffer: self.framebuffers.get(
                &self.api,
                &self.images,
                key(color),
                subpass.depth.map(key),
            )?,
            size: [render_pass.width, render_pass.height],
            area: draws.area,
            format: LayerFormat { samples: image.desc.samples, ..image.desc.format.into() },
            is_root: !image.owned,
            ..Pass::default()
        };
        for reference in std::iter::once(color).chain(subpass.depth) {
            let (attachment, image) = (attachment(reference), self.images.get(key(reference))?);
            let starts_undefined = self.prepared.undefined[attachment.resource.index()];
            // A host's image may be larger than it was said to be, so it is never discarded.
            pass.attachments.push(Treatment {
                format: image.desc.format,
                load: attachment.load,
                undefined: image.owned && starts_undefined && attachment.load != Load::Keep,
                dropped: image.owned && !attachment.store,
            });
        }
        if let Some(&Some(resolve)) = subpass.resolves.first() {
            let resolve = self.framebuffers.get(&self.api, &self.images, key(resolve), None)?;
            pass.resolve = Some(resolve).filter(|&resolve| resolve != pass.framebuffer);
        }
        for attachment in render_pass.attachments.iter() {
            self.prepared.undefined[attachment.resource.index()] = false;
        }
        Ok(pass)
    }

    fn check_texture(&self, texture: &Texture, image: &Image) -> Result<()> {
        ensure!(
            matches!(image.storage, Storage::Texture(_)),
            Unsupported,
            "OpenGL cannot sample an imported framebuffer: import its texture"
        );
        let (width, height) = (image.desc.width, image.desc.height);
        ensure!(
            !texture.repeat
                || self.api.has.repeat_any_size
                || (width.is_power_of_two() && height.is_power_of_two()),
            Unsupported,
            "without GL_OES_texture_npot, a texture of {width}x{height} cannot repeat: its sides must be powers of two"
        );
        Ok(())
    }

    pub(super) fn surface(&mut self, key: ImageKey) -> Result<Surface> {
        let desc = self.images.get(key)?.desc;
        ensure!(desc.format.is_color(), Unsupported, "the OpenGL backend cannot copy {:?}", desc.format);
        let framebuffer = self.framebuffers.get(&self.api, &self.images, key, None)?;
        Ok(Surface { framebuffer, size: [desc.width, desc.height], format: desc.format })
    }
}

/// Whether any of the library's draws in a pass blends.
fn blends(job: Job<'_>, pass: PassId) -> bool {
    let mut runs = job.draws.items_of(pass).iter().flat_map(|item| match item {
        Item::Quads(runs) => &job.draws.runs[runs.start as usize..runs.end as usize],
        _ => &[],
    });
    runs.any(|run| job.draws.pipelines[run.pipeline as usize].state.blend != BlendFactors::Replace)
}
