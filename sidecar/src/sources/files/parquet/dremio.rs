//! Dremio wrote a list of its own as field 15 of a column's metadata, a number that the format later
//! gave to an integer. Thrift readers skip a field of the wrong type, but arrow-rs does not look.

/// The fields that lead from a footer to that one: row groups, columns, metadata.
const PATH: [u64; 4] = [4, 1, 3, 15];
const LIST: u8 = 9;

/// Walks Thrift's compact encoding.
struct Walker {
    bytes: Vec<u8>,
    at: usize,
    path: Vec<u64>,
}

/// The footer with the list under a number that means nothing.
pub fn without_own_field(footer: &[u8]) -> Option<Vec<u8>> {
    let mut walker = Walker { bytes: footer.to_vec(), at: 0, path: Vec::new() };
    walker.fields(0).map(|()| walker.bytes)
}

impl Walker {
    fn byte(&mut self) -> Option<u8> {
        self.at = self.at.checked_add(1)?;
        self.bytes.get(self.at - 1).copied()
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn fields(&mut self, depth: u8) -> Option<()> {
        let mut id = 0;
        while let header @ 1.. = self.byte()? {
            let (step, kind) = (header >> 4, header & 15);
            id = if step == 0 { self.number()? >> 1 } else { id + u64::from(step) };
            self.path.push(id);
            if self.path == PATH && kind == LIST && step > 0 {
                self.bytes[self.at - 1] |= 0xf0;
            }
            // A field's boolean is in its header.
            if kind > 2 {
                self.value(kind, depth + 1)?;
            }
            self.path.pop();
        }
        Some(())
    }

    fn value(&mut self, kind: u8, depth: u8) -> Option<()> {
        match kind {
            _ if depth > 32 => None,
            1..=3 => self.byte().map(drop),
            4..=6 => self.number().map(drop),
            7 => (0..8).try_for_each(|_| self.byte().map(drop)),
            8 => (0..self.number()?).try_for_each(|_| self.byte().map(drop)),
            LIST => {
                let header = self.byte()?;
                let count = if header >> 4 == 15 { self.number()? } else { u64::from(header >> 4) };
                (0..count).try_for_each(|_| self.value(header & 15, depth + 1))
            }
            12 => self.fields(depth),
            _ => None,
        }
    }
}
