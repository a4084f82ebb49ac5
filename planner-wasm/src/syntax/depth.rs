//! Refuses SQL whose tree would be too deep, from its tokens alone.
//!
//! This comes before parsing because sqlparser builds `a + b + c + …` in a loop but drops it by
//! recursion, on a syntax error too.

use sqlparser::{
    keywords::Keyword,
    tokenizer::{Token, TokenWithSpan},
};

use super::{
    dialect::LONG_CHAIN,
    tokens::{Mark, Places},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    limits,
};

/// An upper bound on the depth of what one pair of brackets holds.
#[derive(Default)]
struct Level {
    /// Operators in the current operand, and the deepest bracket in it.
    operators: usize,
    inner: usize,
    deepest_operand: usize,
    connectives: usize,
    open_betweens: usize,
}

impl Level {
    fn end_operand(&mut self) {
        self.deepest_operand = self.deepest_operand.max(self.operators + self.inner);
        (self.operators, self.inner) = (0, 0);
    }

    fn depth(&self) -> usize {
        self.deepest_operand.max(self.operators + self.inner) + self.connectives.min(3 * LONG_CHAIN)
    }
}

pub fn check(tokens: &[TokenWithSpan], places: &Places) -> Result<(), Diagnostic> {
    use Keyword::*;
    let (mut outer, mut level, mut set_operators) = (Vec::new(), Level::default(), 0);
    for (index, TokenWithSpan { token, span: _ }) in tokens.iter().enumerate() {
        let after_period = index > 0 && tokens[index - 1].token == Token::Period;
        match (places.mark(index), token) {
            (Mark::Word(_), _) if after_period => {
                // The first field after a plain name is a qualified column, which adds no depth.
                let qualifier =
                    index.checked_sub(2).is_some_and(|at| matches!(places.mark(at), Mark::Word(_)));
                let chained = index > 2 && tokens[index - 3].token == Token::Period;
                level.operators += usize::from(chained || !qualifier);
            }
            (Mark::Open | Mark::Word(CASE), _) => {
                level.operators += usize::from(*token == Token::LBracket);
                outer.push(std::mem::take(&mut level));
            }
            (Mark::Close | Mark::Word(END), _) => {
                if let Some(parent) = outer.pop() {
                    let depth = std::mem::replace(&mut level, parent).depth() + 1;
                    level.inner = level.inner.max(depth);
                }
            }
            (Mark::Word(BETWEEN), _) => {
                (level.open_betweens, level.operators) = (level.open_betweens + 1, level.operators + 1)
            }
            (Mark::Word(AND), _) if level.open_betweens > 0 => level.open_betweens -= 1,
            (Mark::Word(AND | OR), _) => {
                level.connectives += 1;
                level.end_operand();
            }
            (Mark::Word(UNION | INTERSECT | EXCEPT | MINUS), _) => set_operators += 1,
            (Mark::Word(SELECT | WHEN | THEN | ELSE | ON | WHERE | HAVING), _)
            | (_, Token::Comma | Token::SemiColon) => {
                level.end_operand();
            }
            (
                Mark::Word(
                    IS | IN | NOT | LIKE | ILIKE | SIMILAR | REGEXP | RLIKE | AT | XOR | DIV | NOTNULL
                    | OPERATOR | OVERLAPS | MEMBER | MATCH | GLOB | PIVOT | UNPIVOT | ARRAY,
                ),
                _,
            ) => level.operators += 1,
            (Mark::Word(_), _) => {}
            (
                _,
                Token::Number(..)
                | Token::SingleQuotedString(_)
                | Token::Placeholder(_)
                | Token::Period
                | Token::EOF,
            ) => {}
            _ => level.operators += 1,
        }
        let fault = if outer.len() > limits::NESTING {
            format!("the query is nested past the limit of {} levels", limits::NESTING)
        } else if level.depth() > limits::OPERATOR_DEPTH {
            format!("the expression is nested past the limit of {} operators", limits::OPERATOR_DEPTH)
        } else if set_operators > limits::SET_OPERATORS {
            format!("the query is past the limit of {} set operators", limits::SET_OPERATORS)
        } else {
            continue;
        };
        return Err(Diagnostic::at(Code::LimitExceeded, places.span(index), fault));
    }
    Ok(())
}
