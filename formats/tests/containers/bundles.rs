use gcnkit_formats::bundle::{Bundle, Compression, Error, Method, Selection, bundles, write};

use crate::{bytes, for_each_seed, one_of, several};

const ID: &str = "hipv4-amdgcn-amd-amdhsa--gfx90a";

#[test]
fn a_bundle_comes_back() {
    for_each_seed(|random| {
        let owned = several(random, 0..4, |random, index| (format!("{ID}{index}"), bytes(random, 0..300)));
        let entries: Vec<_> = owned.iter().map(|(id, code)| (&id[..], &code[..])).collect();
        let method = one_of(random, &[None, Some(Method::Zlib), Some(Method::Zstd)]);
        let compression = method.map(|method| Compression { version: random.u16(1..=3), method });
        let file = write(&entries, compression).unwrap();

        let [Ok(bundle)] = &bundles(&file).unwrap().collect::<Vec<_>>()[..] else { panic!("not one bundle") };
        let read: Vec<_> = bundle.entries.iter().map(|entry| (&entry.id[..], bundle.code(entry))).collect();
        assert_eq!((read, bundle.compression), (entries, compression));
    });
}

#[test]
fn a_small_file_cannot_ask_for_gigabytes() {
    let mut file = write(&[(ID, b"code")], Some(Compression { version: 3, method: Method::Zstd })).unwrap();
    file[16..24].copy_from_slice(&(1u64 << 30).to_le_bytes());
    assert_eq!(Selection::default().find(&file).unwrap_err(), Error::ExpandsTooFar(1 << 30));
}

#[test]
fn entries_cannot_share_their_bytes() {
    let mut file = write(&[(ID, &[1; 20_000]), (ID, b"")], None).unwrap();
    // The second row of the table gets the offset and size of the first.
    file.copy_within(32..48, 56 + ID.len());
    assert_eq!(Selection::default().find(&file).unwrap_err(), Error::Damaged("its entries overlap".into()));
}

#[test]
fn compressed_bundles_are_found_by_their_numbers() {
    let bundle = |number: u8| {
        let compression = Compression { version: 1 + u16::from(number) % 3, method: Method::Zstd };
        write(&[(ID, &[number])], Some(compression)).unwrap()
    };
    let mut file = (0..7).flat_map(bundle).collect::<Vec<_>>();
    let code = |bundle: &Bundle| bundle.code(&bundle.entries[0])[0];
    assert_eq!(bundles(&file).unwrap().map(|bundle| code(&bundle.unwrap())).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5, 6]);

    // The hash of bundle 1 follows its 16 bytes of header.
    file[bundle(0).len() + 16] ^= 1;
    assert_eq!(bundles(&file).unwrap().map(|bundle| bundle.is_ok()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(code(&Selection { target: None, bundle: Some(5) }.find(&file).unwrap().0), 5);
}
