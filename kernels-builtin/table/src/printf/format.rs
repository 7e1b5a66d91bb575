//! Turns a format and its arguments into text. Each argument's own type decides how it is read, so a conversion
//! that does not match it still prints its value.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null_mut;

use ferrocl_abi::limits::PRINTF_BUFFER_SIZE;
use ferrocl_ir::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Zero-extended.
    Integer,
    /// The bits of a double.
    Float,
    Pointer,
}

/// The word that comes before an argument's lanes.
#[derive(Clone, Copy)]
pub struct Description {
    pub class: Class,
    pub bits: u8,
    pub lanes: u8,
}

impl Description {
    pub fn to_word(self) -> u64 {
        u64::from_le_bytes([self.class as u8, self.bits, self.lanes, 0, 0, 0, 0, 0])
    }

    fn from_word(word: u64) -> Option<Description> {
        let [class, bits, lanes, ..] = word.to_le_bytes();
        let class = *[Class::Integer, Class::Float, Class::Pointer].get(usize::from(class))?;
        Some(Description { class, bits, lanes })
    }
}

fn next_argument<'a>(words: &mut &'a [u64]) -> Option<(Description, &'a [u64])> {
    let description = Description::from_word(*words.split_off_first()?)?;
    Some((description, words.split_off(..description.lanes.into())?))
}

/// Appends the text, and says whether every conversion could be made. One that cannot is copied as it stands.
///
/// # Safety
/// Each pointer that `format` prints as a string is null or points to bytes that end in a zero.
pub unsafe fn render(text: &mut Vec<u8>, mut format: &[u8], mut words: &[u64]) -> bool {
    let _locale = PlainLocale::enter();
    let mut is_sound = true;
    while text.len() <= PRINTF_BUFFER_SIZE {
        text.extend(take_while(&mut format, |byte| byte != b'%'));
        let whole = format;
        if format.split_off_first().is_none() {
            break;
        }
        let conversion = Conversion::parse(&mut format, &mut words);
        // SAFETY: as the caller promises.
        if conversion.and_then(|conversion| unsafe { conversion.apply(text, &mut words) }).is_none() {
            text.extend(&whole[..whole.len() - format.len()]);
            is_sound = false;
        }
    }
    is_sound
}

fn take_while<'a>(bytes: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let length = bytes.iter().take_while(|&&byte| wanted(byte)).count();
    bytes.split_off(..length).unwrap_or_default()
}

fn skip(bytes: &mut &[u8], prefix: &[u8]) -> bool {
    bytes.strip_prefix(prefix).map(|rest| *bytes = rest).is_some()
}

