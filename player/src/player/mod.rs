//! Plays a scene on a host, through the library's public API.

#![allow(unsafe_code)]

mod sprite;
mod versions;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use arrayvec::ArrayVec;
use image::imageops;
use ppgraph::{ChainDesc, Image, Instance, Layer, MAX_EFFECTS, Picture, Rotation, SideLayerDesc, View};

use crate::bitmap::Bitmap;
use crate::host::{Host, Recording};
use crate::scene::{Bounds, Input, Layout, Place, Scene, Step, Texture};
use sprite::Projection;
use versions::Versions;

/// The rate at which a scene's time goes on.
pub const FRAMES_PER_SECOND: f64 = 60.0;

/// How a frame is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// The frame is described first, and the library calls the draws.
    #[default]
    Planned,
    /// The host draws as it goes, between the chain calls.
    Inline,
}

/// A scene on a host, and how far it has been played.
pub struct Player<'a> {
    host: &'a mut dyn Host,
    stage: Stage,
    rotation: Rotation,
    frame: u64,
}

/// All that a frame's calls are made from.
struct Stage {
    scene: Scene,
    layout: Layout,
    /// The scene's images, as the context knows them.
    images: Vec<Image>,
    /// None unless the chains are given ids.
    versions: Option<Versions>,
}

impl<'a> Player<'a> {
    /// Gives `host` the scene's images and a target, in which the picture is turned by `rotation`.
    pub fn new(scene: Scene, host: &'a mut dyn Host, rotation: Rotation) -> Result<Self> {
        Ok(Self { stage: Stage::new(scene, host, rotation)?, host, rotation, frame: 0 })
    }

    /// With `retain`, gives each chain an id and a content version, so that the library keeps what stands still.
    pub fn retaining(mut self, retain: bool) -> Self {
        self.stage.versions = retain.then(Versions::new);
        self
    }

    /// Goes on with another scene, from the same frame. After an error it needs one more to go on with.
    pub fn replace(&mut self, scene: Scene) -> Result<()> {
        let versions = self.stage.versions.as_ref().map(|_| Versions::new());
        self.stage = Stage { versions, ..Stage::new(scene, self.host, self.rotation)? };
        Ok(())
    }

    /// The scene, to change between frames. Its size and its images must stay as they are. A frame at
    /// which the scene has `changes` of its own starts from the file's values again.
    pub fn scene(&mut self) -> &mut Scene {
        self.stage.versions.iter_mut().for_each(Versions::invalidate);
        &mut self.stage.scene
    }

    /// The host, for its context's statistics and its GPU times.
    pub fn host(&mut self) -> &mut dyn Host {
        self.host
    }

    /// Makes the frame with this number the next one. The first is 0.
    pub fn seek(&mut self, frame: u64) {
        self.frame = frame;
    }

    /// Submits the next frame, and returns how long describing and recording it took.
    pub fn play(&mut self, mode: Mode) -> Result<Duration> {
        self.stage.seek(self.frame)?;
        let time = self.stage.scene.time + self.frame as f64 / FRAMES_PER_SECOND;
        let view = View { rotation: self.rotation, time, draws_off_screen: true, ..View::default() };
        let mut recording_time = Duration::ZERO;
        self.host.frame(&mut |recording| {
            let start = Instant::now();
            self.stage.record(recording, view, mode)?;
            recording_time = start.elapsed();
            Ok(())
        })?;
        self.frame += 1;
        Ok(recording_time)
    }

    /// Waits for the latest frame and returns it, upright.
    pub fn picture(&mut self) -> Result<Bitmap> {
        let Bitmap(turned) = self.host.read()?;
        Ok(Bitmap(match self.rotation {
            Rotation::None => turned,
            Rotation::Cw90 => imageops::rotate270(&turned),
            Rotation::Cw180 => imageops::rotate180(&turned),
            Rotation::Cw270 => imageops::rotate90(&turned),
        }))
    }
}

