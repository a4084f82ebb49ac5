"""Random well-typed queries over the conformance tables, each with exactly one right answer.

So that none is left open, a LIMIT or a row number orders by every column, floats are summed only
at the top of a query and without cancellation, and the sign of a zero never becomes text.
"""

import random
import re
from dataclasses import dataclass

from stores import TABLES

# Numbers are told apart by size, so that the generator knows which operations can overflow:
# `int` fits 32 bits, `big` fits 64, `dec` has about 12 digits and `wide` up to 38.
KIND_OF_TYPE = {
    "boolean": "bool",
    "int32": "int",
    "int64": "big",
    "decimal(12,2)": "dec",
    "decimal(12,3)": "dec",
    "decimal(38,0)": "wide",
    "decimal(38,10)": "wide",
    "float32": "float",
    "float64": "float",
    "text": "text",
    "date": "date",
    "timestamp": "ts",
    "timestamptz": "tz",
}
SQL_TYPES = {
    "bool": "BOOLEAN",
    "int": "INTEGER",
    "big": "BIGINT",
    "dec": "DECIMAL(12,3)",
    "wide": "DECIMAL(38,10)",
    "float": "DOUBLE",
    "text": "VARCHAR",
    "date": "DATE",
    "ts": "TIMESTAMP",
    "tz": "TIMESTAMPTZ",
}
FAMILIES = [["int", "big", "dec", "wide", "float"], ["date", "ts", "tz"], ["text"], ["bool"]]
FAMILY = {kind: family for family in FAMILIES for kind in family}

# `{kind}` stands for an expression of that kind, and `{a|b}` for one of the alternatives.
# A leading `!` marks what can fail on the data, by overflow or a bad cast.
EXPRESSIONS = {
    "bool": [
        "({bool} {AND|OR} {bool})",
        "({bool} {AND|OR} {bool})",
        "(NOT {bool})",
        "({bool} IS {TRUE|NOT TRUE|FALSE|NOT FALSE})",
        "({text} {LIKE|NOT LIKE} {text})",
        "{starts_with|ends_with|contains}({text}, {text})",
    ],
    "int": [
        "{length|char_length}({text})",
        "position({text} IN {text})",
        "({int} % {int})",
        "EXTRACT({YEAR|QUARTER|MONTH|DAY|DOW|DOY|WEEK} FROM {date})",
        "EXTRACT({YEAR|MONTH|DAY|HOUR|MINUTE|SECOND} FROM {ts})",
        "EXTRACT({YEAR|MONTH|DAY|HOUR} FROM {tz})",
        "({date} - {date})",
        "TRY_CAST({text} AS INTEGER)",
        "TRY_CAST({big} AS INTEGER)",
        "CAST({bool} AS INTEGER)",
        "!CAST({text} AS INTEGER)",
        "!CAST({float} AS INTEGER)",
    ],
    "big": [
        "{int}",
        "({int} {+|-|*} {int})",
        "({int} {+|-|*} {int})",
        "{abs|-}({int})",
        "({big} % {2|10|-7|0})",
        "CAST({dec} AS BIGINT)",
        "!({big} {+|-|*|%} {big})",
        "!{abs|-}({big})",
    ],
    "dec": [
        "{abs|-|round|floor|ceil}({dec})",
        "round({dec}, {1|2})",
        "({dec} {+|-|%} {dec})",
        "({dec} {+|-} {int})",
        "CAST({int} AS DECIMAL(12,2))",
        "!CAST({dec} AS DECIMAL(5,1))",
        "!CAST({float} AS DECIMAL(12,3))",
    ],
    "wide": [
        "({dec} * {dec})",
        "({dec} * {int})",
        "({big} {+|-} {dec})",
        "{abs|-}({wide})",
        "!({wide} {+|-|*} {wide})",
    ],
    "float": [
        "({int} / {int})",
        "({big} / {dec})",
        "({dec} / {int})",
        "({float} {+|-|*|/|%} {float})",
        "({float} {+|*|/} {int})",
        "{abs|-|round|floor|ceil}({float})",
        "round({float}, 2)",
        "CAST({big} AS DOUBLE)",
        "CAST({dec} AS DOUBLE)",
    ],
    "text": [
        "{upper|lower|trim|ltrim|rtrim|reverse}({text})",
        "({text} || {text})",
        "concat({text}, {text})",
        "substring({text}, {-1|0|1|2|4}, {0|1|3})",
        "{left|right}({text}, {-1|0|2})",
        "replace({text}, {text}, {text})",
        "CAST({big} AS VARCHAR)",
        "CAST({dec} AS VARCHAR)",
        "CAST(abs({float}) AS VARCHAR)",
        "CAST({bool} AS VARCHAR)",
        "CAST({ts} AS VARCHAR)",
    ],
    "date": ["CAST({ts} AS DATE)", "CAST({tz} AS DATE)", "({date} {+|-} {1|30})"],
    "ts": [
        "({ts} {+|-} INTERVAL '{1|13}' {SECOND|HOUR|DAY|MONTH|YEAR})",
        "({date} {+|-} INTERVAL '1' {DAY|MONTH})",
        "date_trunc('{year|month|week|day|hour}', {ts})",
        "CAST({date} AS TIMESTAMP)",
        "({tz} AT TIME ZONE '{UTC|America/New_York}')",
    ],
    "tz": [
        "({tz} {+|-} INTERVAL '1' {HOUR|DAY|MONTH})",
        "date_trunc('{month|day}', {tz})",
        "CAST({ts} AS TIMESTAMPTZ)",
    ],
}
# These bring two values of any one kind, T, to a common type.
CHOICES = [
    "CASE WHEN {bool} THEN {T} ELSE {T} END",
    "CASE WHEN {bool} THEN {T} END",
    "CASE {text} WHEN {text} THEN {T} WHEN {text} THEN NULL ELSE {T} END",
    "{coalesce|coalesce|nullif|greatest|least}({T}, {T})",
]
AGGREGATES = [
    ("int", "count(*)"),
    ("int", "count({|DISTINCT }{T})"),
    ("T", "{min|max}({T})"),
    ("T", "{min|max}({T})"),
    ("wide", "sum({|DISTINCT }{big})"),
    ("wide", "sum({dec})"),
    ("wide", "!sum({wide})"),
    ("float", "avg({int})"),
    ("float", "avg({dec})"),
    ("bool", "{bool_and|bool_or}({bool})"),
]
COMPARISONS = [
    "=",
    "=",
    "=",
    "<>",
    "<",
    "<=",
    ">",
    ">=",
    "IS DISTINCT FROM",
    "IS NOT DISTINCT FROM",
]
JOINS = ["JOIN"] * 3 + ["LEFT JOIN"] * 2 + ["RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"]
SET_OPERATIONS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]


