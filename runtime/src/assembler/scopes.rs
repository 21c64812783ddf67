//! Finds the symbol that a name means: CLRX's scopes, and numeric labels.

use foldhash::{HashMap, HashSet};

use super::{Assembler, Result, ScopeId, SymbolId, limits};
use crate::syntax::{Dialect, SyntaxError, shown, split_word};

#[derive(Default)]
struct Scope {
    /// `None` for the global scope.
    parent: Option<ScopeId>,
    children: HashMap<Vec<u8>, ScopeId>,
    /// The scopes that `.using` has made visible here. The last has priority.
    used: Vec<ScopeId>,
    next_enum: i64,
}

#[derive(Clone, Copy, Default)]
struct NumericLabel {
    previous: Option<SymbolId>,
    next: Option<SymbolId>,
}

pub(super) struct Scopes {
    scopes: Vec<Scope>,
    pub current: ScopeId,
    depth: usize,
    /// Every scope that `.using` has named. A look-up may have to visit them all.
    ever_used: HashSet<ScopeId>,
    numeric_labels: HashMap<Vec<u8>, NumericLabel>,
}

impl Default for Scopes {
    fn default() -> Self {
        Self {
            scopes: vec![Scope::default()],
            current: ScopeId::GLOBAL,
            depth: 0,
            ever_used: HashSet::default(),
            numeric_labels: HashMap::default(),
        }
    }
}

impl Scopes {
    fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }

    fn innermost(&mut self) -> &mut Scope {
        &mut self.scopes[self.current.0 as usize]
    }

    fn add(&mut self, parent: ScopeId, name: Option<&[u8]>) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        self.scopes.push(Scope { parent: Some(parent), ..Scope::default() });
        self.scopes[parent.0 as usize].children.extend(name.map(|name| (name.to_vec(), id)));
        id
    }

    fn child(&mut self, parent: ScopeId, name: &[u8]) -> ScopeId {
        self.scope(parent).children.get(name).copied().unwrap_or_else(|| self.add(parent, Some(name)))
    }

    /// Opens a scope. One without a name cannot be opened again.
    pub fn enter(&mut self, name: Option<&[u8]>) -> Result {
        if self.depth >= limits::NESTING {
            return Err(SyntaxError::statement(format!("scopes are nested more than {} deep", limits::NESTING)));
        }
        self.current = match name {
            Some(name) => self.child(self.current, name),
            None => self.add(self.current, None),
        };
        self.depth += 1;
        Ok(())
    }

    pub fn leave(&mut self) -> Result {
        self.current = self.innermost().parent.ok_or(SyntaxError::statement("no scope is open"))?;
        self.depth -= 1;
        Ok(())
    }

    pub fn start_using(&mut self, scope: ScopeId) -> Result {
        self.ever_used.insert(scope);
        if self.ever_used.len() > limits::USED_SCOPES {
            return Err(SyntaxError::statement(format!(".using names more than {} scopes", limits::USED_SCOPES)));
        }
        self.stop_using(Some(scope));
        self.innermost().used.push(scope);
        Ok(())
    }

    /// Without a scope, stops using all of them.
    pub fn stop_using(&mut self, scope: Option<ScopeId>) {
        self.innermost().used.retain(|&used| scope.is_some_and(|scope| scope != used));
    }

    pub fn enum_counter(&mut self) -> &mut i64 {
        &mut self.innermost().next_enum
    }

    /// Looks in `scope`, and then depth first in the scopes that it uses.
    #[inline(always)]
    fn search<T>(&self, scope: ScopeId, find: &impl Fn(ScopeId) -> Option<T>) -> Option<T> {
        find(scope).or_else(|| if self.scope(scope).used.is_empty() { None } else { self.search_used(scope, find) })
    }

    #[inline(never)]
    fn search_used<T>(&self, scope: ScopeId, find: &impl Fn(ScopeId) -> Option<T>) -> Option<T> {
        let mut waiting = self.scope(scope).used.clone();
        let mut seen = HashSet::default();
        while let Some(used) = waiting.pop() {
            if seen.insert(used) {
                if let Some(found) = find(used) {
                    return Some(found);
                }
                waiting.extend(&self.scope(used).used);
            }
        }
        None
    }

    /// Searches the current scope and then those around it.
    #[inline]
    fn search_outwards<T>(&self, find: impl Fn(ScopeId) -> Option<T>) -> Option<T> {
        std::iter::successors(Some(self.current), |&scope| self.scope(scope).parent)
            .find_map(|scope| self.search(scope, &find))
    }

    /// The scope that a path such as `::a::b` leads to. Scopes that do not exist yet are made.
    pub fn follow(&mut self, path: &[u8]) -> ScopeId {
        let mut names = path.split(|&byte| byte == b':').filter(|name| !name.is_empty()).peekable();
        let mut scope = ScopeId::GLOBAL;
        if let (Some(&first), false) = (names.peek(), path.starts_with(b"::")) {
            let holder = self.search_outwards(|scope| self.scope(scope).children.contains_key(first).then_some(scope));
            scope = holder.unwrap_or(self.current);
        }
        for name in names {
            let found = self.search(scope, &|scope| self.scope(scope).children.get(name).copied());
            scope = found.unwrap_or_else(|| self.add(scope, Some(name)));
        }
        scope
    }
}

