//! Fills in the metadata that follows from a kernel's descriptor and from its signature.

use foldhash::HashMap;
use gcnkit_formats::hsa::metadata::{self, Value, schema, v2_spelling};
use gcnkit_isa::kernel::Field;

use super::blocks::Kernel;
use super::mirror::{self, Agreement, Mirrored, TARGET_KEY};
use super::settings::{Settings, check_lds_size};
use crate::Target;
use crate::arguments::{self, Signature};
use crate::assembler::{Assembler, Authorship, Location};
use crate::instruction::RegisterCounts;
use crate::syntax::shown;

/// A workgroup of this size fits on a compute unit with any number of registers.
const SAFE_WORKGROUP_SIZE: u64 = 256;

/// HSA guarantees this for the arguments of every kernel.
const BLOCK_ALIGNMENT: u64 = 16;

type Numbers = Vec<(&'static str, u64)>;

/// What a kernel's metadata repeats of its descriptor or header, under the keys of code object v3.
pub struct Facts {
    pub name: String,
    counts: Numbers,
    sizes: Numbers,
    kernarg_size: u64,
    dynamic_stack: bool,
    /// Whether the register counts were inferred or raised, so that those in the metadata may be too low.
    recounted: bool,
    /// Without those that `.gcnkit_keep` exempts.
    mirrored: Vec<Mirrored>,
    /// It has a descriptor, rather than a header.
    has_descriptor: bool,
    /// It takes a pointer to its arguments.
    has_arguments: bool,
    location: Location,
}

impl Facts {
    pub fn new(kernel: &Kernel, bytes: &[u8], recounted: Option<RegisterCounts>, agprs: u16) -> Self {
        let get = |field| kernel.layout().get(kernel.target.gpu, bytes, field);
        let (sgprs, vgprs) = match kernel.symbol {
            Some(_) => stated_counts(&kernel.settings, &kernel.target),
            None => (get(Field::SgprCount), get(Field::VgprCount)),
        };
        let has_agprs = kernel.target.gpu.agprs > 0 && kernel.symbol.is_some();
        let agprs = has_agprs.then(|| (".agpr_count", recounted.map_or(agprs, |used| used.agprs).into()));
        let mut mirrored = mirror::list_mirrored(&kernel.target, kernel.layout(), bytes);
        mirrored.retain(|it| !kernel.kept_values.iter().any(|(key, value)| key == it.key && *value == it.value));
        Self {
            name: kernel.name.clone(),
            counts: [(".sgpr_count", sgprs), (".vgpr_count", vgprs)].into_iter().chain(agprs).collect(),
            sizes: vec![
                (".group_segment_fixed_size", get(Field::GroupSegmentSize)),
                (".private_segment_fixed_size", get(Field::PrivateSegmentSize)),
                (".wavefront_size", if get(Field::Wave32) == 0 { 64 } else { 32 }),
            ],
            kernarg_size: get(Field::KernargSize),
            dynamic_stack: get(Field::DynamicStack) != 0,
            recounted: recounted.is_some(),
            mirrored,
            has_descriptor: kernel.symbol.is_some(),
            has_arguments: get(Field::KernargSegmentPtr) != 0,
            location: kernel.location,
        }
    }

    /// Every number that a kernel's item needs. `item` may say more of its arguments and its workgroups.
    fn numbers(&self, item: &Value, signature: Option<&Signature>) -> Numbers {
        let number = |argument, key| metadata::get(argument, key).and_then(Value::as_u64).unwrap_or(0);
        let arguments = metadata::items(item, ".args").iter().map(|it| (number(it, ".offset"), number(it, ".size")));
        let end = arguments.clone().map(|(offset, size)| offset.saturating_add(size)).fold(self.kernarg_size, u64::max);
        // No argument can need more than the highest power of two in its offset and size.
        let alignment = arguments.map(|(offset, size)| 1 << (offset | size | 128).trailing_zeros()).fold(4, u64::max);
        let required = metadata::items(item, ".reqd_workgroup_size").iter().filter_map(Value::as_u64);
        let required = required.reduce(u64::saturating_mul);
        let required =
            required.or(signature.and_then(|it| it.required_workgroup_size?.into_iter().reduce(u64::saturating_mul)));
        let required = signature.and_then(|it| it.max_flat_workgroup_size).or(required);
        let derived = [
            (".kernarg_segment_size", end),
            (".kernarg_segment_align", signature.map_or(alignment, |signature| signature.alignment)),
            (".max_flat_workgroup_size", required.unwrap_or(SAFE_WORKGROUP_SIZE)),
        ];
        [&self.counts[..], &self.sizes, &derived].concat()
    }

    fn complete(&self, item: &mut Value, signature: Option<&Signature>) {
        if let Some(signature) = signature {
            metadata::entry(item, ".args", || signature.slots.iter().map(arguments::metadata::argument).collect());
            if let Some(size) = signature.required_workgroup_size {
                metadata::entry(item, ".reqd_workgroup_size", || size.into_iter().collect());
            }
        }
        for (key, number) in self.numbers(item, signature) {
            metadata::entry(item, key, || number.into());
        }
        metadata::entry(item, ".name", || self.name.as_str().into());
        metadata::entry(item, ".symbol", || format!("{}.kd", self.name).into());
        if self.dynamic_stack {
            metadata::entry(item, ".uses_dynamic_stack", || true.into());
        }
    }

    fn complete_v2(&self, item: &mut Value, signature: &Signature) {
        metadata::entry(item, "Args", || signature.slots.iter().map(arguments::metadata::argument_v2).collect());
        metadata::entry(item, "SymbolName", || format!("{}@kd", self.name).into());
        if let Some(size) = signature.required_workgroup_size {
            metadata::entry(metadata::entry(item, "Attrs", || Value::Nil), "ReqdWorkGroupSize", || {
                size.into_iter().collect()
            });
        }
        let numbers = self.numbers(item, Some(signature));
        let properties = metadata::entry(item, "CodeProps", || Value::Nil);
        for (key, number) in numbers {
            // This version has zeros for what the source leaves out.
            let value = metadata::entry(properties, &v2_spelling(key), || 0.into());
            *value = value.as_u64().filter(|&stated| stated != 0).unwrap_or(number).into();
        }
    }

    /// An item for a kernel that no document lists. The runtime copies only the arguments that an item has, so without a
    /// signature they are one block of bytes.
    fn create_item(&self, asm: &mut Assembler, is_v2: bool) -> Value {
        let mut item = Value::Map(vec![(if is_v2 { "Name" } else { ".name" }.into(), self.name.as_str().into())]);
        if asm.signatures.contains_key(&self.name) {
            return item;
        }
        if self.kernarg_size > 0 {
            let block =
                [(".offset", 0.into()), (".size", self.kernarg_size.into()), (".value_kind", "by_value".into())];
            let block = Value::Map(block.map(|(key, value)| (key.into(), value)).into());
            metadata::entry(&mut item, ".args", || Value::Array(vec![block]));
            metadata::entry(&mut item, ".kernarg_segment_align", || BLOCK_ALIGNMENT.into());
        } else if self.has_arguments {
            let name = shown(self.name.as_bytes());
            let advice = "state .amdhsa_kernarg_size, a .signature or its metadata";
            asm.warning(self.location, format!("HIP and OpenCL pass no arguments to kernel {name}; {advice}"));
        }
        item
    }

    /// Makes an item follow the settings, as far as the authorship allows. Returns whether it has changed.
    fn reconcile(&self, asm: &mut Assembler, item: &mut Value, is_v2: bool) -> bool {
        let (authorship, mut has_changed) = (asm.get_authorship(), false);
        for mirrored in &self.mirrored {
            let Some(stated) = mirrored.find_mismatch(item) else { continue };
            let Mirrored { key, value, agreement } = *mirrored;
            let describe = || {
                format!(
                    "the metadata of kernel {} has {key}: {stated}, and its settings have {value}",
                    shown(self.name.as_bytes())
                )
            };
            let is_allocation = agreement == Agreement::Allocation;
            match authorship {
                Authorship::Format1 if is_allocation && stated < value => asm.warning(self.location, describe()),
                Authorship::Format2 if is_allocation && stated > value => {
                    asm.error(self.location, describe() + "; give both the same value");
                }
                Authorship::HandWritten if stated > value && key == ".group_segment_fixed_size" => {
                    check_lds_size(asm.target.gpu, stated).unwrap_or_else(|message| asm.error(self.location, message));
                }
                // Tuned kernels rely on metadata that differs from the descriptor, in either direction.
                Authorship::HandWritten | Authorship::Format1 => {}
                Authorship::Format2 => {
                    let exact = self.counts.iter().find(|count| count.0 == key && count.1 <= value);
                    mirrored.write(item, is_v2, exact.map_or(value, |count| count.1));
                    has_changed = true;
                }
            }
        }
        has_changed
    }

    /// Raises the register counts in a map to the descriptor's.
    fn raise_counts(&self, map: &mut Value, spelling: fn(&str) -> String) {
        for &(key, count) in &self.counts {
            let key = spelling(key);
            if metadata::get(map, &key).and_then(Value::as_u64).is_some_and(|stated| stated < count) {
                *metadata::entry(map, &key, || Value::Nil) = count.into();
            }
        }
    }
}

fn stated_counts(settings: &Settings, target: &Target) -> (u64, u64) {
    let sgprs = settings.value(target, Field::NextFreeSgpr) + settings.extra_sgprs(target);
    (sgprs, settings.value(target, Field::NextFreeVgpr))
}

/// The kernels of a source, by name.
pub struct Known<'a> {
    facts: HashMap<&'a str, &'a Facts>,
    /// Those that need an item which no document has, in order.
    unlisted: Vec<&'a Facts>,
}

