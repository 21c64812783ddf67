//! A fat binary is refused, or gives back each code object that is put into it.

#![no_main]

use gcnkit_formats::bundle::{Selection, bundles, replace};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for bundle in bundles(file).into_iter().flatten().flatten().take(4) {
        for entry in bundle.entries.iter().filter(|entry| entry.target().is_some()).take(4) {
            let selection = Selection { target: entry.target().map(str::to_owned), bundle: Some(bundle.number) };
            let code = [bundle.code(entry), b"longer"].concat();
            if let Ok(changed) = replace(file, &selection, &code, file.len() % 2 == 1) {
                let (bundle, entry) = selection.find(&changed).unwrap();
                assert!(bundle.code(&entry) == code);
            }
        }
    }
});
