//! Makes an instruction from values, without any text.

use gcnkit_isa::instructions::{Field, Form, InstructionSet, Modifier, OperandKind, OperandSpec, Spelling, Syntax};

use super::text::forms::Name;
use super::{
    Builder, Constant, Instruction, Misfit, Number, Operand, OperandValue, Register, RegisterFile, constant, spelling,
};
use gcnkit_isa::Target;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    /// The target has no such instruction. The message may name the one that was meant.
    #[error("{0}")]
    Mnemonic(String),
    /// Operands are counted from 0.
    #[error("operand {index}: {misfit}")]
    Operand { index: usize, misfit: Misfit },
    /// Modifiers are counted from 0.
    #[error("modifier {index}: the instruction does not have it, or not with this value")]
    Modifier { index: usize },
    #[error(transparent)]
    Combination(Misfit),
}

impl EncodeError {
    /// The form that got furthest is most likely the one that was meant.
    fn progress(&self) -> (u8, usize) {
        match *self {
            Self::Mnemonic(_) => (0, 0),
            Self::Combination(Misfit::OperandCount) => (1, 0),
            Self::Operand { index, .. } => (2, index),
            Self::Modifier { index } => (3, index),
            Self::Combination(_) => (4, 0),
        }
    }
}

/// Encodes the shortest form that takes these values, with every check that the assembler makes.
///
/// The mnemonic and the operands are those of LLVM's dialect; optional operands at the end may be left out. A modifier
/// is its keyword with its number, or with 1 for a flag. A modifier or an operand that is written as a name, a list or
/// a notation, such as `op_sel` or wait counters, takes the bits of its field.
///
/// ```
/// use gcnkit_isa::Target;
/// use gcnkit_instruction::{Operand, OperandValue, Register, RegisterFile, encode};
///
/// let target = Target::parse("gfx900")?;
/// let address = Register::numbered(&target, RegisterFile::Vgpr, 2, 2).ok_or("no such registers")?;
/// let operands = [Register::vgpr(1).into(), address.into(), OperandValue::Off.into()];
/// let load = encode(&target, "global_load_dword", &operands, &[("offset", -8), ("glc", 1)])?;
/// assert_eq!(load.to_string(), "global_load_dword v1, v[2:3], off offset:-8 glc");
/// assert_eq!(load.words(), [0xdc51_9ff8, 0x017f_0002]);
///
/// let negated = Operand { neg: true, ..Register::vgpr(2).into() };
/// let product = encode(&target, "v_mul_f32", &[Register::vgpr(0).into(), 0.5.into(), negated], &[])?;
/// assert_eq!(product.to_string(), "v_mul_f32_e64 v0, 0.5, -v2");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn encode(
    target: &Target,
    mnemonic: &str,
    operands: &[Operand],
    modifiers: &[(&str, i64)],
) -> Result<Instruction, EncodeError> {
    let name = Name::find(target.instruction_set, mnemonic.as_bytes());
    let mut furthest: Option<EncodeError> = None;
    for form in name.forms(target) {
        match encode_form(target, form, operands, modifiers) {
            Ok(instruction) => return Ok(instruction),
            Err(error) if furthest.as_ref().is_none_or(|it| error.progress() > it.progress()) => furthest = Some(error),
            Err(_) => {}
        }
    }
    Err(furthest.unwrap_or_else(|| EncodeError::Mnemonic(name.unknown(target))))
}

#[inline]
fn encode_form(
    target: &Target,
    form: &'static Form,
    operands: &[Operand],
    modifiers: &[(&str, i64)],
) -> Result<Instruction, EncodeError> {
    let set = target.instruction_set;
    let (mut builder, specs) = (Builder::new(set, form), form.layout().operands());
    if operands.len() > specs.len() || specs.clone().skip(operands.len()).any(|spec| !spec.optional) {
        return Err(EncodeError::Combination(Misfit::OperandCount));
    }
    for (index, spec) in specs.enumerate() {
        let put = match operands.get(index) {
            Some(operand) => {
                checked(set, spec, operand.value).and_then(|value| builder.operand(spec, Operand { value, ..*operand }))
            }
            None => builder.omit(spec),
        };
        put.map_err(|misfit| EncodeError::Operand { index, misfit })?;
    }
    for (index, &(keyword, number)) in modifiers.iter().enumerate() {
        let spelled = |(place, modifier): (usize, &'static Modifier)| {
            let mut spellings = modifier.spellings().iter().filter(|it| it.keyword.is(keyword.as_bytes()));
            spellings.find_map(|spelling| {
                Some((place, modifier, spelling, modifier_value(set, modifier, spelling, number)?))
            })
        };
        let (place, modifier, spelling, value) =
            form.layout().modifiers().enumerate().find_map(spelled).ok_or(EncodeError::Modifier { index })?;
        builder.modifier(place, modifier, spelling, value).map_err(EncodeError::Combination)?;
    }
    builder.complete().map(|()| *builder.instruction()).map_err(EncodeError::Combination)
}

