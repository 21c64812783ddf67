//! YAML text to a stream of nodes whose scalars are still text.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use super::input::Text;
use super::{Error, MAX_DEPTH};

pub struct Node<'a> {
    pub line: usize,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    /// Nothing follows the key or the dash.
    Empty,
    Scalar {
        text: Cow<'a, str>,
        tag: Option<String>,
    },
    /// Its items are the next nodes.
    List,
    /// Its keys and values are the next nodes.
    Map,
}

pub fn utf8(text: &[u8]) -> Result<&str, Error> {
    str::from_utf8(text).map_err(|error| {
        let line = text[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::new(line, "metadata must be UTF-8")
    })
}

/// The nodes of the first document.
pub struct Nodes<'a> {
    parser: Parser<'a, Text<'a>>,
    /// How many lists and maps are open. None is after an error.
    depth: usize,
}

impl<'a> Nodes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { parser: Parser::new(Text(text)), depth: 0 }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The next node, or none at the end of a list, a map or the text.
    pub fn next(&mut self) -> Result<Option<Node<'a>>, Error> {
        let (event, span) = match self.parser.next() {
            Some(Ok(event)) => event,
            Some(Err(error)) => return self.fail(error.marker().line(), format!("invalid YAML: {}", error.info())),
            None => (Event::StreamEnd, Span::default()),
        };
        let line = span.start.line();
        let content = match event {
            _ if self.depth > MAX_DEPTH => return self.fail(line, format!("nested more than {MAX_DEPTH} deep")),
            Event::StreamStart | Event::DocumentStart(_) => return self.next(),
            Event::Alias(_) => return self.fail(line, "metadata cannot have YAML aliases".to_owned()),
            Event::Scalar(text, ScalarStyle::Plain, _, None) if text.is_empty() || span.is_empty() => Content::Empty,
            Event::Scalar(text, _, _, tag) => {
                let tag = tag.filter(|tag| !(tag.is_yaml_core_schema() && tag.suffix == "str"));
                Content::Scalar { text, tag: tag.map(|tag| format!("{}{}", tag.handle, tag.suffix)) }
            }
            Event::SequenceStart(..) => Content::List,
            Event::MappingStart(..) => Content::Map,
            _ => {
                self.depth = self.depth.saturating_sub(1);
                return Ok(None);
            }
        };
        self.depth += usize::from(matches!(content, Content::List | Content::Map));
        Ok(Some(Node { line, content }))
    }

    /// Reads on until no more than `depth` lists and maps are open.
    pub fn skip_to(&mut self, depth: usize) -> Result<(), Error> {
        while self.depth > depth {
            self.next()?;
        }
        Ok(())
    }

    #[cold]
    fn fail<T>(&mut self, line: usize, message: String) -> Result<T, Error> {
        self.depth = 0;
        Err(Error::new(line, message))
    }
}
