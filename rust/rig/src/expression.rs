//! The small part of GDScript in which a graph's parameters and conditions are written.

/// Keeps the depth of a parse, and the cost of a value, small.
const MAX_BYTES: usize = 256;

/// The operators of two values, from the loosest to the tightest.
const LEVELS: [&[(&str, Operator)]; 5] = {
    use Operator::*;
    [
        &[("or", Or), ("||", Or)],
        &[("and", And), ("&&", And)],
        &[("==", Equal), ("!=", Unequal), ("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide)],
    ]
};
/// The level that `not` takes in whole.
const COMPARISONS: usize = 2;

/// A number that is worked out from named inputs. True is 1, and false is 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression(Term);

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Number(f64),
    Name(String),
    /// A name, as its place among a graph's inputs.
    Input(usize),
    Apply(Operator, Box<[Term; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    /// How far apart two values are.
    Distance,
}

impl Operator {
    fn of(self, left: Term, right: Term) -> Term {
        match (&left, &right) {
            (&Term::Number(left), &Term::Number(right)) => Term::Number(self.apply(left, right)),
            _ => Term::Apply(self, Box::new([left, right])),
        }
    }

    /// A result that is not finite, as of a division by zero, counts as zero.
    fn apply(self, left: f64, right: f64) -> f64 {
        finite(match self {
            Self::Or => (left != 0.0 || right != 0.0).into(),
            Self::And => (left != 0.0 && right != 0.0).into(),
            Self::Equal => (left == right).into(),
            Self::Unequal => (left != right).into(),
            Self::AtMost => (left <= right).into(),
            Self::AtLeast => (left >= right).into(),
            Self::Less => (left < right).into(),
            Self::Greater => (left > right).into(),
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            Self::Distance => (left - right).abs(),
        })
    }
}

fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

impl Expression {
    /// One that never changes.
    pub fn number(value: f64) -> Self {
        Self(Term::Number(finite(value)))
    }

    /// Reads a number or a condition.
    pub fn parse(text: &str) -> Result<Self, String> {
        Parser { rest: text, axis: None }.whole()
    }

    /// Reads a point, as its two coordinates. Each takes its own component of the names that do not choose one.
    pub fn parse_point(text: &str) -> Result<[Self; 2], String> {
        let coordinate = |axis| Parser { rest: text, axis: Some(axis) }.whole();
        Ok([coordinate(0)?, coordinate(1)?])
    }

    /// True where both are.
    pub fn and(self, other: Self) -> Self {
        Self(Operator::And.of(self.0, other.0))
    }

    pub(crate) fn constant(&self) -> Option<f64> {
        if let Term::Number(value) = self.0 { Some(value) } else { None }
    }

    /// A copy that knows its names by their places in `inputs`, which gains those that it lacks.
    pub(crate) fn linked(&self, inputs: &mut Vec<String>) -> Self {
        Self(self.0.linked(inputs))
    }

    pub(crate) fn value(&self, input: &dyn Fn(usize) -> f32) -> f64 {
        self.0.value(input)
    }
}

impl Term {
    fn linked(&self, inputs: &mut Vec<String>) -> Self {
        match self {
            Self::Name(name) => Self::Input(inputs.iter().position(|known| known == name).unwrap_or_else(|| {
                inputs.push(name.clone());
                inputs.len() - 1
            })),
            Self::Apply(operator, terms) => operator.of(terms[0].linked(inputs), terms[1].linked(inputs)),
            other => other.clone(),
        }
    }

    fn value(&self, input: &dyn Fn(usize) -> f32) -> f64 {
        match self {
            Self::Number(value) => *value,
            Self::Name(_) => unreachable!("a graph links its expressions"),
            Self::Input(index) => finite(input(*index).into()),
            Self::Apply(operator, terms) => operator.apply(terms[0].value(input), terms[1].value(input)),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// Which coordinate of a point is being read.
    axis: Option<usize>,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '.'
}

impl Parser<'_> {
    fn whole(mut self) -> Result<Expression, String> {
        let text = self.rest;
        if text.len() > MAX_BYTES {
            return Err(format!("an expression may have {MAX_BYTES} bytes; work a part of it out in a field"));
        }
        let term = self.level(0).and_then(|term| match self.rest.trim() {
            "" => Ok(term),
            _ => Err(self.expected("an operator")),
        });
        term.map(Expression).map_err(|fault| format!("in `{text}`, {fault}"))
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("{what} is missing at the end"),
            rest => format!("{what} should come at `{rest}`"),
        }
    }

    fn take(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        let rest = rest.filter(|rest| !(token.starts_with(is_in_word) && rest.starts_with(is_in_word)));
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn close(&mut self) -> Result<(), String> {
        if self.take(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }

    fn level(&mut self, level: usize) -> Result<Term, String> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.level(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            left = operator.of(left, self.level(level + 1)?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term, String> {
        if self.take("not") || self.take("!") {
            return Ok(Operator::Equal.of(self.level(COMPARISONS)?, Term::Number(0.0)));
        } else if self.take("-") {
            return Ok(Operator::Subtract.of(Term::Number(0.0), self.operand()?));
        } else if self.take("(") {
            let inner = self.level(0)?;
            return self.close().map(|()| inner);
        }
        let rest = self.rest.trim_start();
        let (word, after) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
        if word.is_empty() {
            return Err(self.expected("a number or a name"));
        }
        self.rest = after;
        if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return word.parse().map(|value| Term::Number(finite(value))).map_err(|_| format!("`{word}` is no number"));
        } else if self.take("(") && !self.take(")") {
            return self.call(word);
        }
        Ok(match (word, self.axis) {
            ("true", _) => Term::Number(1.0),
            ("false", _) => Term::Number(0.0),
            ("PI", _) => Term::Number(std::f64::consts::PI),
            (name, Some(axis)) if !name.contains('.') => Term::Name(format!("{name}.{}", ["x", "y"][axis])),
            (name, _) => Term::Name(name.into()),
        })
    }

    fn call(&mut self, function: &str) -> Result<Term, String> {
        let mut arguments = vec![self.level(0)?];
        while self.take(",") {
            arguments.push(self.level(0)?);
        }
        self.close()?;
        Ok(match (function, arguments.as_slice(), self.axis) {
            ("abs" | "absf", [value], _) => Operator::Distance.of(value.clone(), Term::Number(0.0)),
            ("min" | "minf", [a, b], _) => Operator::Min.of(a.clone(), b.clone()),
            ("max" | "maxf", [a, b], _) => Operator::Max.of(a.clone(), b.clone()),
            ("clamp" | "clampf", [value, low, high], _) => {
                Operator::Min.of(Operator::Max.of(value.clone(), low.clone()), high.clone())
            }
            ("Vector2", [_, _], Some(axis)) => arguments[axis].clone(),
            ("Vector2", [_, _], None) => return Err("a number is wanted, and not a Vector2".into()),
            _ => {
                let known = "abs(x), min(a, b), max(a, b), clamp(x, low, high) or Vector2(x, y)";
                return Err(format!("this call of `{function}` cannot be baked; use {known}, or a field"));
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(expression: &Expression) -> f64 {
        let mut names = Vec::new();
        expression.linked(&mut names).value(&|index| match names[index].as_str() {
            "order" | "move.x" => 3.0,
            "notice" | "move.y" => -2.0,
            _ => f32::NAN,
        })
    }

    #[test]
    fn it_reads_as_gdscript_does() {
        let cases = [
            ("1 + order * -notice", 7.0),
            ("(1 + order) / 2 - 1 - 1", 0.0),
            ("not order < 2 and notice <= -2", 1.0),
            ("!true || order != 3", 0.0),
            ("clamp(order, 0, 1.5) + abs(notice)", 3.5),
            ("order / 0 + unknown()", 0.0),
        ];
        for (text, expected) in cases {
            assert_eq!(value(&Expression::parse(text).unwrap()), expected, "{text}");
        }
        for (text, expected) in [("move / 2", [1.5, -1.0]), ("Vector2(move.y, 1) * 2", [-4.0, 2.0])] {
            assert_eq!(Expression::parse_point(text).unwrap().each_ref().map(value), expected, "{text}");
        }
    }

    #[test]
    fn a_fault_says_where_it_is() {
        let deep = "(".repeat(MAX_BYTES);
        let long = "1".repeat(MAX_BYTES + 1);
        let cases = [
            ("speed >", "missing at the end"),
            ("state == \"run\"", "at `\"run\"`"),
            ("a b", "operator should come at `b`"),
            ("sin(1)", "`sin` cannot be baked"),
            ("Vector2(1, 2)", "a number is wanted"),
            ("1.2.3", "no number"),
            (deep.as_str(), "missing at the end"),
            (long.as_str(), "256 bytes"),
        ];
        for (text, words) in cases {
            assert!(Expression::parse(text).unwrap_err().contains(words), "{text}");
        }
    }
}
