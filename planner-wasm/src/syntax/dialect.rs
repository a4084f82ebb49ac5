//! The grammar that sqlparser is asked for: DuckDB's, with PostgreSQL's operator precedence.

use std::any::TypeId;

use sqlparser::{
    ast::{BinaryOperator, Expr, Ident, UnaryOperator, Value},
    dialect::{Dialect, DuckDbDialect, Precedence},
    keywords::{self, Keyword},
    parser::{Parser, ParserError},
    tokenizer::Token,
};

/// A chain of `AND` or `OR` this long continues as a balanced tree, which is safe to drop.
pub const LONG_CHAIN: usize = 16;

const NEGATION: u8 = 105;
const POWER: u8 = 100;
const OTHER_OPERATOR: u8 = 70;

#[derive(Debug)]
pub struct Isoql;

/// Words that never name a column unless quoted.
pub fn is_reserved_keyword(keyword: Keyword) -> bool {
    use Keyword::*;
    starts_expression(keyword)
        || matches!(
            keyword,
            SELECT
                | FROM
                | WHERE
                | GROUP
                | HAVING
                | ORDER
                | LIMIT
                | OFFSET
                | UNION
                | INTERSECT
                | EXCEPT
                | QUALIFY
                | ON
                | USING
                | AND
                | OR
                | AS
                | WHEN
                | THEN
                | ELSE
                | END
                | IN
                | IS
                | JOIN
                | DISTINCT
                | WITH
                | INTO
        )
}

fn starts_expression(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(keyword, CASE | CAST | TRY_CAST | NOT | EXISTS | NULL | TRUE | FALSE)
}

pub fn is_reserved(word: &str) -> bool {
    let index = keywords::ALL_KEYWORDS.binary_search(&word.to_ascii_uppercase().as_str());
    index.is_ok_and(|index| is_reserved_keyword(keywords::ALL_KEYWORDS_INDEX[index]))
}