/// The kernels that need an item which no document has. Each document comes with whether it is of code object v2.
pub fn list_unlisted<'v>(
    asm: &Assembler,
    kernels: &[Kernel],
    documents: impl Iterator<Item = (&'v Value, bool)>,
) -> Vec<String> {
    // A source that describes a file's layout is written as it stands.
    let generates = !asm.options.drop_in && asm.elf_layout.is_none();
    let is_described_elsewhere =
        |name: &str| asm.facts.as_ref().is_some_and(|facts| facts.described_elsewhere.contains(name));
    let items = documents.flat_map(|(document, is_v2)| metadata::items(document, list_key(is_v2)));
    let listed: foldhash::HashSet<_> = items.filter_map(kernel_name).collect();
    let needs_item = |kernel: &&Kernel| {
        let is_generated = generates && kernel.symbol.is_some() && !is_described_elsewhere(&kernel.name);
        !listed.contains(kernel.name.as_str()) && (is_generated || asm.signatures.contains_key(&kernel.name))
    };
    kernels.iter().filter(needs_item).map(|kernel| kernel.name.clone()).collect()
}

impl<'a> Known<'a> {
    pub fn new(facts: &'a [Facts], unlisted: &[String]) -> Self {
        let facts: HashMap<_, _> = facts.iter().map(|facts| (facts.name.as_str(), facts)).collect();
        Self { unlisted: unlisted.iter().filter_map(|name| facts.get(name.as_str()).copied()).collect(), facts }
    }

