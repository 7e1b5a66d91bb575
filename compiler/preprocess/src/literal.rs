//! The values of integer, character and string literals.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub value: u64,
    pub is_decimal: bool,
    /// It has a `u` suffix.
    pub is_unsigned: bool,
    /// It has an `l` or `ll` suffix.
    pub is_long: bool,
}

/// Whether a preprocessing number has the form of a floating constant.
pub fn is_floating(text: &str) -> bool {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => text.contains(['.', 'p', 'P']),
        _ => text.contains(['.', 'e', 'E']),
    }
}

pub fn integer(text: &str) -> Result<Integer, String> {
    let (radix, rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) =
        rest.split_at(rest.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(rest.len()));
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let is_unsigned = length.is_some();
    let is_long = match length.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return Err(format!("invalid suffix '{suffix}' on an integer constant")),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(value) => Ok(Integer { value, is_decimal: radix == 10, is_unsigned, is_long }),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err("the integer constant is too large for any integer type".into())
        }
        Err(_) => Err(format!("invalid digits in the integer constant '{text}'")),
    }
}

/// The bytes of a string literal, without the final zero.
pub fn string(text: &str) -> Result<Vec<u8>, String> {
    let narrow = |unit| u8::try_from(unit).map_err(|_| "the escape sequence is out of range".to_owned());
    code_units(text, false)?.into_iter().map(narrow).collect()
}

/// The value of a character constant, whose type is `int`.
pub fn character(text: &str) -> Result<i32, String> {
    if !text.starts_with('\'') {
        let units = code_units(text, true)?;
        return units.last().map(|&unit| unit as i32).ok_or_else(|| "empty character constant".into());
    }
    match string(text)?[..] {
        [] => Err("empty character constant".into()),
        [byte] => Ok((byte as i8).into()),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// What stands between the quotes: code points if `is_wide`, otherwise UTF-8.
fn code_units(text: &str, is_wide: bool) -> Result<Vec<u32>, String> {
    let quoted = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let mut characters = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default().chars().peekable();
    let mut units = Vec::new();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            let escape = characters.next().unwrap_or('\\');
            let mut number = |first: Option<u32>, radix: u32, most: usize| {
                let digits =
                    std::iter::from_fn(|| characters.next_if(|c| c.is_digit(radix))?.to_digit(radix));
                (first.into_iter().chain(digits.take(most)))
                    .reduce(|value, digit| value.saturating_mul(radix).saturating_add(digit))
                    .ok_or_else(|| format!("\\{escape} needs hexadecimal digits"))
            };
            character = match escape {
                '0'..='7' => {
                    units.push(number(escape.to_digit(8), 8, 2)?);
                    continue;
                }
                'x' => {
                    units.push(number(None, 16, usize::MAX)?);
                    continue;
                }
                'u' | 'U' => char::from_u32(number(None, 16, if escape == 'u' { 4 } else { 8 })?)
                    .ok_or("invalid universal character name")?,
                'a' => '\x07',
                'b' => '\x08',
                'e' | 'E' => '\x1b',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other => other,
            };
        }
        match is_wide {
            true => units.push(character.into()),
            false => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        }
    }
    Ok(units)
}

/// What stands between the quotes of the string literal whose value is `text`.
pub(crate) fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r")
}

/// The text that a string literal stands for.
pub(crate) fn text(literal: &str) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&string(literal)?).into_owned())
}