@dataclass(frozen=True)
class Value:
    """An expression, with the values that are worth comparing it with."""

    sql: str
    kind: str
    samples: tuple = ()


@dataclass(frozen=True)
class Query:
    sql: str
    params: dict
    ordered: bool
    can_fail: bool


def table_columns(table):
    for at, (name, type_name) in enumerate(TABLES[table]["columns"]):
        samples = tuple(row[at] for row in TABLES[table]["rows"] if row[at] is not None)
        # Ids and counts are 64-bit columns whose values are small.
        small = type_name == "int64" and max(samples) < 100
        yield Value(name, "int" if small else KIND_OF_TYPE[type_name], samples)


COLUMNS = {table: list(table_columns(table)) for table in TABLES}
SAMPLES = {
    kind: [s for table in COLUMNS.values() for c in table if c.kind == kind for s in c.samples]
    for kind in SQL_TYPES
}


def literal(value, kind):
    if value is None:
        return f"CAST(NULL AS {SQL_TYPES[kind]})"
    if kind == "text":
        return "'" + value.replace("'", "''") + "'"
    if kind == "float":
        return f"CAST('{value}' AS DOUBLE)"
    if kind in FAMILY["date"]:
        return f"{SQL_TYPES[kind]} '{value.replace('T', ' ').replace('Z', '+00:00')}'"
    return f"({value})" if str(value).startswith("-") else str(value).upper()


def generate(seed, tables, intricacy):
    """`intricacy`, from 0 to 1, is how readily parts nest. Plain queries are pushed more."""
    return Generator(seed, tables, intricacy).query()


