//! PackStream, the encoding of Bolt's messages.

const DEEPEST: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub enum Packed<'a> {
    Null,
    Boolean(bool),
    Int(i64),
    Float(f64),
    Bytes(&'a [u8]),
    Text(&'a str),
    List(Vec<Packed<'a>>),
    Map(Vec<(&'a str, Packed<'a>)>),
    /// A message, a date or the like, by its tag.
    Structure(u8, Vec<Packed<'a>>),
}

fn write_size(size: usize, tiny: Option<u8>, first: u8, out: &mut Vec<u8>) {
    match (size, tiny) {
        (..16, Some(tiny)) => out.push(tiny + size as u8),
        (..256, _) => out.extend([first, size as u8]),
        _ => out.extend([first + 2].into_iter().chain((size as u32).to_be_bytes())),
    }
}

impl<'a> Packed<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.push(0xc0),
            Self::Boolean(truth) => out.push(0xc2 + u8::from(*truth)),
            Self::Int(number @ -16..128) => out.push(*number as u8),
            Self::Int(number) => out.extend([0xcb].into_iter().chain(number.to_be_bytes())),
            Self::Float(number) => out.extend([0xc1].into_iter().chain(number.to_be_bytes())),
            Self::Bytes(bytes) => {
                write_size(bytes.len(), None, 0xcc, out);
                out.extend(*bytes);
            }
            Self::Text(text) => {
                write_size(text.len(), Some(0x80), 0xd0, out);
                out.extend(text.as_bytes());
            }
            Self::List(items) => {
                write_size(items.len(), Some(0x90), 0xd4, out);
                items.iter().for_each(|item| item.write(out));
            }
            Self::Map(members) => {
                write_size(members.len(), Some(0xa0), 0xd8, out);
                members.iter().for_each(|(key, value)| {
                    [&Self::Text(key), value].into_iter().for_each(|part| part.write(out))
                });
            }
            Self::Structure(tag, fields) => {
                out.extend([0xb0 + fields.len() as u8, *tag]);
                fields.iter().for_each(|field| field.write(out));
            }
        }
    }

    /// Takes one value off the front. `None` if it is malformed or cut short.
    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        Self::read_at(bytes, 0)
    }

    fn read_at(bytes: &mut &'a [u8], depth: usize) -> Option<Self> {
        let marker = *bytes.split_off_first().filter(|_| depth <= DEEPEST)?;
        let mut number = |width: usize| {
            Some(bytes.split_off(..width)?.iter().fold(0u64, |number, byte| number << 8 | u64::from(*byte)))
        };
        let size = match marker {
            0x80..=0xbf => usize::from(marker & 15),
            0xcc..=0xce | 0xd0..=0xd2 | 0xd4..=0xd6 | 0xd8..=0xda => number(1 << (marker & 3))? as usize,
            0xc0 => return Some(Self::Null),
            0xc1 => return number(8).map(|bits| Self::Float(f64::from_bits(bits))),
            0xc2 | 0xc3 => return Some(Self::Boolean(marker == 0xc3)),
            0xc8..=0xcb => {
                let spare = 64 - (8 << (marker & 3));
                return number(1 << (marker & 3)).map(|bits| Self::Int((bits << spare) as i64 >> spare));
            }
            0x00..=0x7f | 0xf0..=0xff => return Some(Self::Int((marker as i8).into())),
            _ => return None,
        };
        let tag = if let 0xb0..=0xbf = marker { *bytes.split_off_first()? } else { 0 };
        let mut items =
            |count: usize| (0..count).map(|_| Self::read_at(bytes, depth + 1)).collect::<Option<Vec<_>>>();
        Some(match marker {
            0x90..=0x9f | 0xd4..=0xd6 => Self::List(items(size)?),
            0xb0..=0xbf => Self::Structure(tag, items(size)?),
            0xa0..=0xaf | 0xd8..=0xda => {
                let mut parts = items(size.checked_mul(2)?)?.into_iter();
                Self::Map((0..size).map(|_| parts.next()?.text().zip(parts.next())).collect::<Option<_>>()?)
            }
            0xcc..=0xce => Self::Bytes(bytes.split_off(..size)?),
            _ => Self::Text(str::from_utf8(bytes.split_off(..size)?).ok()?),
        })
    }

    pub fn text(&self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(members) = self else { return None };
        members.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::Packed::{self, *};

    #[test]
    fn values_survive_and_damaged_bytes_are_refused_without_a_panic() {
        let long = "é".repeat(300);
        let numbers = [-17, -16, 127, 128, i64::MIN].map(Int).to_vec();
        let value = Structure(
            b'D',
            vec![
                Map(vec![("a", List(numbers)), (&long, Bytes(b"\0\xff"))]),
                Float(-0.5),
                Null,
                Boolean(true),
            ],
        );
        let mut bytes = Vec::new();
        value.write(&mut bytes);
        assert_eq!(Packed::read(&mut &bytes[..]), Some(value));
        assert_eq!(Packed::read(&mut &[0xc9, 0xff, 0x7f][..]), Some(Int(-129)));
        assert!((0..bytes.len()).all(|end| Packed::read(&mut &bytes[..end]).is_none()));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut damaged = bytes.clone();
            (0..3).for_each(|_| damaged[random.usize(..40)] = random.u8(..));
            let Some(read) = Packed::read(&mut &damaged[..]) else { continue };
            let (mut once, mut twice) = (Vec::new(), Vec::new());
            read.write(&mut once);
            Packed::read(&mut &once[..]).unwrap().write(&mut twice);
            assert_eq!(once, twice);
        }
    }
}
