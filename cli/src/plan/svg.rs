//! A chart of memory offset against time.

use std::fmt;

use html_escape::encode_text as escape;

use super::{Bytes, Dump, Placement, join};

const LEFT: f64 = 90.0;
const TOP: f64 = 90.0;
const PLOT_WIDTH: f64 = 840.0;
const PLOT_HEIGHT: f64 = 380.0;
const BOTTOM: f64 = TOP + PLOT_HEIGHT;
const WIDTH: f64 = LEFT + PLOT_WIDTH + 110.0;
const LINE: f64 = 17.0;
/// About how wide a character is.
const CHARACTER: f64 = 7.0;
/// The room under the plot for the steps' names.
const NAMES: f64 = 130.0;
const COLORS: [&str; 6] = ["#9ecae9", "#ffc685", "#a8d8a0", "#d6b3dd", "#f3e08a", "#9fd8d2"];

/// Displays a plan as SVG.
pub struct Svg<'a>(pub &'a Dump);

/// Maps steps and bytes to the page. Heaps are stacked, the lazily allocated ones on top.
struct Axes {
    column: f64,
    byte: f64,
    /// The bytes below each heap.
    bases: Vec<f64>,
}

impl Axes {
    fn new(dump: &Dump) -> Self {
        let (mut bases, mut total) = (vec![0.0; dump.heaps.len()], 0.0);
        for lazy in [false, true] {
            for (base, heap) in bases.iter_mut().zip(&dump.heaps).filter(|(_, heap)| heap.lazy == lazy) {
                *base = total;
                total += heap.size as f64;
            }
        }
        Self {
            column: PLOT_WIDTH / dump.steps.len().max(1) as f64,
            byte: PLOT_HEIGHT / total.max(1.0),
            bases,
        }
    }

    fn x(&self, step: usize) -> f64 {
        LEFT + step as f64 * self.column
    }

    fn y(&self, bytes: f64) -> f64 {
        BOTTOM - bytes * self.byte
    }
}

/// `text`, cut to about `width` and escaped.
fn fit(text: &str, width: f64) -> String {
    let room = (width / CHARACTER) as usize;
    let cut: String = text.chars().take(room.saturating_sub(1)).chain(['…']).collect();
    escape(if text.chars().count() <= room { text } else { &cut }).into_owned()
}

impl fmt::Display for Svg<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (axes, fusions) = (Axes::new(self.0), self.0.fusion_lines());
        let height = BOTTOM + NAMES + LINE * (fusions.len() + 2) as f64;
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#
        )?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        let [counts, memory] = self.0.summary();
        let legend = "Red lines are barrier calls, with their transitions counted. Dashed blocks never leave the tile.";
        for (y, size, line) in [(24, 14, &*memory), (43, 14, &counts), (61, 12, legend)] {
            writeln!(out, r#"<text x="{LEFT}" y="{y}" font-size="{size}">{line}</text>"#)?;
        }
        self.scales(out, &axes)?;
        self.barriers(out, &axes)?;
        self.blocks(out, &axes)?;
        for (index, line) in fusions.iter().enumerate() {
            let y = BOTTOM + NAMES + LINE * (index + 1) as f64;
            writeln!(out, r#"<text x="{LEFT}" y="{y}">{}</text>"#, fit(line, WIDTH - LEFT))?;
        }
        writeln!(out, "</svg>")
    }
}

