//! Copies a static library for Windows, and moves every name that it defines under `pp_`.
//!
//! The library can then be linked beside an engine's own glslang, SPIRV-Cross or Rust code.

mod coff;

use std::collections::HashSet;
use std::fs;
use std::io::Cursor;

use anyhow::{Context, Result, bail};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::ArchiveFile;

use coff::Object;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [input, output] = &arguments[..] else { bail!("usage: ppgraph-seal LIBRARY SEALED") };
    let sealed = seal(&fs::read(input)?).with_context(|| input.display().to_string())?;
    Ok(fs::write(output, sealed)?)
}

fn seal(library: &[u8]) -> Result<Vec<u8>> {
    let archive = ArchiveFile::parse(library)?;
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member?;
        let bytes = member.data(library)?;
        members.push((String::from_utf8_lossy(member.name()).into_owned(), bytes, Object::parse(bytes)?));
    }

    let objects = || members.iter().filter_map(|(_, _, object)| object.as_ref());
    // A directive to the linker, such as `/alternatename`, spells names out, so those have to stay.
    let spelt_out: HashSet<&str> = objects().flat_map(Object::words_of_directives).collect();
    let private: HashSet<&str> =
        objects().flat_map(Object::private_definitions).filter(|name| !spelt_out.contains(name)).collect();

    let mut sealed = Vec::new();
    for (name, bytes, object) in &members {
        let bytes = object.as_ref().map_or_else(|| Ok(bytes.to_vec()), |object| object.rename(&private))?;
        sealed.push(NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name.clone()));
    }
    let kind = match archive.kind() {
        object::read::archive::ArchiveKind::Coff => ArchiveKind::Coff,
        _ => ArchiveKind::Gnu,
    };
    let mut output = Cursor::new(Vec::new());
    write_archive_to_stream(&mut output, &sealed, kind, false, Some(false))?;
    Ok(output.into_inner())
}

#[cfg(test)]
mod tests {
    use object::write::{self, SymbolSection};
    use object::{Architecture, BinaryFormat, Endianness, Object as _, ObjectSection, ObjectSymbol};
    use object::{SectionKind, SymbolFlags, SymbolKind, SymbolScope};

    use super::*;

    fn member(
        machine: Architecture,
        section: &str,
        contents: &str,
        defines: &[&str],
        uses: &[&str],
    ) -> Vec<u8> {
        let mut file = write::Object::new(BinaryFormat::Coff, machine, Endianness::Little);
        file.set_mangling(write::Mangling::None);
        let id = file.add_section(Vec::new(), section.into(), SectionKind::Text);
        file.append_section_data(id, contents.as_bytes(), 1);
        for (names, section) in [(defines, SymbolSection::Section(id)), (uses, SymbolSection::Undefined)] {
            for &name in names {
                let (kind, scope, flags) = (SymbolKind::Text, SymbolScope::Linkage, SymbolFlags::None);
                let name = name.into();
                file.add_symbol(write::Symbol {
                    name,
                    value: 0,
                    size: 0,
                    kind,
                    scope,
                    weak: false,
                    section,
                    flags,
                });
            }
        }
        file.write().unwrap()
    }

    /// Each member's section and symbols, after sealing.
    fn sealed(members: &[Vec<u8>]) -> Vec<String> {
        let members: Vec<_> = members
            .iter()
            .map(|bytes| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, "a.obj".into()))
            .collect();
        let mut library = Cursor::new(Vec::new());
        write_archive_to_stream(&mut library, &members, ArchiveKind::Coff, false, Some(false)).unwrap();
        let library = seal(library.get_ref()).unwrap();
        let names = |member: object::Result<object::read::archive::ArchiveMember>| {
            let file = object::File::parse(member.unwrap().data(&*library).unwrap()).unwrap();
            let sections = file.sections().map(|section| section.name().unwrap());
            sections.chain(file.symbols().map(|symbol| symbol.name().unwrap())).collect::<Vec<_>>().join(" ")
        };
        ArchiveFile::parse(&*library).unwrap().members().map(names).collect()
    }

    #[test]
    fn what_the_library_defines_is_renamed_wherever_it_is_used() {
        let members = [
            member(Architecture::X86_64, ".text$parse", "code", &["parse"], &["malloc"]),
            member(Architecture::X86_64, ".text$mn", "code", &["pp_draw"], &["parse", "__imp_parse"]),
        ];
        let expected =
            [".text$pp_own_parse pp_own_parse malloc", ".text$mn pp_draw pp_own_parse __imp_pp_own_parse"];
        assert_eq!(sealed(&members), expected);
    }

    #[test]
    fn names_for_32_bits_keep_their_underscore() {
        let members =
            [member(Architecture::I386, ".text$parse", "code", &["_parse", "_pp_draw", "?f@@YAXXZ"], &[])];
        assert_eq!(sealed(&members), [".text$pp_own_parse _pp_own_parse _pp_draw pp_own_?f@@YAXXZ"]);
    }

    #[test]
    fn imports_and_names_in_directives_stay() {
        let members = [
            member(Architecture::X86_64, ".idata$5", "code", &["__imp_ProcessPrng"], &[]),
            member(
                Architecture::X86_64,
                ".drectve",
                "/alternatename:fast=\"slow\" -exclude-symbols:other",
                &["slow", "other"],
                &[],
            ),
        ];
        assert_eq!(sealed(&members), [".idata$5 __imp_ProcessPrng", ".drectve slow pp_own_other"]);
    }
}