    /// Completes a document, and adds the kernels that none lists. Returns whether it may have changed.
    pub fn complete(&mut self, asm: &mut Assembler, document: &mut Value, is_v2: bool) -> bool {
        let mut changed = metadata::get(document, if is_v2 { "Version" } else { "amdhsa.version" }).is_none();
        let minor = asm.target.code_object_version.saturating_sub(3).min(2);
        metadata::entry(document, if is_v2 { "Version" } else { "amdhsa.version" }, || {
            [1, minor].into_iter().collect()
        });
        let Value::Array(items) = metadata::entry(document, list_key(is_v2), || Value::Array(Vec::new())) else {
            return changed;
        };
        items.extend(self.unlisted.drain(..).map(|facts| facts.create_item(asm, is_v2)));
        for item in items {
            let Some(facts) = kernel_name(item).and_then(|name| self.facts.get(name)) else { continue };
            let signature = asm.signatures.get(&facts.name).map(|signature| &**signature);
            let is_incomplete = !is_v2 && metadata::check_complete(item, &schema::KERNEL).is_err();
            match signature {
                Some(signature) if is_v2 => facts.complete_v2(item, signature),
                _ if signature.is_some() || is_incomplete => facts.complete(item, signature),
                _ => {}
            }
            changed |= signature.is_some() || is_incomplete;
        }
        if changed && asm.target.code_object_version >= 4 {
            metadata::entry(document, TARGET_KEY, || asm.target.full_id().into());
        }
        changed
    }

    /// Makes a document follow the settings of its kernels. Returns whether it may have changed.
    pub fn reconcile(&self, asm: &mut Assembler, document: &mut Value, is_v2: bool) -> bool {
        let mut changed = false;
        for item in metadata::items_mut(document, list_key(is_v2)) {
            let Some(facts) = kernel_name(item).and_then(|name| self.facts.get(name)) else { continue };
            if facts.has_descriptor == is_v2 {
                continue;
            }
            if facts.recounted && is_v2 {
                facts.raise_counts(metadata::entry(item, "CodeProps", || Value::Nil), v2_spelling);
            } else if facts.recounted {
                facts.raise_counts(item, str::to_owned);
            }
            changed |= facts.recounted | (!asm.options.drop_in && facts.reconcile(asm, item, is_v2));
        }
        changed
    }
}

pub fn list_key(is_v2: bool) -> &'static str {
    if is_v2 { "Kernels" } else { "amdhsa.kernels" }
}

/// The name of the kernel that an item describes.
pub fn kernel_name(item: &Value) -> Option<&str> {
    let text = |key| metadata::get(item, key).and_then(Value::as_str);
    text(".symbol").and_then(|name| name.strip_suffix(".kd")).or_else(|| text(".name")).or_else(|| text("Name"))
}
