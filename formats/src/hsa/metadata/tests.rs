//! The expected bytes and text are llvm-mc's: version 22 for MessagePack, and 14 for code object v2.

use super::schema::{HSA, HSA_V2, Type};
use super::*;

fn packed(yaml: &str) -> Vec<u8> {
    to_msgpack(&from_source(yaml.as_bytes(), &Type::Any, Reading::CANONICAL).unwrap())
}

#[test]
fn scalars_get_llvms_types() {
    for (yaml, bytes) in [
        ("", &b"\x90"[..]),
        ("~", b"\xa1~"),
        ("!nil x", b"\xc0"),
        ("0.1", b"\xca\x3d\xcc\xcc\xcd"),
        ("0.0", b"\xcb\0\0\0\0\0\0\0\0"),
        ("[010, 08, 0b11, 0o17, 0X1f, -0x10, 1_0]", b"\x97\x08\xca\x41\0\0\0\x03\x0f\x1f\xf0\xa31_0"),
        ("[y, True, true]", b"\x93\xa1y\xa4True\xc3"),
        ("['13', !str 12, !!str 12]", b"\x93\x0d\xa212\x0c"),
        ("[é,a:b]", b"\x92\xa2\xc3\xa9\xa3a:b"),
        ("a//b", b"\xa1a"),
        ("'1:\ta'", b"\xa41:\ta"),
        ("\"a//b\" ; c", b"\xa4a//b"),
        ("it's ; x", b"\xa4it's"),
        ("{a: 1,\nb: 2}", b"\x82\xa1a\x01\xa1b\x02"),
        ("{a: {}\nb:\n- {c: 1}\n- {}\n}", b"\x82\xa1a\x80\xa1b\x92\x81\xa1c\x01\x80"),
        ("\n\t-\t1", b"\x91\x01"),
    ] {
        assert_eq!(packed(&format!("z: {yaml}")), [b"\x81\xa1z", bytes].concat(), "{yaml}");
    }
}

#[test]
fn keys_are_sorted_by_type_and_value() {
    assert_eq!(packed("z: a\n1: a\n-1: b\ntrue: c"), b"\x84\xff\xa1b\x01\xa1a\xc3\xa1c\xa1z\xa1a");
}

#[test]
fn a_name_stays_a_string() {
    let loose = Reading { booleans: Booleans::Loose, ..Reading::CANONICAL };
    for name in ["N", "true", "12", "inf"] {
        let value = from_source(format!("amdhsa.kernels:\n- .name: {name}").as_bytes(), &HSA, loose).unwrap();
        assert_eq!(get(&items(&value, "amdhsa.kernels")[0], ".name").unwrap().as_str(), Some(name));
    }
}

#[test]
fn errors_say_where_and_what() {
    let error = |yaml: &str| {
        let value = from_source(yaml.as_bytes(), &HSA, Reading::CANONICAL);
        let error = value.and_then(|value| check_complete(&value, &HSA)).unwrap_err();
        format!("{}: {error}", error.line)
    };
    assert_eq!(error("a: 1\namdhsa.version: [1]"), "2: expected a list of 2 integers");
    assert_eq!(error("a: 1\nb: 2\na: 3"), "3: the key \"a\" is given twice");
    assert_eq!(error(&format!("a: {}{}", "[".repeat(70), "]".repeat(70))), "1: nested more than 64 deep");
    assert_eq!(
        error("amdhsa.version: [1, 0]\namdhsa.kernels: [.name: k]"),
        "0: the metadata lacks .symbol for 'k' under amdhsa.kernels"
    );
}

#[test]
fn any_string_survives_printing() {
    let strings =
        ["", "N", "12", "a;b", "a // b", "it's", "\"", "a: b", "- a", "é\n\0\x7f", " a", "a\tb", "#", "[", "~"];
    let value = Value::Map(strings.map(|text| (text.into(), Value::Array(vec![text.into()]))).into());
    let yaml = to_yaml(&value, Flavour::Source);
    assert_eq!(from_source(yaml.as_bytes(), &Type::Any, Reading::VERBATIM), Ok(value), "{yaml}");
}

#[test]
fn version_2_is_written_afresh() {
    let source = "Kernels:
 - {SymbolName: 'a@kd', Name: N, Attrs: {}, DebugProps: {ReservedNumVGPRs: 2},
    Args: [{Size: 0x10, Align: 1, ValueKind: ByValue, ValueType: I32, IsConst: yes, IsPipe: false}]}
Version: [1,0]
Printf: ['1:%d\\n', \"a\\nb\", '12']";
    let expected = "---
Version:         [ 1, 0 ]
Printf:
  - '1:%d\\n'
  - \"a\\nb\"
  - '12'
Kernels:
  - Name:            N
    SymbolName:      'a@kd'
    Args:
      - Size:            16
        Align:           1
        ValueKind:       ByValue
        IsConst:         true
    CodeProps:
      KernargSegmentSize: 0
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 0
      WavefrontSize:   0
...
";
    let value = from_source(source.as_bytes(), &HSA_V2, Reading::CANONICAL).unwrap();
    assert_eq!(to_yaml(&value, Flavour::Note), expected);
}

#[test]
fn pal_registers_become_numbers() {
    let value = read_pal(b"amdpal.pipelines:\n- .registers:\n    0x2e13 (RSRC2): 1\n    0x2e12: 2").unwrap();
    assert_eq!(
        to_msgpack(&value),
        b"\x81\xb0amdpal.pipelines\x91\x81\xaa.registers\x82\xcd\x2e\x12\x02\xcd\x2e\x13\x01"
    );
}
