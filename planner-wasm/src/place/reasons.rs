//! Why an operation runs where it does.

use crate::diagnostic::codes;

codes! {
    /// The reason for a disposition.
    Reason {
        Scan = "The source reads only the columns that the query uses.",
        SameMeaning = "The source gives the operation isoql's meaning as it is written.",
        Adjusted = "The source runs it with a cast or collation that gives it isoql's meaning.",
        UniqueKey = "One side of the join is unique on its key, so the join cannot multiply rows.",
        PushdownOff = "Pushdown is switched off.",
        FileSource = "DuckDB computes everything but filters over files.",
        InputIsLocal = "An operation below it stayed in DuckDB.",
        LocalOperation = "This kind of operation always runs in DuckDB.",
        SortWithoutLimit = "A sort with no limit saves no transfer, and DuckDB sorts faster.",
        CrossSource = "Its inputs come from different sources.",
        JoinMayMultiply = "Neither side is unique on the join key, so the result could be larger than both inputs.",
        FullJoin = "Databases run a `FULL JOIN` only on some conditions, or not at all.",
        Correlated = "It uses a row of an outer query that runs elsewhere.",
        SubqueryPerRow = "The database could run the subquery in full for every outer row.",
        Volatile = "It gives a new value each time that it is computed.",
        FunctionDiffers = "The source's function or operator gives other answers, or does not exist.",
        CastDiffers = "The source's cast gives other answers.",
        TypeDiffers = "The source compares or holds this type differently.",
        ValueOutOfRange = "The source cannot hold one of the query's values.",
        CollationUnknown = "The source cannot be made to compare this text by code point.",
    }
}

impl Reason {
    /// What would let the operation go to its source.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Reason::PushdownOff => "switch pushdown on",
            Reason::SortWithoutLimit => "add a LIMIT",
            Reason::CrossSource => "filter one side to few rows, so that its keys are sent to the other",
            Reason::JoinMayMultiply => {
                "join on a primary or unique key, or group one side by the join key first"
            }
            Reason::FullJoin => "use an inner or a LEFT join",
            Reason::SubqueryPerRow => {
                "index the column that the subquery matches on, or write it as EXISTS or a join"
            }
            Reason::FunctionDiffers | Reason::CastDiffers | Reason::TypeDiffers => {
                "test the bare column against a constant, or compute the value in a view of the database"
            }
            Reason::ValueOutOfRange => "use a value that the column can hold",
            Reason::CollationUnknown => "store the text in UTF-8",
            _ => return None,
        })
    }
}

/// A reason and the facts behind it.
#[derive(Clone)]
pub struct Kept {
    pub reason: Reason,
    pub evidence: String,
}

pub type Verdict<T = ()> = Result<T, Kept>;

impl Kept {
    pub fn because<T>(reason: Reason, evidence: impl Into<String>) -> Verdict<T> {
        Err(Kept { reason, evidence: evidence.into() })
    }
}