impl Stage {
    fn new(scene: Scene, host: &mut dyn Host, rotation: Rotation) -> Result<Self> {
        let [width, height] = scene.size;
        let size = match rotation {
            Rotation::None | Rotation::Cw180 => [width, height],
            Rotation::Cw90 | Rotation::Cw270 => [height, width],
        };
        let images = host.load(size, &scene.images)?;
        let mut stage = Self { scene, layout: Layout::default(), images, versions: None };
        stage.set_textures()?;
        Ok(stage)
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        if self.scene.seek(frame) {
            self.versions.iter_mut().for_each(Versions::invalidate);
            self.set_textures()?;
        }
        self.layout.update(&self.scene, frame);
        self.versions.iter_mut().for_each(|versions| versions.update(&self.scene, frame));
        Ok(())
    }

    fn set_textures(&mut self) -> Result<()> {
        let chains = self.scene.chains.iter_mut();
        for effect in chains.flat_map(|chain| chain.effects.iter_mut().chain(&mut chain.backdrop)) {
            for &Texture { ref name, input, repeat, filter } in &effect.textures {
                effect
                    .instance
                    .set_texture(name, Picture { repeat, filter, ..picture(&self.images, input) })?;
            }
        }
        Ok(())
    }

    fn record(&self, recording: Recording<'_>, mut view: View, mode: Mode) -> Result<()> {
        let Recording { context, mut target, viewport, y_up, commands, paint } = recording;
        target.clear_color = Some(self.scene.background);
        view.viewport = viewport;
        let projection = Projection::new(self.scene.size, view.rotation, y_up);
        let mut draw = |index: usize, layer: &Layer| {
            let sprite = &self.scene.sprites[index];
            let to_frame = sprite.chain.map(|chain| self.scene.chains[chain].to_frame).unwrap_or_default();
            if let Some(quad) = projection.quad(self.layout.sprites[index], to_frame, sprite, layer) {
                paint(&quad, sprite.image, layer);
            }
        };
        match mode {
            Mode::Planned => {
                let mut frame = context.begin_frame(&target, &view)?;
                for step in &self.scene.steps {
                    match *step {
                        Step::Draw(sprite) => match draw_bounds(self.layout.sprites[sprite]) {
                            Some(bounds) => frame.draw_within(sprite as u64, bounds)?,
                            None => frame.draw(sprite as u64)?,
                        },
                        Step::Begin(chain) => match self.side_layer(chain) {
                            Some(desc) => frame.begin_side_layer(&desc).with_context(|| self.place(chain))?,
                            None => self.begin(chain, |desc, opacity| frame.begin_chain(desc, opacity))?,
                        },
                        Step::End => frame.end_chain()?,
                    }
                }
                // SAFETY: `Host` promises commands that are recording, and a painter that only draws.
                unsafe { frame.record(commands, |tag, layer| draw(tag as usize, layer))? };
            }
            Mode::Inline => {
                // SAFETY: as above.
                let mut frame = unsafe { context.begin_inline_frame(&target, &view, commands)? };
                let drawn = self.scene.steps.iter().try_for_each(|step| {
                    match *step {
                        Step::Draw(_) if frame.is_kept() => {}
                        Step::Draw(sprite) => draw(sprite, &frame.layer()),
                        Step::Begin(chain) => match self.side_layer(chain) {
                            Some(desc) => frame.begin_side_layer(&desc).with_context(|| self.place(chain))?,
                            None => self.begin(chain, |desc, opacity| frame.begin_chain(desc, opacity))?,
                        },
                        Step::End => frame.end_chain()?,
                    }
                    anyhow::Ok(())
                });
                // Also after an error, since the commands are inside a pass until then.
                let finished = frame.end();
                drawn.and(finished.map_err(Into::into))?;
            }
        }
        Ok(())
    }

    fn place(&self, index: usize) -> Place {
        Place(self.scene.chains[index].name.clone())
    }

