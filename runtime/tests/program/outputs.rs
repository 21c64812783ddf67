//! An output is written whole or not at all, wherever it leads.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{assert_fails, command, directory_with, gcnkit, read};

const ASM: &str = "asm --gpu gfx900 --format raw k.s";
const SOURCE: (&str, &str) = ("k.s", ".ascii \"new\"");

/// A link like `/dev/stdout`. The real one is not used, since a faulty build that runs as root would replace it.
fn link_to_stdout(directory: &TempDir) {
    symlink("/dev/fd/1", directory.path().join("stdout")).unwrap();
}

#[test]
fn devices_and_pipes_are_written_in_place() {
    let directory = directory_with(&[SOURCE]);
    link_to_stdout(&directory);
    assert!(gcnkit(&directory, &format!("{ASM} -o /dev/null")).status.success());
    assert_eq!(gcnkit(&directory, &format!("{ASM} -o stdout")).stdout, b"new");
}

#[test]
fn a_redirected_standard_output_keeps_what_it_has() {
    let directory = directory_with(&[SOURCE, ("log", "old ")]);
    link_to_stdout(&directory);
    let log = File::options().append(true).open(directory.path().join("log")).unwrap();
    assert!(command(&directory, &format!("{ASM} -o stdout")).stdout(log).status().unwrap().success());
    assert_eq!(read(&directory, "log"), b"old new");
}

#[test]
fn a_full_disk_is_reported() {
    let directory = directory_with(&[SOURCE]);
    assert_fails(gcnkit(&directory, &format!("{ASM} -o /dev/full")), "No space left");
    for arguments in
        [&format!("{ASM} -o -"), "disasm --raw --gpu gfx900 k.s", "isa", "completions bash", "--help", "llvm-mc -help"]
    {
        let full = File::create("/dev/full").unwrap();
        assert_fails(command(&directory, arguments).stdout(full).output().unwrap(), "No space left");
    }
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_file_and_nothing_else() {
    let directory = directory_with(&[("k.s", ".skip 100000"), ("a.out", "old")]);
    let limited = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {ASM}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &limited, env!("CARGO_BIN_EXE_gcnkit")]).current_dir(&directory);
    assert_fails(shell.output().unwrap(), "cannot write 'a.out'");
    assert_eq!((read(&directory, "a.out"), fs::read_dir(&directory).unwrap().count()), (b"old".to_vec(), 2));
}

#[test]
fn a_reader_that_leaves_early_causes_no_message() {
    let directory = directory_with(&[("k.s", ".skip 1000000")]);
    let mut writer = command(&directory, &format!("{ASM} -o -"));
    let mut child = writer.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn a_link_stays_and_its_target_is_written() {
    let directory = directory_with(&[SOURCE, ("old", "old")]);
    let path = |name: &str| directory.path().join(name);
    fs::set_permissions(path("old"), Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(path("links")).unwrap();
    for target in ["old", "absent"] {
        symlink(format!("../{target}"), path("links").join(target)).unwrap();
        assert!(gcnkit(&directory, &format!("{ASM} -o links/{target}")).status.success());
        assert!(path("links").join(target).is_symlink() && read(&directory, target) == b"new");
    }
    assert_eq!(fs::metadata(path("old")).unwrap().permissions().mode() & 0o777, 0o640);
    symlink("loop", path("loop")).unwrap();
    assert_fails(gcnkit(&directory, &format!("{ASM} -o loop")), "cannot write 'loop'");
}

#[test]
fn nothing_replaces_an_included_file() {
    let directory = directory_with(&[("k.s", ".include \"k.inc\""), ("k.inc", ".byte 1")]);
    let calls = [&format!("{ASM} -o k.inc"), &format!("{ASM} --depfile k.inc"), "llvm-mc -mcpu=gfx900 k.s -o k.inc"];
    calls.into_iter().for_each(|call| assert_fails(gcnkit(&directory, call), "is also an input"));
    assert_eq!(read(&directory, "k.inc"), b".byte 1");
}

#[test]
fn nothing_replaces_a_response_file_or_standard_input() {
    let directory = directory_with(&[SOURCE, ("flags", "--gpu gfx900")]);
    assert_fails(gcnkit(&directory, "asm @flags k.s -o flags"), "is also an input");
    let source = File::open(directory.path().join("k.s")).unwrap();
    assert_fails(command(&directory, "asm @flags - -o k.s").stdin(source).output().unwrap(), "is also an input");
    assert_fails(gcnkit(&directory, "asm @flags k.s -o k.co --depfile ./k.co"), "cannot be both");
}

#[test]
fn exceeding_the_file_size_limit_leaves_no_temporary_file() {
    let directory = directory_with(&[("k.s", ".skip 100000")]);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("ulimit -f 8; exec \"$0\" {ASM}"), env!("CARGO_BIN_EXE_gcnkit")])
        .current_dir(&directory);
    assert_fails(shell.output().unwrap(), "File too large");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn an_input_that_changes_during_the_run_is_an_error() {
    let source = format!(".include \"barrier\"\n{}", "s_nop 1\n".repeat(10_000));
    for (replacement, cause) in [(String::new(), "truncated"), (source.replace('1', "2") + "\n", "changed")] {
        let directory = directory_with(&[("k.s", &source)]);
        assert!(Command::new("mkfifo").arg("barrier").current_dir(&directory).status().unwrap().success());
        let child = command(&directory, ASM).stderr(Stdio::piped()).spawn().unwrap();
        // Opening the FIFO blocks until the assembler is at line 1, where it stays until the FIFO is closed.
        let barrier = File::create(directory.path().join("barrier")).unwrap();
        fs::write(directory.path().join("k.s"), replacement).unwrap();
        drop(barrier);
        assert_fails(child.wait_with_output().unwrap(), cause);
        assert!(!directory.path().join("a.out").exists());
    }
}

/// GNU make 4.3 reads this rule.
#[test]
fn a_depfile_escapes_what_make_would_interpret() {
    let directory = directory_with(&[("gfx900:xnack-#$.s", "s_endpgm")]);
    assert!(gcnkit(&directory, "asm --gpu gfx900 gfx900:xnack-#$.s -o 100%.co --depfile k.d").status.success());
    assert_eq!(read(&directory, "k.d"), b"100\\%.co: \\\n  gfx900\\:xnack-\\#$$.s\n");
}

#[test]
fn a_message_has_no_control_characters() {
    let directory = directory_with(&[("k.s", ".include \"missing\\033[1m.inc\"")]);
    assert_fails(gcnkit(&directory, ASM), "missing\\u{1b}[1m.inc");
    assert_fails(gcnkit(&directory, "info \u{1b}c"), "\\u{1b}c");
}
