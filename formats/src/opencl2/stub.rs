//! The stub that the first drivers put ahead of each kernel. It repeats sizes and settings, among many zeros.

use gcnkit_isa::kernel::Header;

/// What the stub says about a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stub {
    /// Without the special registers.
    pub sgprs: u32,
    pub all_sgprs: u32,
    pub vgprs: u32,
    pub float_mode: u32,
    pub scratch_size: u32,
    pub local_size: u32,
    pub pgm_rsrc2: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeStatistics {
    /// In bytes.
    pub size: u32,
    pub instructions: u32,
    pub global_accesses: u32,
    pub local_accesses: u32,
}

const SIZE: u32 = 0xa60;
const SETUP_SIZE: u32 = Header::SIZE as u32;
/// Where the setup and the code are described.
const TEXT: usize = 0x9a0;

fn put(stub: &mut [u8], fields: &[(usize, u32)]) {
    for &(offset, value) in fields {
        stub[offset..][..4].copy_from_slice(&value.to_le_bytes());
    }
}

impl Stub {
    pub fn write(&self, code: CodeStatistics) -> Vec<u8> {
        let mut stub = vec![0; SIZE as usize];
        let CodeStatistics { instructions, global_accesses, local_accesses, .. } = code;
        put(&mut stub, &[(0, SIZE), (4, instructions), (0x24, instructions), (0x28, global_accesses)]);
        put(
            &mut stub,
            &[(0x2c, local_accesses), (0xb8, SIZE), (0x164, 3), (0x168, 12 + u32::from(self.local_size != 0))],
        );
        put(&mut stub, &[(TEXT, SIZE), (TEXT + 8, SETUP_SIZE), (TEXT + 0x18, 0x200), (TEXT + 0x50, self.float_mode)]);
        put(
            &mut stub,
            &[(TEXT + 0x58, 1), (TEXT + 0x68, self.scratch_size.div_ceil(4)), (TEXT + 0x6c, self.local_size)],
        );
        put(&mut stub, &[(TEXT + 0x70, u32::MAX), (TEXT + 0xa8, self.pgm_rsrc2)]);
        Self::set_code_size(&mut stub, code.size);
        self.set_registers(&mut stub);
        stub
    }

    /// Does nothing to a stub of an unknown size.
    pub fn set_code_size(stub: &mut [u8], size: u32) {
        if stub.len() == SIZE as usize {
            let text = size.wrapping_add(SETUP_SIZE);
            let all = size.wrapping_add(SETUP_SIZE + SIZE);
            put(stub, &[(TEXT + 0xc, text), (TEXT + 0x20, all), (TEXT + 0x30, all)]);
        }
    }

    /// Does nothing to a stub of an unknown size.
    pub fn set_registers(&self, stub: &mut [u8]) {
        let Self { sgprs, all_sgprs, vgprs, .. } = *self;
        if stub.len() == SIZE as usize {
            put(stub, &[(8, vgprs), (0x34, sgprs + vgprs), (0x3c, all_sgprs)]);
            put(stub, &[(TEXT + 0x38, vgprs), (TEXT + 0x3c, all_sgprs), (TEXT + 0x48, vgprs), (TEXT + 0x4c, sgprs)]);
        }
    }
}
