//! The names in a COFF object, and changing them.
//!
//! A long name is an offset into the string table, which ends the file. So renaming writes that table anew and points
//! the records there, and nothing else in the file moves.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use object::coff::{CoffHeader, ImageSymbol};
use object::{FileKind, LittleEndian, pe};

const PREFIX: &str = "pp_own_";

/// A name, and where in the file its field of eight bytes is.
struct Name<'a> {
    text: &'a str,
    field: usize,
}

pub struct Object<'a> {
    bytes: &'a [u8],
    sections: Vec<Name<'a>>,
    symbols: Vec<Name<'a>>,
    definitions: Vec<&'a str>,
    directives: &'a str,
    string_table: usize,
    /// What the compiler puts before a C name: an underscore on 32-bit x86.
    decoration: &'static str,
}

impl<'a> Object<'a> {
    /// `None` for a member that imports from a DLL, whose names are the system's.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>> {
        let object = match FileKind::parse(bytes)? {
            FileKind::CoffImport => return Ok(None),
            FileKind::CoffBig => Self::parse_as::<pe::AnonObjectHeaderBigobj>(bytes)?,
            _ => Self::parse_as::<pe::ImageFileHeader>(bytes)?,
        };
        let imports = object.sections.iter().any(|section| section.text.starts_with(".idata$"));
        Ok((!imports).then_some(object))
    }

    fn parse_as<Header: CoffHeader>(bytes: &'a [u8]) -> Result<Self> {
        let name = |text: &'a [u8], field: &[u8; 8]| -> Result<Name<'a>> {
            Ok(Name { text: str::from_utf8(text)?, field: field.as_ptr().addr() - bytes.as_ptr().addr() })
        };
        let mut offset = 0;
        let header = Header::parse(bytes, &mut offset)?;
        let table = header.symbols(bytes)?;
        let mut object = Self {
            bytes,
            sections: Vec::new(),
            symbols: Vec::new(),
            definitions: Vec::new(),
            directives: "",
            string_table: header.pointer_to_symbol_table() as usize
                + table.len() * size_of::<Header::ImageSymbol>(),
            decoration: if header.machine() == pe::IMAGE_FILE_MACHINE_I386 { "_" } else { "" },
        };
        for section in header.sections(bytes, offset)?.iter() {
            let name = name(section.name(table.strings())?, &section.name)?;
            if name.text == ".drectve" {
                object.directives = str::from_utf8(section.coff_data(bytes).unwrap_or_default())?;
            }
            object.sections.push(name);
        }
        for (index, symbol) in table.iter() {
            let own = name(symbol.name(table.strings())?, symbol.raw_name())?;
            let is_definition = match symbol.storage_class() {
                // With no section, a value is the size of a common symbol.
                pe::IMAGE_SYM_CLASS_EXTERNAL => symbol.section_number() != 0 || symbol.value() != 0,
                // A weak reference is written like a weak definition, but what it falls back on is in no section.
                pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => {
                    let fallback = table.aux_weak_external(index)?.weak_default_sym_index.get(LittleEndian);
                    table.symbol(object::SymbolIndex(fallback as usize))?.section().is_some()
                }
                _ => false,
            };
            if is_definition {
                object.definitions.push(own.text);
            }
            // GNU's assembler puts a source file's long name in the string table too, from the record after its symbol.
            if symbol.storage_class() == pe::IMAGE_SYM_CLASS_FILE && symbol.number_of_aux_symbols() > 0 {
                let field = table.symbol(object::SymbolIndex(index.0 + 1))?.raw_name();
                if let [0, 0, 0, 0, offset @ ..] = *field
                    && let Ok(text) = table.strings().get(u32::from_le_bytes(offset))
                {
                    object.symbols.push(name(text, field)?);
                }
            }
            object.symbols.push(own);
        }
        Ok(object)
    }

    /// The global names that it defines outside the C API.
    pub fn private_definitions(&self) -> impl Iterator<Item = &'a str> {
        self.definitions.iter().copied().filter(|name| !self.undecorated(name).starts_with("pp_"))
    }

    pub fn words_of_directives(&self) -> impl Iterator<Item = &'a str> {
        // This one only keeps names out of a DLL that exports everything, and does not mind if they are gone.
        let binding =
            self.directives.split(' ').filter(|directive| !directive.starts_with("-exclude-symbols:"));
        binding.flat_map(|directive| directive.split([':', '=', ',', '"', '\0']))
    }

    /// The file, with the `private` names of the whole library changed.
    pub fn rename(&self, private: &HashSet<&str>) -> Result<Vec<u8>> {
        if self.string_table == 0 {
            return Ok(self.bytes.to_vec());
        }
        let mut bytes = [&self.bytes[..self.string_table], &[0; 4]].concat();
        let mut offsets = HashMap::new();
        // Sections go first, since their field holds the offset in at most seven digits.
        let sections = self.sections.iter().map(|name| (name, true));
        for (name, is_section) in sections.chain(self.symbols.iter().map(|name| (name, false))) {
            let text = match self.new_name(name.text, private) {
                Some(text) => text,
                None if bytes[name.field..].starts_with(if is_section { b"/" } else { &[0; 4] }) => {
                    name.text.into()
                }
                None => continue,
            };
            let offset = *offsets.entry(text).or_insert_with_key(|text| {
                let offset = bytes.len() - self.string_table;
                bytes.extend(text.bytes().chain([0]));
                offset
            });
            let field = match is_section {
                true => format!("/{offset:\0<7}").into_bytes(),
                false => [[0; 4], u32::try_from(offset)?.to_le_bytes()].concat(),
            };
            ensure!(field.len() == 8, "an object has over 10 MB of sections' names");
            bytes[name.field..][..8].copy_from_slice(&field);
        }
        let length = u32::try_from(bytes.len() - self.string_table)?;
        bytes[self.string_table..][..4].copy_from_slice(&length.to_le_bytes());
        Ok(bytes)
    }

    fn new_name(&self, name: &str, private: &HashSet<&str>) -> Option<String> {
        if private.contains(name) {
            let bare = self.undecorated(name);
            return Some(format!("{}{PREFIX}{bare}", &name[..name.len() - bare.len()]));
        }
        if let Some(imported) = name.strip_prefix("__imp_") {
            return Some(format!("__imp_{}", self.new_name(imported, private)?));
        }
        // GCC names an inline function's sections after it, and GNU's linker keeps one section of each name.
        let (group, owner) = name.split_once('$').filter(|_| name.starts_with('.'))?;
        private.contains(&*format!("{}{owner}", self.decoration)).then(|| format!("{group}${PREFIX}{owner}"))
    }

    fn undecorated<'n>(&self, name: &'n str) -> &'n str {
        name.strip_prefix(self.decoration).unwrap_or(name)
    }
}
