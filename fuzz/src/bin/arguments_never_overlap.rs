//! A signature is refused, or its arguments follow one another inside their segment.

#![no_main]

use gcnkit::Format;
use gcnkit::arguments::{Convention, Options, signatures, table};

const FORMATS: [Format; 4] = [Format::Hsa, Format::Gallium, Format::Amd, Format::AmdCl2];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let convention = Convention::usual(FORMATS[text.len() % 4]);
    let options = Options { convention, flatten: text.len().is_multiple_of(3), ..Options::default() };
    match signatures(text, options, |_| true) {
        Ok(kernels) => {
            table(&kernels);
            for kernel in kernels {
                let mut end = 0;
                for slot in kernel.slots {
                    assert!(slot.offset >= end);
                    end = slot.offset + slot.size;
                }
                assert!(end <= kernel.size);
            }
        }
        Err(error) => assert!(error.to_string().contains("error: ")),
    }
});
