//! The perfect hashes find every name of the tables, and no other.

use gcnkit_isa::gpus::{CLRX_ARCHITECTURES, CLRX_DEVICES, ClrxArchitecture, ClrxDevice, GPUS, Gpu};
use gcnkit_isa::instructions::{InstructionSet, Mnemonic, Spelling};
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Setting};

#[test]
fn every_gpu_name_finds_its_row() {
    for gpu in &GPUS {
        for name in gpu.aliases.iter().chain([&gpu.name]) {
            assert_eq!(Gpu::named(name), Some(gpu));
        }
    }
    for name in ["", "gfx9", "gfx9000", "GFX900"] {
        assert_eq!(Gpu::named(name), None, "{name}");
    }
}

#[test]
fn every_clrx_name_finds_its_row_in_any_case() {
    for device in &CLRX_DEVICES {
        for name in device.aliases.iter().chain([&device.name]) {
            assert_eq!(ClrxDevice::named(&name.to_uppercase()), Some(device));
        }
    }
    for architecture in &CLRX_ARCHITECTURES {
        for name in architecture.aliases.iter().chain([&architecture.name]) {
            assert_eq!(ClrxArchitecture::named(&name.to_uppercase()), Some(architecture));
        }
    }
    assert_eq!(ClrxDevice::named("GCN1.0"), None);
}

#[test]
fn every_setting_name_finds_the_settings_that_have_it() {
    let address = std::ptr::from_ref::<Setting>;
    for setting in DESCRIPTOR.all() {
        assert_eq!(Field::named(setting.name().as_bytes()), Some(setting.field));
        let Some(name) = setting.amdhsa_name() else { continue };
        let expected = DESCRIPTOR.all().iter().filter(|other| other.amdhsa_name() == Some(name));
        assert!(Setting::find_by_amdhsa_name(name.as_bytes()).map(address).eq(expected.map(address)), "{name}");
    }
    for key in HEADER.all().iter().flat_map(Setting::header_keys) {
        let expected = HEADER.all().iter().filter(|other| other.header_keys().any(|other| other == key));
        assert!(Setting::find_by_header_key(key.as_bytes()).map(address).eq(expected.map(address)), "{key}");
    }
    for name in HEADER.all().iter().flat_map(Setting::clrx_directives) {
        let expected = HEADER.all().iter().filter(|other| other.clrx_directives().any(|other| other == name));
        let found = Setting::find_by_clrx_directive(name).map(|(_, setting)| address(setting));
        assert!(found.eq(expected.map(address)), "{name}");
    }
    assert_eq!(Setting::find_by_amdhsa_name(b"").count(), 0);
}

#[test]
fn every_mnemonic_and_set_name_finds_itself() {
    for mnemonic in Mnemonic::all() {
        assert_eq!(Mnemonic::named(mnemonic.as_bytes()), Some(mnemonic));
    }
    for set in InstructionSet::all() {
        assert_eq!(InstructionSet::named(set.name.as_str()), Some(set));
    }
    assert_eq!((Mnemonic::named(b"s_mov"), InstructionSet::named("gfx9")), (None, None));
    assert!(Spelling::is_flag(b"glc") && !Spelling::is_flag(b"offset"));
}
