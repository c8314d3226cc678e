//! Text to [`Expression`], by precedence climbing. The operators bind as they do in C.

use std::ops::Range;

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    operator::{Operator, Predicate},
    tree::{Expression, Function},
    value::Value,
};
use crate::location::Location;

/// Bounds the depth of every recursion over an expression.
const MAX_TERMS: usize = 200;

/// A symbol comes before those that it starts with.
const OPERATORS: [(&str, Operator, u8); 16] = [
    ("||", Operator::Predicate(Predicate::Either), 1),
    ("&&", Operator::Predicate(Predicate::Both), 2),
    ("==", Operator::Predicate(Predicate::Equal), 3),
    ("!=", Operator::Predicate(Predicate::Unequal), 3),
    ("<<", Operator::ShiftLeft, 5),
    (">>", Operator::ShiftRight, 5),
    ("<=", Operator::Predicate(Predicate::AtMost), 4),
    (">=", Operator::Predicate(Predicate::AtLeast), 4),
    ("<", Operator::Predicate(Predicate::Below), 4),
    (">", Operator::Predicate(Predicate::Above), 4),
    ("+", Operator::Add, 6),
    ("-", Operator::Subtract, 6),
    ("*", Operator::Multiply, 7),
    ("//", Operator::FloorDivide, 7),
    ("/", Operator::Divide, 7),
    ("%", Operator::Remainder, 7),
];

pub(crate) fn parse_expression(text: &str) -> Result<Expression> {
    Parser { text, rest: text, terms: 0, location: None }.whole()
}

/// Parses a text that is written at `location`. An error points at the part that is wrong.
pub(crate) fn parse_expression_at(text: &str, location: &Location) -> Result<Expression> {
    Parser { text, rest: text, terms: 0, location: Some(location) }.whole()
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    terms: usize,
    location: Option<&'a Location>,
}

impl Parser<'_> {
    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn whole(mut self) -> Result<Expression> {
        let expression = self.operation(0)?;
        if !self.rest.trim().is_empty() {
            return Err(self.expected("an operator (+ - * / // % << >> < <= > >= == != && ||)"));
        }
        Ok(expression)
    }

    /// How many bytes have been read.
    fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn error(&self, message: String, span: Range<usize>) -> Error {
        let error = Error::scene(message);
        match self.location {
            Some(location) => error.at(&location.within(self.text, span)),
            None => error,
        }
    }

    /// It points at the next word, or the next symbol.
    fn expected(&self, what: &str) -> Error {
        let rest = self.rest.trim_start();
        let start = self.text.len() - rest.len();
        let word = rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len());
        let found =
            if rest.is_empty() { "at the end".into() } else { format!("at `{:.40}`", rest.trim_end()) };
        let message = format!("cannot read the expression `{:.80}`: expected {what} {found}", self.text);
        self.error(message, start..start + word.max(rest.ceil_char_boundary(1)))
    }

    /// Terms joined by operators that bind more tightly than `above`.
    fn operation(&mut self, above: u8) -> Result<Expression> {
        let mut left = self.term()?;
        while let Some(&(_, operator, binding)) =
            OPERATORS.iter().find(|(symbol, _, binding)| *binding > above && self.eat(symbol))
        {
            left = Expression::Operation(operator, Box::new([left, self.operation(binding)?]));
        }
        Ok(left)
    }

    fn term(&mut self) -> Result<Expression> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err(
                self.error(format!("an expression has at most {MAX_TERMS} terms"), 0..self.text.len())
            );
        }
        if self.eat("-") {
            let minus_one = Expression::Constant(Value::Whole(-1));
            return Ok(Expression::Operation(Operator::Multiply, Box::new([minus_one, self.term()?])));
        }
        if self.eat("+") {
            return self.term();
        }
        if self.eat("(") {
            let inside = self.operation(0)?;
            return if self.eat(")") { Ok(inside) } else { Err(self.expected("`)`")) };
        }
        self.rest = self.rest.trim_start();
        match self.rest.chars().next() {
            Some('0'..='9' | '.') => self.number(),
            Some(c) if c.is_alphabetic() || c == '_' => self.name_or_call(),
            _ => Err(self.expected("a number or a name")),
        }
    }

    fn number(&mut self) -> Result<Expression> {
        let radix = match self.rest.get(..2) {
            Some("0x" | "0X") => 16,
            Some("0o" | "0O") => 8,
            Some("0b" | "0B") => 2,
            _ => 10,
        };
        let mut previous = ' ';
        let is_past = |c: char| {
            let is_exponent_sign = radix == 10 && matches!((previous, c), ('e' | 'E', '+' | '-'));
            let inside = c.is_alphanumeric() || matches!(c, '.' | '_') || is_exponent_sign;
            previous = c;
            !inside
        };
        let (written, rest) = self.rest.split_at(self.rest.find(is_past).unwrap_or(self.rest.len()));
        let digits = written.replace('_', "");
        let whole_digits = if radix == 10 { &digits } else { &digits[2..] };
        let value = if !whole_digits.is_empty() && whole_digits.chars().all(|c| c.is_digit(radix)) {
            i64::from_str_radix(whole_digits, radix).ok().map(Value::Whole)
        } else {
            // CUDA's `f` suffix is a habit that does no harm.
            let real = digits.strip_suffix('f').unwrap_or(&digits).parse::<f64>();
            let real = real.map_err(|_| self.expected("a number such as 12, 0x1f or 2.5e-3"))?;
            real.is_finite().then_some(Value::Real(real))
        };
        let value = value.ok_or_else(|| self.expected("a number that fits in 64 bits"))?;
        self.rest = rest;
        Ok(Expression::Constant(value))
    }

    fn name_or_call(&mut self) -> Result<Expression> {
        let start = self.position();
        let (name, rest) =
            self.rest.split_at(self.rest.find(|it| !is_in_name(it)).unwrap_or(self.rest.len()));
        self.rest = rest;
        if self.eat("[") {
            let message = format!("only the GPU knows `{name}[…]`, so it cannot be used here");
            return Err(self.error(message, start..self.position()).with_help(
                "an element of a buffer can be a kernel's whole argument. Launch enough threads for the \
                 largest count, and do any arithmetic in the kernel. An `if` and a draw's `count` take \
                 the buffer's bare name",
            ));
        }
        if !self.eat("(") {
            return Ok(Expression::Name(name.to_owned()));
        }
        let Some(function) = Function::ALL.iter().find(|function| function.name == name) else {
            let known = Function::ALL.iter().map(|function| function.name);
            let error = self.error(format!("there is no function `{name}`"), start..start + name.len());
            return Err(error.suggesting(name, known));
        };
        let mut arguments = vec![self.operation(0)?];
        while self.eat(",") {
            arguments.push(self.operation(0)?);
        }
        if !self.eat(")") {
            return Err(self.expected("`,` or `)`"));
        }
        if arguments.len() != function.arity() {
            let message = format!("`{name}` takes {} arguments, not {}", function.arity(), arguments.len());
            return Err(self.error(message, start..self.position()));
        }
        Ok(Expression::Call(function, arguments))
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '.'
}
