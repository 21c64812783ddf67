//! The containers that AMD GPU drivers load, as plain data, each with a reader and a writer.
//!
//! | Module | Holds |
//! | --- | --- |
//! | [`elf`], [`hsa`], [`link`] | Code objects for ROCm, PAL and Mesa: files, notes and metadata, and the linker |
//! | [`bundle`] | HIP's fat binaries |
//! | [`gallium`], [`catalyst`], [`opencl2`], [`rocm`] | The binaries that CLRX writes, with [`driver`] in common |
//! | [`recipe`] | What it takes to build the same ELF file again from its parts |
//!
//! A reader refuses a damaged file with an error. Nothing here opens a file or knows assembly text.
//!
//! ```
//! use gcnkit_formats::elf::{File, Object, Place, Section, Symbol, abi};
//! use gcnkit_formats::link::{Input, Options, link};
//!
//! let text = Section::new(".text", abi::SHT_PROGBITS, abi::SHF_ALLOC | abi::SHF_EXECINSTR);
//! let start = Symbol { name: "start".into(), place: Place::Section(0), binding: abi::STB_GLOBAL, ..Symbol::default() };
//! let object = Object {
//!     sections: vec![Section { data: vec![0x00, 0x00, 0x81, 0xbf], ..text }],
//!     symbols: vec![start],
//!     ..Object::default()
//! };
//! assert_eq!(Object::read(&object.write()?)?, object);
//!
//! let linked = link(vec![Input { name: "start.o".into(), object }], &Options::default()).unwrap();
//! assert_eq!(File::read(&linked)?.section_named(b".text").unwrap().data[..], [0x00, 0x00, 0x81, 0xbf]);
//! # Ok::<(), gcnkit_formats::elf::Error>(())
//! ```

pub mod bundle;
pub mod catalyst;
pub mod driver;
pub mod elf;
pub mod gallium;
pub mod hsa;
pub mod link;
pub mod opencl2;
pub mod recipe;
pub mod rocm;