impl Svg<'_> {
    fn scales(&self, out: &mut fmt::Formatter<'_>, axes: &Axes) -> fmt::Result {
        let (dump, right) = (self.0, LEFT + PLOT_WIDTH);
        writeln!(
            out,
            r##"<rect x="{LEFT}" y="{TOP}" width="{PLOT_WIDTH}" height="{PLOT_HEIGHT}" fill="#f4f4f4"/>"##
        )?;
        for quarter in 0..if dump.heaps.is_empty() { 1 } else { 5 } {
            let bytes = PLOT_HEIGHT / axes.byte * f64::from(quarter) / 4.0;
            let (x, y) = (LEFT - 8.0, axes.y(bytes) + 4.0);
            writeln!(
                out,
                r#"<text x="{x}" y="{y:.1}" text-anchor="end">{}</text>"#,
                Bytes(bytes.round() as u64)
            )?;
        }
        for y in axes.bases.iter().map(|&base| axes.y(base)) {
            writeln!(out, r#"<path d="M{LEFT} {y:.1}H{right}" stroke="gray"/>"#)?;
        }
        let y = axes.y(dump.peak_live_bytes as f64);
        writeln!(out, r#"<path d="M{LEFT} {y:.1}H{right}h8" stroke="black" stroke-dasharray="2 3"/>"#)?;
        writeln!(out, r#"<text x="{}" y="{:.1}">lower bound</text>"#, right + 12.0, y + 4.0)?;
        for (index, step) in dump.steps.iter().enumerate().step_by((LINE / axes.column).ceil() as usize) {
            let (x, name) = (axes.x(index) + axes.column / 2.0, format!("{index} {}", dump.step_name(step)));
            let (y, name) = (BOTTOM + 14.0, fit(&name, NAMES * 1.25));
            writeln!(out, r#"<text transform="translate({x:.1} {y}) rotate(45)">{name}</text>"#)?;
        }
        Ok(())
    }

    fn blocks(&self, out: &mut fmt::Formatter<'_>, axes: &Axes) -> fmt::Result {
        for (index, resource) in self.0.resources.iter().enumerate() {
            let Some(Placement { heap, offset, size, first_step, last_step }) = resource.placement else {
                continue;
            };
            let gap = (axes.column / 8.0).min(3.0);
            let (x, y) = (axes.x(first_step) + gap, axes.y(axes.bases[heap] + offset as f64 + size as f64));
            let (width, height) = (axes.x(last_step + 1) - gap - x, (size as f64 * axes.byte).max(0.5));
            let dashes = if resource.is_tile_only() { "4 3" } else { "none" };
            let lazy = if self.0.heaps[heap].lazy { ", lazily allocated" } else { "" };
            let lines =
                [resource.name.to_string(), resource.shape.to_string(), format!("{}{lazy}", Bytes(size))];
            writeln!(
                out,
                r##"<rect x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}" fill="{}" stroke="#444" stroke-width="0.7" stroke-dasharray="{dashes}"><title>{}</title></rect>"##,
                COLORS[index % COLORS.len()],
                escape(&lines.join("\n"))
            )?;
            let room = if width > 4.0 * CHARACTER { (height / 14.0) as usize } else { 0 };
            for (row, line) in lines.iter().enumerate().take(room) {
                let (x, y) = (x + 4.0, y + 12.0 + 14.0 * row as f64);
                writeln!(
                    out,
                    r#"<text x="{x:.1}" y="{y:.1}" pointer-events="none">{}</text>"#,
                    fit(line, width - 6.0)
                )?;
            }
        }
        Ok(())
    }

    fn barriers(&self, out: &mut fmt::Formatter<'_>, axes: &Axes) -> fmt::Result {
        for (index, call) in self.0.calls().enumerate().filter(|(_, call)| !call.is_empty()) {
            let (x, y, width) = (axes.x(index), TOP - 6.0, (axes.column / 8.0).min(2.0));
            let details = join(call.iter().map(|transition| self.0.describe(transition)), "\n");
            write!(out, r#"<g fill="crimson"><title>{}</title>"#, escape(&details))?;
            write!(out, r#"<path d="M{x:.2} {y}V{BOTTOM}" stroke="crimson" stroke-width="{width:.2}"/>"#)?;
            if axes.column >= 2.0 * CHARACTER {
                write!(
                    out,
                    r#"<text x="{x:.1}" y="{}" text-anchor="middle">{}</text>"#,
                    y - 3.0,
                    call.len()
                )?;
            }
            writeln!(out, "</g>")?;
        }
        Ok(())
    }
}