impl Assembler<'_> {
    /// The name at the start of `text`, in CLRX's dialect with its scope path, and the rest.
    #[inline(always)]
    pub(super) fn split_symbol<'t>(&self, text: &'t [u8]) -> (&'t [u8], &'t [u8]) {
        match split_word(text) {
            (_, [b':', b':', ..]) if self.dialect == Dialect::Clrx => split_scoped_name(text),
            split => split,
        }
    }

    /// The scope that a name states, if any, and its last part.
    #[inline(always)]
    fn split_path<'t>(&mut self, name: &'t [u8]) -> Result<(Option<ScopeId>, &'t [u8])> {
        if self.dialect == Dialect::Clrx && name.contains(&b':') { self.follow_path(name) } else { Ok((None, name)) }
    }

    #[inline(never)]
    fn follow_path<'t>(&mut self, name: &'t [u8]) -> Result<(Option<ScopeId>, &'t [u8])> {
        let last_colon = name.iter().rposition(|&byte| byte == b':');
        let Some(colon) = last_colon.filter(|&colon| name[..colon].ends_with(b":")) else { return Ok((None, name)) };
        match name.split_at(colon + 1) {
            (_, b"" | b".") => Err(SyntaxError::statement(format!("{} is not a symbol's name", shown(name)))),
            (path, last) => Ok((Some(self.scopes.follow(path)), last)),
        }
    }

    /// The symbol that a use of this name means, if there is one.
    #[inline]
    pub fn find_symbol(&mut self, name: &[u8]) -> Option<SymbolId> {
        let (scope, name) = self.split_path(name).ok()?;
        let find = |scope| self.symbols.find_in(scope, name);
        match scope {
            Some(scope) => self.scopes.search(scope, &find),
            None => self.scopes.search_outwards(find),
        }
    }

    /// The symbol that a use of this name means. It is made if there is none.
    pub fn symbol_to_use(&mut self, name: &[u8]) -> Result<SymbolId> {
        self.find_symbol(name).map_or_else(|| self.symbol_to_define(name), Ok)
    }

    /// The symbol that a definition of this name is for. As in CLRX, that may be one of a scope that is in use.
    #[inline(always)]
    pub fn symbol_to_define(&mut self, name: &[u8]) -> Result<SymbolId> {
        let (scope, name) = self.split_path(name)?;
        let scope = scope.unwrap_or(self.scopes.current);
        let existing = self.scopes.search(scope, &|scope| self.symbols.find_in(scope, name));
        Ok(existing.unwrap_or_else(|| self.symbols.insert(scope, name)))
    }

    /// The symbol for `1f` or `1b`.
    pub(super) fn numeric_label(&mut self, digits: &[u8], forward: bool) -> Option<SymbolId> {
        let label = self.scopes.numeric_labels.entry(digits.to_vec()).or_default();
        if forward {
            Some(*label.next.get_or_insert_with(|| self.symbols.anonymous(&[digits, b"f"].concat())))
        } else {
            label.previous
        }
    }

    /// The symbol that `1:` defines.
    pub(super) fn next_numeric_label(&mut self, digits: &[u8]) -> Result<SymbolId> {
        if !digits.iter().all(u8::is_ascii_digit) {
            return Err(SyntaxError::statement("a label that starts with a digit can only have digits"));
        }
        let label = self.scopes.numeric_labels.entry(digits.to_vec()).or_default();
        let symbol = label.next.take().unwrap_or_else(|| self.symbols.anonymous(digits));
        label.previous = Some(symbol);
        Ok(symbol)
    }
}

#[inline(never)]
fn split_scoped_name(text: &[u8]) -> (&[u8], &[u8]) {
    let (_, mut rest) = split_word(text);
    while let [b':', b':', more @ ..] = rest {
        rest = split_word(more).1;
    }
    text.split_at(text.len() - rest.len())
}