    /// The id and the content version of a chain or a side layer.
    fn identity(&self, index: usize) -> (u64, u64) {
        self.versions.as_ref().map_or((0, 0), |versions| (self.scene.chains[index].id, versions.of(index)))
    }

    /// None if it is a chain.
    fn side_layer(&self, index: usize) -> Option<SideLayerDesc<'_>> {
        let chain = &self.scene.chains[index];
        let (number, (id, content_version)) = (chain.side_layer?, self.identity(index));
        Some(SideLayerDesc { number, id, content_version, name: &chain.name, ..SideLayerDesc::default() })
    }

    /// Describes a chain to `begin_chain`, which is either mode's.
    fn begin(
        &self,
        index: usize,
        begin_chain: impl FnOnce(&ChainDesc, f32) -> ppgraph::Result<()>,
    ) -> Result<()> {
        let (chain, bounds) = (&self.scene.chains[index], self.layout.chains[index]);
        let (mut effects, mut backdrop) = (Instances::new(), Instances::new());
        effects.extend(chain.effects.iter().map(|effect| &effect.instance));
        backdrop.extend(chain.backdrop.iter().map(|effect| &effect.instance));
        let (id, content_version) = self.identity(index);
        let desc = ChainDesc {
            id,
            content_version,
            effects: &effects,
            backdrop: &backdrop,
            bounds: (chain.bounds != Bounds::Frame).then(|| narrow(bounds, TOLERANCE)),
            transform: chain.transform.map(|transform| transform.as_coeffs().map(|value| value as f32)),
            blend: chain.blend,
            edge: chain.edge,
            clip: chain.clip.map(|clip| narrow(clip, TOLERANCE)),
            clip_radius: chain.clip_radius,
            mask: chain.mask.map(|mask| picture(&self.images, mask.input)),
            mask_mode: chain.mask.map(|mask| mask.mode).unwrap_or_default(),
            invert_mask: chain.mask.is_some_and(|mask| mask.invert),
            source: chain.source.map(|image| Picture::new(self.images[image])),
            format: Some(chain.format),
            resolution: chain.resolution,
            snap: chain.snap,
            name: &chain.name,
            ..ChainDesc::default()
        };
        begin_chain(&desc, chain.opacity).with_context(|| self.place(index))
    }
}

fn picture(images: &[Image], input: Input) -> Picture {
    match input {
        Input::Image(image) => Picture::new(images[image]),
        Input::SideLayer(number) => Picture::side_layer(number),
    }
}

type Instances<'a> = ArrayVec<&'a Instance, MAX_EFFECTS>;

/// How far an edge of a chain's may move inward as it becomes an `f32`, and still be taken to keep its pixel.
const TOLERANCE: f64 = 1.0 / 256.0;
/// A sprite that reaches further is given no bounds. It is far within what the library takes.
const MAX_DRAW_BOUNDS: f64 = 1e9;

/// Bounds that hold all of a sprite.
fn draw_bounds(rect: kurbo::Rect) -> Option<ppgraph::Rect> {
    let is_near = [rect.x0, rect.y0, rect.x1, rect.y1].iter().all(|edge| edge.abs() <= MAX_DRAW_BOUNDS);
    is_near.then(|| narrow(rect, 0.0))
}

/// A rectangle in `f32`. An edge that would move inward by more than `tolerance` moves outward.
fn narrow(rect: kurbo::Rect, tolerance: f64) -> ppgraph::Rect {
    let span = |from: f64, to: f64| {
        let mut start = from as f32;
        if f64::from(start) > from + tolerance {
            start = start.next_down();
        }
        let mut length = if from == to { 0.0 } else { (to - f64::from(start)).max(0.0) as f32 };
        if length > 0.0 && f64::from(start) + f64::from(length) < to - tolerance {
            length = length.next_up();
        }
        (start, length)
    };
    let ((x, width), (y, height)) = (span(rect.x0, rect.x1), span(rect.y0, rect.y1));
    ppgraph::Rect { x, y, width, height }
}