macro_rules! allow {
    ($($feature:ident)*) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for Isoql {
    // Some grammar, such as `//` and `STRUCT(a INT)`, is tied to the dialect's identity.
    fn dialect(&self) -> TypeId {
        TypeId::of::<DuckDbDialect>()
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_' || c == '$'
    }

    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        // Otherwise a fault inside `CASE` makes the parser try it as a column, and blame what follows.
        starts_expression(keyword) || matches!(keyword, Keyword::EXTRACT | Keyword::SUBSTRING | Keyword::TRIM)
    }

    allow! {
        supports_cte_materialization supports_projection_trailing_commas supports_filter_during_aggregation
        supports_group_by_expr supports_group_by_with_modifier supports_bitwise_shift_operators
        supports_tilde_like_match_operator supports_named_fn_args_with_assignment_operator
        supports_dictionary_syntax support_map_literal_syntax allow_extract_single_quotes allow_extract_custom
        supports_array_typedef_with_brackets supports_map_typedef_with_parentheses supports_from_first_select
        supports_order_by_all supports_select_wildcard_exclude supports_select_wildcard_replace
        supports_select_wildcard_rename supports_select_wildcard_except supports_notnull_operator
        supports_comma_separated_trim supports_numeric_literal_underscores supports_nested_comments
        supports_string_escape_constant supports_unicode_string_literal supports_in_unparenthesized_expr
        supports_window_function_null_treatment_arg supports_window_clause_named_window_reference
        supports_limit_comma supports_values_as_table_factor supports_lambda_keyword_syntax
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Period => 150,
            Precedence::DoubleColon => 140,
            Precedence::AtTz => 110,
            Precedence::MulDivModOp => 90,
            Precedence::PlusMinus => 80,
            Precedence::Xor
            | Precedence::Ampersand
            | Precedence::Caret
            | Precedence::Pipe
            | Precedence::PgOther => OTHER_OPERATOR,
            Precedence::Between | Precedence::Like => 60,
            Precedence::Eq => 50,
            Precedence::Is => 40,
            Precedence::UnaryNot => 30,
            Precedence::And => 20,
            Precedence::Or => 10,
            Precedence::Colon => 1,
        }
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        use Token::*;
        Some(Ok(match parser.peek_token_ref().token {
            Caret => POWER,
            StringConcat => OTHER_OPERATOR,
            Tilde | TildeAsterisk | ExclamationMarkTilde | ExclamationMarkTildeAsterisk => {
                self.prec_value(Precedence::Like)
            }
            Colon => 0,
            _ => return None,
        }))
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        if let Some(shallow) = super::pieces::skip_value(parser).map(Ok).or_else(|| self.prefix_run(parser)) {
            return Some(shallow);
        }
        let first = parser.peek_token_ref();
        let continues =
            matches!(parser.peek_nth_token_ref(1).token, Token::LParen | Token::SingleQuotedString(_));
        // The parser would first try each of these as a type name, building an error when it is not.
        let expr = match &first.token {
            Token::Word(word) if is_reserved_keyword(word.keyword) && !starts_expression(word.keyword) => {
                return Some(parser.expected_ref("an expression", first));
            }
            Token::Word(word) if word.keyword == Keyword::NoKeyword && !continues => {
                Expr::Identifier(Ident {
                    value: word.value.clone(),
                    quote_style: word.quote_style,
                    span: first.span,
                })
            }
            Token::Number(digits, false) => {
                Expr::Value(Value::Number(digits.clone(), false).with_span(first.span))
            }
            Token::SingleQuotedString(text) => {
                Expr::Value(Value::SingleQuotedString(text.clone()).with_span(first.span))
            }
            _ => return None,
        };
        parser.advance_token();
        Some(Ok(expr))
    }

    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &Expr,
        precedence: u8,
    ) -> Option<Result<Expr, ParserError>> {
        let (keyword, op) = match &parser.peek_token_ref().token {
            Token::Word(word) if word.keyword == Keyword::AND => (Keyword::AND, BinaryOperator::And),
            Token::Word(word) if word.keyword == Keyword::OR => (Keyword::OR, BinaryOperator::Or),
            _ => return None,
        };
        let spine = std::iter::successors(Some(left), |expr| match expr {
            Expr::BinaryOp { left, op: inner, right: _ } if *inner == op => Some(left),
            _ => None,
        });
        if spine.count() < LONG_CHAIN {
            return None;
        }
        let mut terms = vec![left.clone()];
        while parser.parse_keyword(keyword) {
            match parser.parse_subexpr(precedence) {
                Ok(term) => terms.push(term),
                Err(error) => return Some(Err(error)),
            }
        }
        Some(Ok(balanced(terms, &op)))
    }
}

impl Isoql {
    /// Takes `NOT NOT NOT x` or `- - - x` in a loop, where the parser would recurse for each.
    #[inline(never)]
    fn prefix_run(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        let operator = |ahead: usize| match &parser.peek_nth_token_ref(ahead).token {
            Token::Word(word) if word.keyword == Keyword::NOT => {
                Some((UnaryOperator::Not, self.prec_value(Precedence::UnaryNot)))
            }
            Token::Minus => Some((UnaryOperator::Minus, NEGATION)),
            _ => None,
        };
        let (op, precedence) = operator(0)?;
        // The last `NOT` is left to the parser, which knows `NOT EXISTS`.
        let repeats = (usize::from(op == UnaryOperator::Not)..)
            .take_while(|ahead| operator(*ahead).is_some_and(|(next, _)| next == op))
            .count();
        if repeats == 0 {
            return None;
        }
        (0..repeats).for_each(|_| parser.advance_token());
        let operand = parser.parse_subexpr(precedence);
        Some(
            operand.map(|operand| {
                (0..repeats).fold(operand, |expr, _| Expr::UnaryOp { op, expr: Box::new(expr) })
            }),
        )
    }
}

fn balanced(mut terms: Vec<Expr>, op: &BinaryOperator) -> Expr {
    if terms.len() == 1 {
        return terms.remove(0);
    }
    let right = Box::new(balanced(terms.split_off(terms.len() / 2), op));
    Expr::BinaryOp { left: Box::new(balanced(terms, op)), op: op.clone(), right }
}
