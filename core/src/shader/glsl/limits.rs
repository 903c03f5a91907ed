//! Refuses sources that would exhaust glslang's stack or the machine's memory, before it sees them.

use foldhash::HashMap;

use super::tokens::{directive, is_name, tokens};
use crate::error::{Result, ensure};

const MAX_BYTES: usize = 256 << 10;
/// Of brackets of all kinds.
const MAX_NESTING: usize = 128;
/// Operators in one statement: its tree can be as deep.
const MAX_OPERATORS: usize = 8192;
/// The words after which a parenthesis holds one expression, in which a comma is an operator.
const BEFORE_EXPRESSIONS: [&str; 8] = ["return", "if", "else", "for", "while", "do", "switch", "case"];
/// Tokens once macros are expanded.
const MAX_TOKENS: u64 = 1 << 18;
/// Of files within files.
const MAX_INCLUDE_DEPTH: usize = 32;
/// How many `#include`s run, and the bytes of code that they bring in, with a file counted each time.
const MAX_INCLUSIONS: usize = 1024;
const MAX_INCLUDED_BYTES: usize = 4 << 20;
/// Reserved, not touched. It holds the deepest recursion that the limits allow.
pub(super) const STACK_BYTES: usize = 64 << 20;

pub(super) fn check_file(bytes: &[u8]) -> Result<()> {
    let len = bytes.len();
    ensure!(len <= MAX_BYTES, Limit, "{len} bytes of GLSL pass the limit of {MAX_BYTES}");
    Ok(())
}

pub(super) fn check_inclusions(depth: usize, count: usize) -> Result<()> {
    ensure!(
        depth <= MAX_INCLUDE_DEPTH,
        Limit,
        "includes nest {depth} deep; the limit is {MAX_INCLUDE_DEPTH}"
    );
    ensure!(
        count <= MAX_INCLUSIONS,
        Limit,
        "files are included {count} times; the limit is {MAX_INCLUSIONS}"
    );
    Ok(())
}

pub(super) fn check_included_bytes(len: usize) -> Result<()> {
    ensure!(len <= MAX_INCLUDED_BYTES, Limit, "{len} bytes are included; the limit is {MAX_INCLUDED_BYTES}");
    Ok(())
}

pub(super) fn check_expanded(code: &str) -> Result<()> {
    // For each open bracket, if it is a call's: the operators before it, and the most after any argument so far. The
    // arguments of a call lie side by side in the tree, so a table may have any number of them.
    let mut open: Vec<Option<(usize, usize)>> = Vec::new();
    let (mut operators, mut before) = (0, "");
    for token in tokens(code) {
        let is_callee = before == "]" || is_name(before) && !BEFORE_EXPRESSIONS.contains(&before);
        match (token, open.last_mut()) {
            ("(", _) if is_callee => open.push(Some((operators, operators))),
            ("(" | "[" | "{", _) => open.push(None),
            (",", Some(Some((start, most)))) => (*most, operators) = (operators.max(*most), *start),
            (")" | "]" | "}", _) => {
                operators = operators.max(open.pop().flatten().map_or(0, |(_, most)| most))
            }
            (";", _) => operators = 0,
            _ => {}
        }
        let nesting = open.len();
        before = token;
        operators += usize::from(token.starts_with(|c: char| "+-*/%<>=!~&|^?,.[".contains(c)));
        ensure!(nesting <= MAX_NESTING, Limit, "brackets nest {nesting} deep; the limit is {MAX_NESTING}");
        ensure!(
            operators <= MAX_OPERATORS,
            Limit,
            "a statement has {operators} operators or more; the limit is {MAX_OPERATORS}"
        );
    }
    Ok(())
}

/// Also estimates what macros expand to, since a few lines of them can double the text again and again.
pub(super) fn check_unexpanded(code: &str) -> Result<()> {
    check_expanded(code)?;
    let code = code.replace("\\\n", "");
    let mut macros = Macros::default();
    let mut text = Vec::new();
    for line in code.lines() {
        match directive(line) {
            Some(("define", rest)) => macros.define(rest.trim_start()),
            _ => text.extend(tokens(line)),
        }
    }
    let total = macros.measure(&text, &[], 0)?.tokens;
    ensure!(total <= MAX_TOKENS, Limit, "macros expand to about {total} tokens; the limit is {MAX_TOKENS}");
    Ok(())
}

/// How large text is once expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    tokens: u64,
    /// How often it repeats each argument, where it is a macro's body. Later ones share the last count.
    uses: [u64; 8],
}

impl Size {
    fn add(&mut self, other: Size, times: u64) {
        let sums = self.uses.iter_mut().chain([&mut self.tokens]);
        for (sum, more) in sums.zip(other.uses.into_iter().chain([other.tokens])) {
            *sum = sum.saturating_add(more.saturating_mul(times));
        }
    }
}

struct Definition<'a> {
    parameters: Vec<&'a str>,
    body: Vec<&'a str>,
}

#[derive(Default)]
struct Macros<'a> {
    /// Conditions are ignored, so a name can have several.
    unmeasured: HashMap<&'a str, Vec<Definition<'a>>>,
    /// With whether it has parameters.
    measured: HashMap<&'a str, (Size, bool)>,
}

impl<'a> Macros<'a> {
    fn define(&mut self, line: &'a str) {
        let Some(name) = tokens(line).next() else { return };
        let rest = &line[name.len()..];
        let (parameters, body) =
            rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", rest));
        let parameters = tokens(parameters).filter(|token| is_name(token)).collect();
        self.unmeasured
            .entry(name)
            .or_default()
            .push(Definition { parameters, body: tokens(body).collect() });
    }

    fn size_of(&mut self, name: &'a str, depth: usize) -> Result<Option<(Size, bool)>> {
        if let Some(definitions) = self.unmeasured.remove(name) {
            let mut largest = Size::default();
            for definition in &definitions {
                let size = self.measure(&definition.body, &definition.parameters, depth + 1)?;
                largest.tokens = largest.tokens.max(size.tokens);
                largest.uses = std::array::from_fn(|n| largest.uses[n].max(size.uses[n]));
            }
            self.measured.insert(name, (largest, largest.uses != [0; 8]));
        }
        Ok(self.measured.get(name).copied())
    }

    fn measure(&mut self, text: &[&'a str], parameters: &[&str], depth: usize) -> Result<Size> {
        ensure!(depth <= MAX_NESTING, Limit, "macros nest {depth} deep; the limit is {MAX_NESTING}");
        let mut total = Size::default();
        // For each open parenthesis: the repeats outside it, the macro that it calls, and the argument.
        let mut open: Vec<(u64, Option<Size>, usize)> = Vec::new();
        let mut callee = None;
        for &token in text {
            let called = callee.take();
            let repeats = |&(outside, callee, argument): &(u64, Option<Size>, usize)| {
                outside.saturating_mul(callee.map_or(1, |size| size.uses[argument.min(7)].max(1)))
            };
            let times = open.last().map_or(1, repeats);
            let mut size = Size { tokens: 1, ..Size::default() };
            if let Some(index) = parameters.iter().take(64).position(|&parameter| parameter == token) {
                size.uses[index.min(7)] = 1;
            } else if let Some((expansion, has_parameters)) = self.size_of(token, depth)? {
                size.tokens = expansion.tokens.saturating_add(1);
                callee = has_parameters.then_some(expansion);
            }
            total.add(size, times);
            match (token, open.last_mut()) {
                ("(", _) => open.push((times, called, 0)),
                (",", Some((_, _, argument))) => *argument += 1,
                (")", _) => drop(open.pop()),
                _ => {}
            }
        }
        Ok(total)
    }
}
