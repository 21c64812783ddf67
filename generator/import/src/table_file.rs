//! Writes a file of `opcodes/`: how the instructions of a set differ from those of its base.

use std::collections::BTreeMap;

use gcnkit_generator::{Row, SetRows};

const WIDTH: usize = 120;

/// The mnemonics and aliases that only the base has. An alias ends with its instruction by itself.
fn list_dropped_names<'s>(set: &SetRows, base: &'s SetRows) -> Vec<&'s str> {
    let rows = base.rows.keys().filter(|name| !set.rows.contains_key(*name));
    let gone = |alias: &String| !set.aliases.contains_key(alias) && !set.rows.contains_key(alias);
    let aliases = base.aliases.iter().filter(|(alias, name)| gone(alias) && set.rows.contains_key(*name));
    let mut names: Vec<_> = rows.chain(aliases.map(|(alias, _)| alias)).map(String::as_str).collect();
    names.sort_unstable();
    names
}

fn format_block(name: &str, [open, close]: [char; 2], indent: usize, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return lines;
    }
    let pad = " ".repeat(indent);
    [vec![format!("{pad}{name}: {open}")], lines, vec![format!("{pad}{close},")]].concat()
}

/// Nothing if the two do not differ. Leaves out the `corrected` names, which the set's corrections state.
pub fn format_difference(set: &SetRows, base: &SetRows, corrected: &[&str]) -> Option<String> {
    let is_uncorrected = |name: &str| !corrected.contains(&name);
    let names = list_dropped_names(set, base)
        .iter()
        .filter(|name| is_uncorrected(name))
        .map(|name| format!("{name:?},"))
        .collect::<Vec<_>>()
        .join(" ");
    let wrapping = textwrap::Options::new(WIDTH).initial_indent("        ").subsequent_indent("        ");
    let wrapping = wrapping.wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    let drops = textwrap::wrap(&names, wrapping).into_iter().filter(|line| !line.trim().is_empty()).map(String::from);

    let mut tables: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for row in set
        .rows
        .iter()
        .filter(|(name, rows)| is_uncorrected(name) && base.rows.get(*name) != Some(rows))
        .flat_map(|(_, rows)| rows)
    {
        tables.entry(&row.table).or_default().push(row);
    }
    let tables = tables.into_iter().flat_map(|(table, mut rows)| {
        rows.sort_by_key(|row| row.opcode);
        let lines =
            rows.iter().map(|row| format!("            ({}, {:?}, {:?}),", row.opcode, row.mnemonic, row.shape));
        format_block(&format!("{table:?}"), ['[', ']'], 8, lines.collect())
    });

    let aliases =
        set.aliases.iter().filter(|(alias, name)| is_uncorrected(alias) && base.aliases.get(*alias) != Some(name));
    let aliases = aliases.map(|(alias, name)| format!("        {alias:?}: {name:?},"));

    let body = [
        format_block("drop", ['[', ']'], 4, drops.collect()),
        format_block("tables", ['{', '}'], 4, tables.collect()),
        format_block("aliases", ['{', '}'], 4, aliases.collect()),
    ];
    let body = body.concat().join("\n");
    let title = match set.base {
        Some(_) => format!("How the instructions of {} differ from those of its base", set.name),
        None => format!("The instructions of {}", set.name),
    };
    (!body.is_empty()).then(|| format!("// {title}.\n(\n{body}\n)\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(rows: &[(u16, &str, &str)], aliases: &[(&str, &str)]) -> SetRows {
        let row = |&(opcode, name, shape): &(u16, &str, &str)| {
            (name.to_owned(), vec![Row { table: "SOP1".into(), opcode, mnemonic: name.into(), shape: shape.into() }])
        };
        let aliases = aliases.iter().map(|(alias, name)| (alias.to_string(), name.to_string())).collect();
        SetRows { name: "new".into(), base: Some("old".into()), rows: rows.iter().map(row).collect(), aliases }
    }

    #[test]
    fn equal_sets_need_no_file() {
        let both = set(&[(1, "s_a", "x")], &[("s_b", "s_a")]);
        assert_eq!(format_difference(&both, &both, &[]), None);
    }

    #[test]
    fn only_differences_are_written() {
        let base = set(&[(1, "s_same", "x"), (2, "s_moved", "x"), (3, "s_old", "x")], &[("s_lost", "s_same")]);
        let new = set(&[(1, "s_same", "x"), (4, "s_moved", "x"), (3, "s_new", "y")], &[("s_old", "s_new")]);
        let expected = r#"// How the instructions of new differ from those of its base.
(
    drop: [
        "s_lost", "s_old",
    ],
    tables: {
        "SOP1": [
            (3, "s_new", "y"),
            (4, "s_moved", "x"),
        ],
    },
    aliases: {
        "s_old": "s_new",
    },
)
"#;
        assert_eq!(format_difference(&new, &base, &[]).as_deref(), Some(expected));
    }
}
