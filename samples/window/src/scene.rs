//! A sun with planets and moons, as chains three deep, under a menu that stands still.

use std::f32::consts::TAU;
use std::time::Instant;

use ppgraph::{Blend, ChainDesc, Effect, Frame, Instance, Rect, Result};

/// The scene's units across the window's shorter side.
pub const UNITS: f32 = 100.0;
pub const SKY: [f32; 4] = [0.1, 0.2, 0.4, 1.0];
const PLANETS: usize = 5;
const FADED: f32 = 0.25;
const MENU_ID: u64 = 1;

/// The one thing that this engine can draw.
#[derive(Clone, Copy)]
pub struct Disc {
    pub center: [f32; 2],
    pub radius: f32,
    pub color: [f32; 4],
}

pub struct Scene {
    /// The draws of this frame. A draw's tag is its index.
    pub discs: Vec<Disc>,
    /// On everything, and switched by keys.
    switches: [Instance; 3],
    hue: Instance,
    shadow: Instance,
    glow: Instance,
    /// Counts the changes to what the menu shows.
    menu_version: u64,
    opacity: f32,
    faded: bool,
    time: f64,
    start: Instant,
}

impl Scene {
    pub fn new() -> Result<Self> {
        let mut switches = [
            effect("grayscale", &[("amount", &[1.0])])?,
            effect("blur", &[("sigma", &[1.5])])?,
            effect("invert", &[("amount", &[1.0])])?,
        ];
        switches.iter_mut().for_each(|effect| effect.set_enabled(false));
        let shadow = [("offset", &[1.5, 1.5][..]), ("sigma", &[0.8]), ("color", &[0.0, 0.0, 0.0, 0.7])];
        Ok(Self {
            discs: Vec::new(),
            switches,
            hue: effect("hue_rotate", &[])?,
            shadow: effect("drop_shadow", &shadow)?,
            glow: effect("blur", &[("sigma", &[0.6])])?,
            menu_version: 0,
            opacity: 1.0,
            faded: false,
            time: 0.0,
            start: Instant::now(),
        })
    }

    pub fn toggle_effect(&mut self, index: usize) {
        let effect = &mut self.switches[index];
        effect.set_enabled(!effect.is_enabled());
        self.menu_version += 1;
    }

    pub fn toggle_fade(&mut self) {
        self.faded = !self.faded;
    }

    /// Moves on to now, and returns the time.
    pub fn advance(&mut self) -> f64 {
        let now = self.start.elapsed().as_secs_f64();
        let step = (now - std::mem::replace(&mut self.time, now)) as f32 * 1.5;
        self.opacity = (self.opacity + if self.faded { -step } else { step }).clamp(FADED, 1.0);
        now
    }

    /// Describes the frame, which is `size` units large. Nothing is drawn yet.
    pub fn describe(&mut self, frame: &mut Frame<'_>, size: [f32; 2]) -> Result<()> {
        self.discs.clear();
        let mut draw = |frame: &mut Frame<'_>, center, radius, color| {
            self.discs.push(Disc { center, radius, color });
            frame.draw(self.discs.len() as u64 - 1)
        };
        let (middle, turn) = (size.map(|side| side / 2.0), (self.time / 12.0).fract() as f32);

        // The system fades as a whole: the sun's spot never lets the sun show through.
        let system = ChainDesc { effects: &self.switches.each_ref(), ..around("system", middle, 50.0) };
        frame.begin_chain(&system, self.opacity)?;
        draw(frame, middle, 20.0, [1.0, 0.6, 0.2, 1.0])?;
        draw(frame, [middle[0], middle[1] - 11.0], 6.0, [0.8, 0.2, 0.0, 1.0])?;
        for index in 0..PLANETS {
            let place = index as f32 / PLANETS as f32;
            let planet = orbit(middle, 36.0, turn + place);
            // A chain copies the parameters when it begins, so one instance serves all the planets.
            self.hue.set("degrees", &[360.0 * place])?;
            let effects = [&self.hue, &self.shadow];
            frame.begin_chain(&ChainDesc { effects: &effects, ..around("planet", planet, 11.0) }, 1.0)?;
            draw(frame, planet, 6.0, [0.2, 0.8, 0.4, 1.0])?;

            let moon = orbit(planet, 8.0, 4.0 * turn + place);
            let glow = ChainDesc { effects: &[&self.glow], blend: Blend::Add, ..around("moon", moon, 2.5) };
            frame.begin_chain(&glow, 0.9)?;
            draw(frame, moon, 2.5, [1.0, 1.0, 0.8, 1.0])?;
            frame.end_chain()?;
            frame.end_chain()?;
        }
        frame.end_chain()?;

        // A lamp for each switch. With an id the menu is kept, shadow and all, and its discs are drawn again only when
        // the version moves. They are the same around the menu's own origin wherever the window's size puts it.
        let menu = ChainDesc {
            id: MENU_ID,
            content_version: self.menu_version,
            effects: &[&self.shadow],
            bounds: Some(Rect { x: -16.0, y: -5.0, width: 32.0, height: 10.0 }),
            transform: Some([1.0, 0.0, 0.0, 1.0, middle[0], middle[1] - 40.0]),
            name: "menu",
            ..ChainDesc::default()
        };
        frame.begin_chain(&menu, 1.0)?;
        for (switch, x) in self.switches.iter().zip([-11.0, 0.0, 11.0]) {
            let center = [middle[0] + x, middle[1] - 40.0];
            draw(frame, center, 5.0, [0.9, 0.9, 0.9, 1.0])?;
            draw(
                frame,
                center,
                3.5,
                if switch.is_enabled() { [0.2, 0.9, 0.3, 1.0] } else { [0.2, 0.2, 0.2, 1.0] },
            )?;
        }
        frame.end_chain()
    }
}

fn effect(name: &str, parameters: &[(&str, &[f32])]) -> Result<Instance> {
    let mut instance = Effect::builtin(name)?.instance();
    parameters.iter().try_for_each(|(name, values)| instance.set(name, values))?;
    Ok(instance)
}

/// A chain whose content stays within `radius` of a point. Its effects may spill further.
fn around(name: &str, [x, y]: [f32; 2], radius: f32) -> ChainDesc<'_> {
    let bounds = Rect { x: x - radius, y: y - radius, width: 2.0 * radius, height: 2.0 * radius };
    ChainDesc { name, bounds: Some(bounds), ..ChainDesc::default() }
}

fn orbit([x, y]: [f32; 2], radius: f32, turns: f32) -> [f32; 2] {
    let (sin, cos) = (turns * TAU).sin_cos();
    [x + radius * cos, y + radius * sin]
}
