//! A Catalyst binary is refused, or comes back from its disassembly.

#![no_main]

use gcnkit_formats::catalyst::Binary;
use gcnkit_fuzz::{list_as_clrxdisasm, read_in_every_way};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if Binary::recognises(bytes) {
        list_as_clrxdisasm(bytes);
        read_in_every_way(bytes, None);
    }
});