/// Refuses the values that no text gives, and that the builder therefore does not look for.
#[inline]
fn checked(set: &InstructionSet, spec: &OperandSpec, value: OperandValue) -> Result<OperandValue, Misfit> {
    let has_halves = |register: Register| register.count == 1 && register.file(set).0 == RegisterFile::Vgpr;
    let suits_any_size = |register: Register| {
        set.named_registers().iter().any(|named| named.code == register.code && named.sizes != 0 && named.count() == 0)
    };
    match (value, &spec.kind) {
        (OperandValue::Later(_), _) => Err(Misfit::NotConstant),
        (OperandValue::Register(register), _) if register.count == 0 && !suits_any_size(register) => {
            Err(Misfit::NoSuchRegisters)
        }
        (OperandValue::Register(register), _) if register.half.is_some() && !has_halves(register) => {
            Err(Misfit::NoSuchRegisters)
        }
        (OperandValue::Constant(Constant { number: Number::Integer(number), .. }), OperandKind::Immediate(syntax)) => {
            field_value(set, syntax, &spec.field, number).map(OperandValue::Immediate).ok_or(Misfit::NoSuchValue)
        }
        (OperandValue::Immediate(bits), OperandKind::Immediate(syntax))
            if !spelling::can_write(set, syntax, &spec.field, bits & spec.field.holds) =>
        {
            Err(Misfit::NoSuchValue)
        }
        _ => Ok(value),
    }
}

fn modifier_value(set: &InstructionSet, modifier: &Modifier, spelling: &Spelling, number: i64) -> Option<u32> {
    match (&spelling.syntax, number) {
        (Syntax::Flag(value), 1) => Some(*value),
        // A keyword that chooses one of several values, such as `row_mirror`, has no opposite.
        (Syntax::Flag(_), _) => (number == 0 && spelling.sets_flag()).then_some(0),
        (syntax, _) => field_value(set, syntax, &modifier.field, number),
    }
}

fn field_value(set: &InstructionSet, syntax: &Syntax, field: &Field, number: i64) -> Option<u32> {
    match *syntax {
        Syntax::Number { min, max, bias, .. } => {
            (min..=max).contains(&number).then(|| (number + i64::from(bias)) as u32 & field.holds)
        }
        Syntax::Branch => constant::fits(number, field.width()).then_some(number as u32 & field.holds),
        _ => u32::try_from(number)
            .ok()
            .filter(|&value| value & !field.holds == 0 && spelling::can_write(set, syntax, field, value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Half, Storage};

    fn gfx900() -> Target {
        Target::parse("gfx900").unwrap()
    }

    fn sgpr(index: u16) -> Operand {
        Register::numbered(&gfx900(), RegisterFile::Sgpr, index, 1).unwrap().into()
    }

    /// The words are llvm-mc's.
    #[test]
    fn values_give_the_words_of_their_text() {
        let [v0, v1, v2] = [0, 1, 2].map(|index| Operand::from(Register::vgpr(index)));
        let vcc = Register::named(&gfx900(), "vcc").unwrap().into();
        let words = |name, operands: &[Operand], modifiers: &[_]| {
            encode(&gfx900(), name, operands, modifiers).unwrap().words().to_vec()
        };
        assert_eq!(words("v_add_co_u32", &[v0, vcc, v1, v2], &[]), [0x3200_0501]);
        assert_eq!(words("s_mov_b32", &[sgpr(3), 1000.into()], &[]), [0xbe83_00ff, 1000]);
        assert_eq!(words("v_mov_b32", &[v0, v1], &[("row_shr", 1)]), [0x7e00_02fa, 0xff01_1101]);
        assert_eq!(words("s_endpgm", &[], &[]), [0xbf81_0000]);
        assert_eq!(words("s_movk_i32", &[sgpr(3), (-2).into()], &[]), [0xb003_fffe]);
        assert_eq!(words("s_branch", &[(-2).into()], &[]), [0xbf82_fffe]);
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        let v0 = Register::vgpr(0).into();
        let error =
            |name, operands: &[Operand], modifiers: &[_]| encode(&gfx900(), name, operands, modifiers).unwrap_err();
        assert_eq!(
            error("v_add_f32", &[v0, sgpr(1), sgpr(2)], &[]),
            EncodeError::Combination(Misfit::ConstantBus { limit: 1 })
        );
        assert_eq!(error("ds_read_b32", &[v0, v0], &[("offset", 65536)]), EncodeError::Modifier { index: 0 });
        let too_wide = EncodeError::Operand { index: 0, misfit: Misfit::ConstantTooWide { bits: 16 } };
        assert_eq!(error("s_nop", &[OperandValue::Immediate(65536).into()], &[]), too_wide);
        assert!(error("v_mov_b33", &[], &[]).to_string().contains("v_mov_b32"));
        assert_eq!(Register::numbered(&gfx900(), RegisterFile::Sgpr, 101, 2), None);
    }

    #[test]
    fn what_no_text_can_say_is_refused() {
        let is_refused = |gpu, name, operands: &[Operand], modifiers: &[_]| {
            encode(&Target::parse(gpu).unwrap(), name, operands, modifiers).is_err()
        };
        let v0 = Register::vgpr(0).into();
        let pair = Register { count: 2, ..Register::vgpr(0) }.into();
        let sizeless = Register { count: 0, ..Register::vgpr(255) }.into();
        let half_of_s1 = Register { code: 1, count: 1, half: Some(Half::High) }.into();
        let word = OperandValue::Constant(Constant { number: Number::Integer(100), storage: Storage::Word }).into();
        assert!(is_refused("gfx900", "v_trunc_f64", &[pair, sizeless], &[]));
        assert!(is_refused("gfx1100", "s_mov_b32", &[sgpr(0), half_of_s1], &[]));
        assert!(is_refused("gfx900", "v_mov_b32", &[v0, v0], &[("row_mirror", 0)]));
        assert!(is_refused("gfx1250", "v_fmaak_f64", &[pair, pair, pair, word], &[]));
    }
}
