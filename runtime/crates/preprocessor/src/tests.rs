//! The expected tokens are those of `clang-22 -E`.

use std::io;
use std::path::{Path, PathBuf};

use gcnkit_syntax::Includes;

use crate::{Language, Macros, Options, SourceFiles, preprocess};

const HEADERS: [(&str, &str); 6] = [
    ("source/local.h", "#pragma once\nlocal __FILE__\n#include \"nested/inner.h\"\n"),
    ("source/nested/inner.h", "#include \"../local.h\"\ninner __LINE__\n"),
    ("include/local.h", "searched\n"),
    ("include/broken.h", "\n  #error stop here\n"),
    ("include/open.h", "#if 1\n"),
    ("include/self.h", "#include <self.h>\n"),
];

struct Headers;

impl Includes for Headers {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let path = path.to_string_lossy().replace("nested/../", "");
        HEADERS
            .iter()
            .find(|header| header.0 == path)
            .map(|header| header.1.into())
            .ok_or(io::ErrorKind::NotFound.into())
    }
}

/// The tokens with a space between each two, or the error with its position.
fn preprocess_text(text: impl AsRef<[u8]>) -> String {
    let language = Language { built_in_headers: &[], test_feature: |_, _| None, has_boolean_keywords: false };
    let include_paths = [PathBuf::from("include")];
    let options = Options { language, macros: Macros::default(), include_paths: &include_paths, includes: &Headers };
    let mut files = SourceFiles::new("source/main.c", text.as_ref().into());
    match preprocess(&mut files, options) {
        Ok(output) => output.tokens.iter().map(|token| token.as_str()).collect::<Vec<_>>().join(" "),
        Err(error) => {
            let (file, offset) = files.locate(error.position);
            let (line, column) = file.get_line_and_column(offset);
            format!("{}:{}:{}: {}", file.path.display(), line + 1, column + 1, error.message)
        }
    }
}

#[test]
fn macros_expand_as_in_clang() {
    for (text, expected) in [
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define F(x) x F\nF(1)(2)", "1 F ( 2 )"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define F(x) [x]\nF F\n(1,", "source/main.c:2:3: the macro 'F' has no closing ')'"),
        ("#define F(x) [x]\nF F\n((1,2)) F()", "F [ ( 1 , 2 ) ] [ ]"),
        ("#define F (x)\nF(1)", "( x ) ( 1 )"),
        ("#define N 4\n#define C(a,b) a##b\n#define V(a,b) C(a,b)\nC(int,N) V(int,N)", "intN int4"),
        ("#define C(a,b,c) x a##b##c\nC(,,) C(1,,3) C(,2,) C(<,<,=)", "x x 13 x 2 x <<="),
        ("#define S(x) #x\nS( a  +\n\"b\\n\" ) S()", r#""a + \"b\\n\"" """#),
        ("#define V(a,...) f(a,##__VA_ARGS__)\nV(1) V(1,2,3)", "f ( 1 ) f ( 1 , 2 , 3 )"),
        ("#define E\n#define V(a,...) a __VA_OPT__((__VA_ARGS__))\nV(1) V(1,E) V(1,2)", "1 1 1 ( 2 )"),
        ("#define V(rest...) rest\nV(1,2)", "1 , 2"),
        ("#define F(x) x x\nF(__COUNTER__) __COUNTER__ __LINE__", "0 0 1 2"),
        ("#define F(x) x\nF(\n#if 0\n1\n#else\n2\n#endif\n)", "2"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n_Pragma(\"pop_macro(\\\"A\\\")\") A", "A 1"),
        ("#def\\\nine A 1 \\ \r\n 2 // 3 \\\n 4\nA 1e+A", "1 2 1e+A"),
    ] {
        assert_eq!(preprocess_text(text), expected, "{text}");
    }
}

#[test]
fn conditions_have_the_arithmetic_of_c() {
    for condition in [
        "-1 > 0u && -1 < 0",
        "1 || 1 / 0",
        "!(0 && 1 % 0) && (1 ? 2 : 1 / 0) == 2",
        "(1 ? -1 : 0u) > 0",
        "1 << 40 == 0x10000000000 && -8 >> 1 == -4 && -7 / 2 == -3",
        "'a' == 97 && '\\n' == 10 && 010 == 8",
        "defined A && defined(A) && !defined B && !B && HAS_A",
        "__has_include(<local.h>) && !__has_include(\"none.h\") && defined(__has_include)",
    ] {
        let text = format!("#define A\n#define HAS_A defined(A)\n#if {condition}\nyes\n#elif 1 / 0\n#else\nno\n#endif");
        assert_eq!(preprocess_text(text), "yes", "{condition}");
    }
    assert_eq!(preprocess_text("#if 0\n#if don't\n#bad\n#else\na\n#endif\n#elifndef A\nb\n#endif"), "b");
}

#[test]
fn headers_are_searched_as_in_clang() {
    let text = "#include \"local.h\"\n#include \"local.h\"\n#define NAME <local.h>\n#include NAME\nend";
    assert_eq!(preprocess_text(text), "local \"source/local.h\" inner 2 searched end");
}

#[test]
fn line_ends_and_encodings_do_not_matter() {
    assert_eq!(preprocess_text(b"\xef\xbb\xbf#define A 1 /* \xe9 */\r\nA\r#undef A\rA __LINE__"), "1 A 4");
}

#[test]
fn an_error_names_its_file_line_and_cause() {
    let doubling: String = (0..40).map(|index| format!("#define A{index} A{0} A{0}\n", index + 1)).collect();
    for (text, expected) in [
        ("#include <broken.h>", "include/broken.h:2:4: #error stop here"),
        ("#include <open.h>\n#endif", "include/open.h:1:2: #if has no #endif"),
        ("#include <self.h>", "include/self.h:1:2: #include is nested more than 64 deep"),
        ("a \\\nb\n#include \"none.h\"", "source/main.c:3:2: cannot find 'none.h'; -I adds a directory to search"),
        ("#if 1\n#else\n#else\n#endif", "source/main.c:3:2: #else follows #else"),
        ("#define F(a,b)\n F(1)", "source/main.c:2:2: the macro 'F' has 2 parameters, and this call has 1 arguments"),
        ("#define F(a) a##+\nF(b)", "source/main.c:2:1: '##' gives 'b+', which is not one token"),
        ("#if 1 / 0\n#endif", "source/main.c:1:7: 1 / 0 overflows or divides by zero"),
        (&(doubling + "A0"), "source/main.c:41:1: macros and included files give more than 4194304 tokens"),
    ] {
        assert_eq!(preprocess_text(text), expected);
    }
}