class Generator:
    def __init__(self, seed, tables, intricacy):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.relations = {table: COLUMNS[table] for table in tables}
        self.intricacy = intricacy
        self.params = {}
        self.aliases = 0
        self.may_fail = self.chance(0.15)
        self.can_fail = False

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(1, most))]

    def risks_failure(self):
        """Whether this query may have a part that can fail, noting that it then does."""
        self.can_fail = self.may_fail
        return self.may_fail

    # Expressions

    def fill(self, template, scope, depth, kind=None):
        def part(match):
            name = kind if match[1] == "T" else match[1]
            if name in SQL_TYPES:
                return self.value(name, scope, depth).sql
            return self.pick(name.split("|"))

        return re.sub(r"\{(.*?)\}", part, template.removeprefix("!"))

    def value(self, kind, scope, depth):
        if depth > 0 and self.chance(self.intricacy):
            template = self.pick(EXPRESSIONS[kind] + CHOICES[: self.pick([0, 4])])
            risky = template.startswith("!") or (kind == "wide" and template in CHOICES)
            if not risky or self.risks_failure():
                return Value(self.fill(template, scope, depth - 1, kind), kind)
        if kind == "bool" and depth >= 0 and self.chance(0.85):
            return Value(self.predicate(scope, depth - 1), kind)
        columns = [column for column in scope if column.kind == kind]
        if columns and self.chance(0.9):
            return self.pick(columns)
        return Value(literal(self.sample(Value("", kind)), kind), kind)

    def any_value(self, scope, depth):
        column = self.pick(scope)
        if not self.chance(self.intricacy):
            return column
        kinds = [column.kind] * 3 + [self.pick(FAMILY[column.kind]), self.pick(["bool", "text"])]
        return self.value(self.pick(kinds), scope, depth)

    def sample(self, value):
        if self.chance(0.04):
            return None
        return self.pick(
            value.samples if value.samples and self.chance(0.8) else SAMPLES[value.kind]
        )

    def parameter(self, value):
        name = f"p{len(self.params)}"
        self.params[name] = str(value) if isinstance(value, int) and abs(value) > 2**53 else value
        return f":{name}"

    def operand(self, left, scope, depth):
        """Something to compare `left` with."""
        if self.chance(0.25):
            return self.value(self.pick([left.kind, *FAMILY[left.kind]]), scope, depth).sql
        if left.samples and self.chance(0.2):
            return self.parameter(self.pick([*left.samples, None]))
        if left.kind == "float" and self.chance(0.4):
            return self.pick(["0.1", "0.3", "0.5", "0", "16777217"])
        return literal(self.sample(left), left.kind)

    def like(self, text):
        word = self.sample(text) or "a"
        at = self.random.randrange(len(word))
        head, tail = word[:at], word[at + 1 :]
        pattern = self.pick(
            [word, f"{head}%", f"{word}%", f"%{tail}", f"{head}_{tail}", f"%{head}%"]
        )
        pattern = self.parameter(pattern) if self.chance(0.2) else literal(pattern, "text")
        escape = self.pick(["", "", "", " ESCAPE '!'"])
        return f"({text.sql} {self.pick(['LIKE'] * 3 + ['NOT LIKE', 'ILIKE'])} {pattern}{escape})"

    def predicate(self, scope, depth):
        left = self.any_value(scope, depth)
        negation = self.pick(["", "", "NOT "])
        if left.kind == "text" and self.chance(0.3):
            return self.like(left)
        if self.chance(0.1):
            return f"({left.sql} IS {negation}NULL)"
        if self.chance(0.15):
            items = self.some(lambda: literal(self.sample(left), left.kind), 4)
            return f"({left.sql} {negation}IN ({', '.join(items)}))"
        right = self.operand(left, scope, depth)
        if self.chance(0.1):
            return f"({left.sql} {negation}BETWEEN {right} AND {self.operand(left, scope, 0)})"
        return f"({left.sql} {self.pick(COMPARISONS)} {right})"

    def condition(self, scope):
        if self.chance(0.3):
            return self.fill("{||NOT }({bool} {AND|OR|OR} {bool})", scope, 1)
        return self.predicate(scope, 2)

    def link(self, left, right):
        """A condition on two sets of columns: most often an equality that finds matches."""
        pairs = [(a, b) for a in left for b in right if b.kind in FAMILY[a.kind]]
        if not pairs:
            return self.condition(left + right)
        matching = [(a, b) for a, b in pairs if set(a.samples) & set(b.samples)]
        a, b = self.pick(matching if matching and self.chance(0.8) else pairs)
        link = f"{a.sql} {self.pick(['='] * 15 + COMPARISONS)} {b.sql}"
        return f"{link} AND {self.condition(left + right)}" if self.chance(0.2) else link

    def aggregate(self, scope, window=""):
        subject = self.pick(scope).kind
        kind, template = self.pick(AGGREGATES)
        if template.startswith("!") and not self.risks_failure():
            kind, template = AGGREGATES[0]
        sql = self.fill(template, scope, 1, subject)
        if self.chance(0.1):
            sql += f" FILTER (WHERE {self.condition(scope)})"
        return Value(sql + window, subject if kind == "T" else kind)

    def order(self, keys):
        shuffled = self.random.sample(keys, len(keys))
        ways = ["", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS FIRST"]
        return "ORDER BY " + ", ".join(key + self.pick(ways) for key in shuffled)

    def window(self, scope):
        partition = f"PARTITION BY {self.pick(scope).sql} " if self.chance(0.6) else ""
        with_peers = partition + self.order([self.pick(scope).sql])
        total = partition + self.order([column.sql for column in scope])
        column = self.pick(scope)
        if self.chance(0.25):
            return Value(f"{self.pick(['rank', 'dense_rank'])}() OVER ({with_peers})", "int")
        if self.chance(0.25):
            return Value(f"{self.pick(['row_number()', 'ntile(3)'])} OVER ({total})", "int")
        if self.chance(0.4):
            function = self.pick(["lag", "lead", "first_value", "last_value"])
            return Value(f"{function}({column.sql}) OVER ({total})", column.kind)
        frame = self.pick(["2 PRECEDING AND CURRENT ROW", "1 FOLLOWING AND 2 FOLLOWING"])
        over = self.pick([partition, with_peers, f"{total} ROWS BETWEEN {frame}"])
        return self.aggregate(scope, f" OVER ({over})")

    # Subqueries

    def subquery_body(self, outer):
        table, scope = self.relation(0)
        conditions = [self.condition(scope)] if self.chance(0.5) else []
        conditions += [self.link(outer, scope)] if self.chance(0.6) else []
        return f"FROM {table}" + (f" WHERE {' AND '.join(conditions)}" if conditions else ""), scope

    def scalar_subquery(self, outer):
        body, scope = self.subquery_body(outer)
        value = self.aggregate(scope)
        return Value(f"(SELECT {value.sql} {body})", value.kind)

    def subquery_test(self, outer):
        if self.chance(0.2):
            return self.link(outer, [self.scalar_subquery(outer)])
        body, scope = self.subquery_body(outer)
        pairs = [(a, b) for a in outer for b in scope if a.kind == b.kind]
        if not pairs or self.chance(0.4):
            return f"{self.pick(['', 'NOT '])}EXISTS (SELECT 1 {body})"
        a, b = self.pick(pairs)
        test = self.pick(["IN", "IN", "NOT IN", "NOT IN", "> ANY", "<= ALL"])
        return f"{a.sql} {test} (SELECT {b.sql} {body})"

    # Relations

    def relation(self, depth):
        self.aliases += 1
        alias = f"t{self.aliases}"
        if depth > 0 and self.chance(self.intricacy / 2):
            sql, columns = self.compound(depth - 1)
            source = f"({sql}{self.limit(columns) if self.chance(0.3) else ''})"
        else:
            names = list(self.relations)
            source = "shared" if "shared" in names and self.chance(0.6) else self.pick(names)
            columns = self.relations[source]
        return f"{source} AS {alias}", [
            Value(f"{alias}.{c.sql}", c.kind, c.samples) for c in columns
        ]

    def joined(self, depth):
        sql, scope = self.relation(depth)
        for _ in range(self.pick([0, 0, 0, 0, 1, 1, 1, 2] if depth > 0 else [0, 0, 0, 1])):
            right, columns = self.relation(depth)
            if depth > 1 and " JOIN " not in sql + right and self.chance(0.05):
                return f"{sql} CROSS JOIN {right}", scope + columns
            join = self.pick(JOINS)
            sql += f" {join} {right} ON {self.link(scope, columns)}"
            scope = scope if join in ("SEMI JOIN", "ANTI JOIN") else scope + columns
        return sql, scope

    def filtered(self, depth):
        sql, scope = self.joined(depth)
        conditions = [self.condition(scope) for _ in range(self.pick([0, 0, 0, 1, 1, 1, 1, 2]))]
        if self.chance(0.12):
            conditions.append(self.subquery_test(scope))
        joiner = self.pick([" AND ", " OR "])
        return f"FROM {sql}" + (f" WHERE {joiner.join(conditions)}" if conditions else ""), scope

    def grouped(self, scope, outermost):
        columns = self.random.sample(scope, min(len(scope), self.pick([0, 1, 1, 2])))
        outputs = columns + self.some(lambda: self.aggregate(scope), 3)
        keys = ", ".join(column.sql for column in columns)
        if keys and self.chance(0.1):
            keys = f"{self.pick(['ROLLUP', 'CUBE'])} ({keys})"
        elif not keys and self.chance(0.4):
            outputs.insert(0, self.value(self.pick(scope).kind, scope, 1))
            keys = "1"
        clauses = f" GROUP BY {keys}" if keys else ""
        if self.chance(0.2):
            clauses += f" HAVING {self.predicate([*columns, self.aggregate(scope)], 0)}"
        if outermost and self.chance(0.2):
            outputs.append(Value(self.fill("{sum|avg}(abs({float}))", scope, 0), "inexact"))
        return outputs, clauses

    def select(self, depth, outermost=False):
        body, scope = self.filtered(depth)
        if self.chance(0.3):
            outputs, clauses = self.grouped(scope, outermost)
            return self.render("SELECT", outputs, body + clauses)
        outputs = self.some(lambda: self.any_value(scope, 2), 4)
        if self.chance(self.intricacy / 4):
            outputs.append(self.window(scope))
        if self.chance(self.intricacy / 8):
            outputs.append(self.scalar_subquery(scope))
        if self.chance(self.intricacy / 8):
            outputs.append(Value(f"({self.subquery_test(scope)})", "bool"))
        return self.render("SELECT DISTINCT" if self.chance(0.2) else "SELECT", outputs, body)

    def render(self, keyword, outputs, rest):
        items = ", ".join(f"{value.sql} AS c{at}" for at, value in enumerate(outputs))
        columns = [Value(f"c{at}", value.kind, value.samples) for at, value in enumerate(outputs)]
        return f"{keyword} {items} {rest}", columns

    def compound(self, depth, outermost=False):
        if not self.chance(self.intricacy / 4):
            return self.select(depth, outermost)
        left, columns = self.select(depth)
        if any(column.kind == "wide" for column in columns) and not self.risks_failure():
            return left, columns
        body, scope = self.filtered(0)
        right, _ = self.render("SELECT", [self.value(c.kind, scope, 1) for c in columns], body)
        return f"{left} {self.pick(SET_OPERATIONS)} {right}", columns

    def limit(self, columns):
        count = self.pick([0] + [1, 2, 3, 5, 10, 50] * 4)
        order = self.order([column.sql for column in columns])
        offset = f" OFFSET {self.pick([1, 3, 8])}" if self.chance(0.25) else ""
        return f" {order} LIMIT {self.parameter(count) if self.chance(0.15) else count}{offset}"

    def query(self):
        prefix = ""
        if self.chance(self.intricacy / 4):
            shared, self.relations["shared"] = self.compound(0)
            prefix = f"WITH shared AS ({shared}) "
        sql, columns = self.compound(2, outermost=True)
        ordered = all(column.kind != "inexact" for column in columns) and self.chance(0.4)
        if ordered:
            keys = [column.sql for column in columns]
            sql += self.limit(columns) if self.chance(0.7) else f" {self.order(keys)}"
        # Some parts were made and then not chosen.
        params = {name: self.params[name] for name in re.findall(r":(p\d+)", prefix + sql)}
        return Query(prefix + sql, params, ordered, self.can_fail)
