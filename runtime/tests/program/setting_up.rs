//! Links, help, manual pages and completions.

use std::fs;
use std::process::Command;

use crate::{assert_fails, directory_with, gcnkit, read};

#[test]
fn links_run_as_the_tools_that_they_are_named_after() {
    let directory = directory_with(&[("k.s", "s_endpgm")]);
    for _again in 0..2 {
        assert!(gcnkit(&directory, "links bin").status.success());
    }
    let bin = directory.path().join("bin");
    assert!(bin.join("ld.lld").exists() && !bin.join("clang").exists());
    let mut clrxasm = Command::new(bin.join("clrxasm"));
    assert!(clrxasm.args(["-b", "rawcode", "k.s"]).current_dir(&directory).status().unwrap().success());
    assert_eq!(read(&directory, "a.out"), [0x00, 0x00, 0x81, 0xbf]);
}

#[test]
fn links_replace_no_other_file() {
    let directory = directory_with(&[("clrxasm", "the real one")]);
    assert_fails(gcnkit(&directory, "links ."), "is no link to gcnkit");
    assert_eq!((read(&directory, "clrxasm"), fs::read_dir(&directory).unwrap().count()), (b"the real one".to_vec(), 1));
    assert_eq!(gcnkit(&directory, "links . ../clang").status.code(), Some(2));
}

#[test]
fn every_command_has_a_manual_page_and_an_example() {
    let directory = directory_with(&[]);
    assert!(gcnkit(&directory, "man .").status.success());
    let pages: Vec<_> =
        fs::read_dir(&directory).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    assert!(["gcnkit.1", "gcnkit-asm.1", "gcnkit-llvm-mc.1"].iter().all(|page| pages.contains(&page.to_string())));
    for page in pages {
        let call = page.trim_end_matches(".1").replacen('-', " ", 1).replace("bundle-", "bundle ");
        let help = gcnkit(&directory, &format!("{call} --help")["gcnkit ".len()..]).stdout;
        let help = String::from_utf8(help).unwrap();
        assert!(help.split_once("Example").is_some_and(|(_, examples)| examples.contains(&call)), "{call}: {help}");
    }
}

#[test]
fn completions_know_the_drop_ins() {
    for shell in ["bash", "zsh", "fish"] {
        let script = String::from_utf8(gcnkit(&directory_with(&[]), &format!("completions {shell}")).stdout).unwrap();
        assert!(script.contains("depfile") && script.contains("show-encoding"), "{shell}");
    }
}
