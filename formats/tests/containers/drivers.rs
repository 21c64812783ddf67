use fastrand::Rng;
use gcnkit_formats::driver::Half;
use gcnkit_formats::{catalyst, gallium, opencl2, rocm};
use gcnkit_isa::gpus::ClrxDevice;

use crate::{bytes, for_each_seed, name, one_of, several};

fn device(random: &mut Rng, names: &[&str]) -> &'static ClrxDevice {
    ClrxDevice::named(one_of(random, names)).unwrap()
}

fn half(random: &mut Rng) -> Half {
    one_of(random, &[Half::Low, Half::High])
}

#[test]
fn a_gallium_binary_comes_back() {
    for_each_seed(|random| {
        let argument = |random: &mut Rng, _| gallium::Argument {
            kind: random.u32(..9),
            size: random.u32(..),
            target_size: random.u32(..),
            target_alignment: random.u32(..),
            sign_extended: random.bool(),
            semantic: random.u32(..5),
        };
        let registers = &gallium::PROGRAM_INFO_REGISTERS[..one_of(random, &[3, 5])];
        let kernel = |random: &mut Rng, index| gallium::Kernel {
            name: name(random, index),
            offset: 256 * index as u32,
            arguments: several(random, 0..4, argument),
            program_info: registers.iter().map(|&register| [register, random.u32(..)]).collect(),
        };
        let binary = gallium::Binary {
            is_64: random.bool(),
            is_mesa17: random.bool(),
            kernels: several(random, 0..4, kernel),
            code: bytes(random, 520..900),
            rodata: random.bool().then(|| bytes(random, 0..40)),
            comment: name(random, 0),
            scratch_relocations: several(random, 0..3, |random, index| (4 * index as u64, half(random))),
            ..Default::default()
        };
        assert_eq!(gallium::Binary::read(&binary.write().unwrap()).unwrap(), binary);
    });
}

#[test]
fn a_catalyst_binary_comes_back() {
    for_each_seed(|random| {
        let kernel = |random: &mut Rng, index| {
            let data = random.bool().then(|| bytes(random, 1..50));
            let mut program = catalyst::Encoding { code: bytes(random, 1..99), data, ..Default::default() };
            several(random, 0..4, |random, _| program.add_note(random.u32(1..18), &bytes(random, 0..20)));
            let (header, metadata) = (bytes(random, 32..33), bytes(random, 1..99));
            catalyst::Kernel { name: name(random, index), header, metadata, program, ..Default::default() }
        };
        let driver = catalyst::Driver(random.u32(1000..2600) * 100 + random.u32(..20));
        let binary = catalyst::Binary {
            is_64: random.bool(),
            device: device(random, &["CapeVerde", "Pitcairn", "Bonaire", "Hawaii", "Tonga", "Fiji"]),
            driver,
            compile_options: name(random, 0),
            driver_info: driver.info(),
            global_data: bytes(random, 0..40),
            kernels: several(random, 1..4, kernel),
            extras: Default::default(),
        };
        assert_eq!(catalyst::Binary::read(&binary.write().unwrap()).unwrap(), binary);
    });
}

#[test]
fn an_opencl2_binary_comes_back() {
    use opencl2::{Binary, Config, Driver, Kernel, Relocation, Segment};
    for_each_seed(|random| {
        let driver = one_of(random, &[Driver::V1912, Driver::V2004, Driver::V2236]);
        let mut binary = Binary::new(random.bool(), device(random, &["Bonaire", "Hawaii", "Tonga", "Fiji"]), driver);
        binary.compile_options = name(random, 0);
        (binary.rodata, binary.data) = (bytes(random, 1..40), bytes(random, 1..40));
        for index in 0..random.usize(1..4) {
            let mut header = [0; 256];
            header[16..24].copy_from_slice(&256u64.to_le_bytes());
            let [stub, setup, code] = binary.add_text([&[], &header, &bytes(random, 4..99)]);
            let segment = one_of(random, &[Segment::Data, Segment::Rodata]);
            let (offset, addend) = (code.start as u64, random.i32(..).into());
            binary.relocations.push(Relocation { offset, half: half(random), segment, addend });
            let metadata = Config::default().write(&binary, index as u32).unwrap();
            binary.kernels.push(Kernel {
                name: name(random, index),
                metadata,
                stub,
                setup,
                code,
                ..Default::default()
            });
        }
        let read = Binary::read(&binary.clone().write().unwrap(), Some(driver)).unwrap();
        if driver == Driver::V1912 {
            // This driver counts the padding ahead of the code as data.
            binary.rodata.resize(read.rodata.len().max(binary.rodata.len()), 0);
        }
        assert_eq!(read, binary);
    });
}

#[test]
fn a_rocm_binary_comes_back() {
    use rocm::{Binary, DESCRIPTOR_SIZE, Layout, Region, RegionKind};
    for_each_seed(|random| {
        let layout = one_of(random, &[Layout::Old, Layout::New, Layout::Llvm10]);
        let has_descriptors = layout == Layout::Llvm10;
        let regions = several(random, 1..4, |random, index| Region {
            name: name(random, index),
            kind: RegionKind::Kernel,
            offset: 512 * index as u64,
            size: random.u64(256..512),
            descriptor: has_descriptors.then_some(DESCRIPTOR_SIZE * index as u64),
        });
        let mut binary = Binary {
            layout,
            isa_version: (!has_descriptors).then(|| [random.u32(7..10), 0, random.u32(..4)]),
            flags: random.u32(..),
            metadata: bytes(random, 1..99),
            has_packed_metadata: has_descriptors,
            code: bytes(random, 1536..1600),
            rodata: Some(bytes(random, 192..250)),
            comment: name(random, 0),
            regions,
            ..Default::default()
        };
        let (written, addresses) = (binary.write().unwrap(), binary.addresses().unwrap());
        // The writer fills in the distance from each descriptor to its kernel.
        for (descriptor, entry) in binary.regions.iter().filter_map(|it| Some((it.descriptor?, it.offset))) {
            let distance = (addresses.code + entry).wrapping_sub(addresses.rodata + descriptor);
            binary.rodata.as_mut().unwrap()[descriptor as usize + 16..][..8].copy_from_slice(&distance.to_le_bytes());
        }
        assert_eq!(Binary::read(&written).unwrap(), binary);
    });
}
