//! `ppgraph effects`.

use std::path::Path;

use anyhow::Result;
use ppgraph::{Effect, Parameter, Scalar, ShaderOptions};
use ppgraph_player::Assets;

use super::is_file_name;
use super::output::print;

#[derive(clap::Args)]
pub struct Effects {
    /// Built-in effects or shader files. With none, all built-in effects.
    #[arg(value_name = "EFFECT")]
    names: Vec<String>,
}

impl Effects {
    pub fn run(mut self) -> Result<()> {
        if self.names.is_empty() {
            self.names.extend(Effect::builtin_names().map(String::from));
        }
        let entries = self.names.iter().map(|name| load(name).map(|effect| describe(&effect)));
        print(entries.collect::<Result<String>>()?)
    }
}

fn load(name: &str) -> Result<Effect> {
    if !is_file_name(name) {
        return Ok(Effect::builtin(name)?);
    }
    Ok(Effect::from_shader(Assets::default().shader(Path::new(name), None)?, &ShaderOptions::default())?)
}

/// Its name, then a line for each thing that can be set, written as `ppgraph apply` takes it.
fn describe(effect: &Effect) -> String {
    let parameters = effect.parameters().iter().map(|parameter| {
        let values: Vec<_> = parameter.default.iter().map(f32::to_string).collect();
        (format!("{}={}", parameter.name, values.join(",")), range(parameter))
    });
    let textures = effect.textures().map(|name| (format!("{name}=IMAGE"), "a texture".into()));
    let lines = parameters.chain(textures).map(|(setting, range)| format!("    {setting:<32}  {range}\n"));
    let title = format!("{:<36}  {}", effect.name(), effect.summary());
    format!("{}\n{}", title.trim_end(), lines.collect::<String>())
}

fn range(&Parameter { scalar, range: [min, max], .. }: &Parameter) -> String {
    let range = match (min > -Parameter::LIMIT, max < Parameter::LIMIT) {
        (true, true) => format!("{min} to {max}"),
        (true, false) => format!("{min} or more"),
        (false, true) => format!("{max} or less"),
        (false, false) => "any".into(),
    };
    match scalar {
        Scalar::Int => format!("{range}, whole"),
        Scalar::Bool => "0 or 1".into(),
        _ => range,
    }
}