struct Conversion<'a> {
    flags: &'a [u8],
    /// A negative one pads on the right.
    width: c_int,
    /// A negative one is none.
    precision: c_int,
    /// Integers are cut to this many bits.
    bits: u8,
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`.
    fn parse(format: &mut &'a [u8], words: &mut &[u64]) -> Option<Conversion<'a>> {
        let flags = take_while(format, |byte| b"-+ #0".contains(&byte));
        let width = Conversion::number(format, words);
        let precision = if skip(format, b".") { Conversion::number(format, words) } else { Some(-1) };
        if skip(format, b"v") {
            take_while(format, |byte| byte.is_ascii_digit());
        }
        let bits = match take_while(format, |byte| b"hlztj".contains(&byte)) {
            b"hh" => 8,
            b"h" => 16,
            _ => 64,
        };
        let letter = *format.split_off_first()?;
        Some(Conversion { flags, width: width?, precision: precision?, bits, letter })
    }

    /// A width or precision, unless it asks for more than a launch may print.
    fn number(format: &mut &[u8], words: &mut &[u64]) -> Option<c_int> {
        let number = if skip(format, b"*") {
            *next_argument(words)?.1.first()? as c_int
        } else {
            let digits = take_while(format, |byte| byte.is_ascii_digit());
            digits
                .iter()
                .try_fold(0, |n: c_int, digit| n.checked_mul(10)?.checked_add((digit - b'0').into()))?
        };
        (number.unsigned_abs() as usize <= PRINTF_BUFFER_SIZE).then_some(number)
    }

    /// # Safety
    /// As for `render`.
    unsafe fn apply(&self, text: &mut Vec<u8>, words: &mut &[u64]) -> Option<()> {
        if self.letter == b'%' {
            text.push(b'%');
            return Some(());
        }
        let (description, lanes) = next_argument(words)?;
        for (index, &lane) in lanes.iter().enumerate() {
            if index > 0 {
                text.push(b',');
            }
            // SAFETY: as the caller promises.
            unsafe { self.append(text, self.read(description, lane)?)? };
        }
        Some(())
    }

    fn read(&self, description: Description, lane: u64) -> Option<Operand> {
        let (is_float, float) = (description.class == Class::Float, f64::from_bits(lane));
        let ty = Type::int(description.bits.min(self.bits).into());
        let signed = if is_float { float as i64 } else { ty.sign_extend(lane) };
        Some(match self.letter {
            b'd' | b'i' => Operand::Long(signed),
            b'o' | b'u' | b'x' | b'X' => Operand::Long(ty.truncate(signed as u64) as i64),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                Operand::Double(if is_float { float } else { signed as f64 })
            }
            b'c' => Operand::Character(signed as c_int),
            b'p' => Operand::Pointer(lane as *const c_char),
            b's' if description.class == Class::Pointer => {
                Operand::Pointer(if lane == 0 { c"(null)".as_ptr() } else { lane as *const c_char })
            }
            _ => return None,
        })
    }

    /// # Safety
    /// As for `render`.
    unsafe fn append(&self, text: &mut Vec<u8>, operand: Operand) -> Option<()> {
        let length: &[u8] = if matches!(operand, Operand::Long(_)) { b"l" } else { b"" };
        let format = CString::new([b"%", self.flags, b"*.*", length, &[self.letter]].concat()).ok()?;
        let mut room = 64;
        loop {
            text.try_reserve(room).ok()?;
            let (end, format) = (text.spare_capacity_mut().as_mut_ptr().cast(), format.as_ptr());
            let (width, precision) = (self.width, self.precision);
            // SAFETY: `room` bytes are reserved at `end`, and `read` chose the type that the letter takes.
            let needed = unsafe {
                match operand {
                    Operand::Long(x) => libc::snprintf(end, room, format, width, precision, x),
                    Operand::Double(x) => libc::snprintf(end, room, format, width, precision, x),
                    Operand::Character(x) => libc::snprintf(end, room, format, width, precision, x),
                    Operand::Pointer(x) => libc::snprintf(end, room, format, width, precision, x),
                }
            };
            let needed = usize::try_from(needed).ok()?;
            if needed < room {
                // SAFETY: `snprintf` wrote that many bytes past the end.
                unsafe { text.set_len(text.len() + needed) };
                return Some(());
            }
            room = needed + 1;
        }
    }
}

#[derive(Clone, Copy)]
enum Operand {
    Long(i64),
    Double(f64),
    Character(c_int),
    Pointer(*const c_char),
}

/// Puts this thread alone in the C locale while it lives, so that the decimal point is a point.
struct PlainLocale {
    own: libc::locale_t,
    previous: libc::locale_t,
}

impl PlainLocale {
    fn enter() -> Option<PlainLocale> {
        // SAFETY: the name is a C string, and there is no base locale.
        let own = unsafe { libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), null_mut()) };
        // SAFETY: `own` is a locale, and stays one until `drop` has left it.
        (!own.is_null()).then(|| PlainLocale { own, previous: unsafe { libc::uselocale(own) } })
    }
}

impl Drop for PlainLocale {
    fn drop(&mut self) {
        // SAFETY: `previous` was this thread's locale, and nothing uses `own` once it is back.
        unsafe {
            libc::uselocale(self.previous);
            libc::freelocale(self.own);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argument(class: Class, bits: u8, lanes: &[u64]) -> Vec<u64> {
        [&[Description { class, bits, lanes: lanes.len() as u8 }.to_word()], lanes].concat()
    }

    fn int(value: i32) -> Vec<u64> {
        argument(Class::Integer, 32, &[(value as u32).into()])
    }

    fn rendered(format: &str, arguments: &[Vec<u64>]) -> (String, bool) {
        let mut text = Vec::new();
        // SAFETY: the only pointers among the arguments are C string literals.
        let is_sound = unsafe { render(&mut text, format.as_bytes(), &arguments.concat()) };
        (String::from_utf8(text).unwrap(), is_sound)
    }

    #[test]
    fn conversions_follow_c_and_vectors_are_joined_by_commas() {
        let name = argument(Class::Pointer, 64, &[c"kernel".as_ptr() as u64]);
        let floats = argument(Class::Float, 32, &[1.5f64.to_bits(), (-0.25f64).to_bits()]);
        let arguments = [int(-7), int(-1), int(-1), int(-4), int(9), name, floats, int(65)];
        let expected = "-0007 4294967295 0xff 9   |ker +1.50,-0.25 A 100%";
        assert_eq!(
            rendered("%05d %u %#hhx %*d|%.3s %+.2v2hlf %c 100%%", &arguments),
            (expected.into(), true)
        );
        assert_eq!(rendered("%300d", &[int(1)]).0, format!("{:300}", 1));
    }

    #[test]
    fn a_conversion_that_cannot_be_made_is_copied_and_reported() {
        assert_eq!(rendered("%s %d", &[int(8), int(2)]), ("%s 2".into(), false));
        assert_eq!(rendered("%d %n %d %", &[int(1), int(2)]), ("1 %n %d %".into(), false));
        assert_eq!(rendered("%99999999999d", &[int(1)]), ("%99999999999d".into(), false));
    }
}
