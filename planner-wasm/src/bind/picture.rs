//! PostgreSQL's date pictures, such as `YYYY-MM-DD`, as `strftime` formats.

/// Longer spellings come first. Names are as PostgreSQL cases them, and only unpadded.
const NUMBERS: &[(&str, &str)] = &[
    ("YYYY", "%Y"),
    ("IYYY", "%G"),
    ("HH24", "%H"),
    ("HH12", "%I"),
    ("FMDD", "%-d"),
    ("FMMM", "%-m"),
    ("DDD", "%j"),
    ("YY", "%y"),
    ("MM", "%m"),
    ("DD", "%d"),
    ("HH", "%I"),
    ("MI", "%M"),
    ("SS", "%S"),
    ("MS", "%g"),
    ("US", "%f"),
    ("IW", "%V"),
];
const NAMES: &[(&str, &str)] =
    &[("FMMonth", "%B"), ("FMDay", "%A"), ("Mon", "%b"), ("Dy", "%a"), ("AM", "%p"), ("PM", "%p")];
/// These start as a listed one does, and mean something else.
const OTHERS: &[&str] = &["SSSS", "MONTH", "YYY"];

/// `None` if it has a pattern with no exact twin.
pub fn to_strftime(mut picture: &str) -> Option<String> {
    let mut format = String::new();
    while let Some(next) = picture.chars().next() {
        let starts = |pattern: &str| {
            picture.get(..pattern.len()).is_some_and(|start| start.eq_ignore_ascii_case(pattern))
        };
        let known = NUMBERS
            .iter()
            .find(|(pattern, _)| starts(pattern))
            .or(NAMES.iter().find(|(pattern, _)| picture.starts_with(pattern)));
        let (taken, written) = match known {
            Some((pattern, _)) if OTHERS.iter().any(|other| other.len() > pattern.len() && starts(other)) => {
                return None;
            }
            Some((pattern, twin)) => (pattern.len(), (*twin).to_owned()),
            None if next == '"' => picture[1..]
                .split_once('"')
                .map(|(quoted, _)| (quoted.len() + 2, quoted.replace('%', "%%")))?,
            None if next.is_ascii_alphabetic() => return None,
            None => (next.len_utf8(), next.to_string().replace('%', "%%")),
        };
        format.push_str(&written);
        picture = &picture[taken..];
    }
    Some(format)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_exact_twins_are_translated() {
        let translate = super::to_strftime;
        assert_eq!(translate(r#"yyyy-MM-DD"T"HH24:MI 5% Mon"#).as_deref(), Some("%Y-%m-%dT%H:%M 5%% %b"));
        for picture in ["Month", "SSSS", "YYY", "DDth", "Q", "\"open", "MON"] {
            assert_eq!(translate(picture), None, "{picture}");
        }
    }
}
