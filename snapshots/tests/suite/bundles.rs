//! Fat binaries, against those of clang-offload-bundler.

use gcnkit::disassembler::Options;
use gcnkit_formats::bundle::{Error, Selection, bundles, replace};
use gcnkit_formats::elf::File;
use gcnkit_snapshots::BUNDLED;

use crate::{assembled, assert_same_file, recorded, source_of, source_with};

fn selection(target: &str, bundle: usize) -> Selection {
    Selection { target: Some(target.into()), bundle: Some(bundle) }
}

fn extract(file: &[u8], target: &str, bundle: usize) -> Vec<u8> {
    let (bundle, entry) = selection(target, bundle).find(file).unwrap();
    bundle.code(&entry).to_vec()
}

#[test]
fn every_code_object_is_found() {
    for (file, count) in [("plain.hipfb", 1), ("compressed.hipfb", 1), ("host.o", 2)] {
        let file = recorded("bundles", file);
        assert_eq!(bundles(&file).unwrap().count(), count);
        for (bundle, (case, id)) in (0..count).flat_map(|bundle| BUNDLED.map(|entry| (bundle, entry))) {
            assert_same_file(id, &extract(&file, id.rsplit('-').next().unwrap(), bundle), &recorded(case, "linked.co"));
        }
    }
}

#[test]
fn a_selection_must_be_of_one() {
    let host = recorded("bundles", "host.o");
    assert!(matches!(Selection::default().find(&host), Err(Error::Ambiguous { matching }) if matching.len() == 4));
    assert!(
        matches!(selection("gfx900", 0).find(&host), Err(Error::NoMatch { available }) if available == ["gfx1100", "gfx90a"])
    );
}

#[test]
fn the_disassembler_opens_them() {
    let options = Options { gpu: Some("gfx90a".into()), ..Options::default() };
    assert_eq!(
        source_with(&recorded("bundles", "compressed.hipfb"), &options),
        source_of(&recorded("saxpy", "linked.co"))
    );
}

#[test]
fn replacing_gives_the_bundle_that_clang_would() {
    let replaced =
        replace(&recorded("bundles", "plain.hipfb"), &Selection::default(), &recorded("saxpy", "edited.co"), false);
    assert_same_file("bundle", &replaced.unwrap(), &recorded("bundles", "edited.hipfb"));
}

#[test]
fn a_compressed_bundle_stays_compressed() {
    let (original, code) = (recorded("bundles", "compressed.hipfb"), recorded("saxpy", "edited.co"));
    let replaced = replace(&original, &Selection::default(), &code, false).unwrap();
    assert_eq!(replaced[..8], original[..8]);
    assert_eq!(extract(&replaced, "gfx90a", 0), code);
}

#[test]
fn a_host_file_keeps_its_layout_or_refuses() {
    let host = recorded("bundles", "host.o");
    let large = assembled(&source_of(&recorded("saxpy", "linked.co")).replace("s_endpgm", ".skip 6000\ns_endpgm"));
    let refused = replace(&host, &selection("gfx90a", 0), &large, false);
    assert!(matches!(refused, Err(Error::DoesNotFit { needed, room }) if needed > room));

    let replaced = replace(&host, &selection("gfx90a", 0), &large, true).unwrap();
    assert_eq!(extract(&replaced, "gfx90a", 0), large);
    assert_eq!(extract(&replaced, "gfx90a", 1), recorded("saxpy", "linked.co"));
    assert_eq!(&File::read(&replaced).unwrap().section_named(b".after").unwrap().data[..], b"untouched\0");
}

#[test]
fn unsuitable_code_is_refused() {
    let renamed = assembled(&source_of(&recorded("saxpy", "linked.co")).replace("saxpy", "daxpy"));
    for code in [recorded("calls-v6", "linked.co"), recorded("saxpy", "0.o"), renamed] {
        let refused = replace(&recorded("bundles", "host.o"), &selection("gfx90a", 0), &code, false);
        assert!(matches!(refused, Err(Error::Unsuitable(_))));
    }
}

#[test]
fn damage_to_a_compressed_bundle_is_noticed() {
    let mut damaged = recorded("bundles", "compressed.hipfb");
    damaged[200] ^= 1;
    assert!(matches!(Selection::default().find(&damaged), Err(Error::Damaged(_))));
}
