"""Programs that differ only in how they are written agree; any other change disagrees."""
# ruff: noqa: E501

import pytest

from semuq import Scorer
from semuq._methods.match.v2.structured.recognition import recognise

SCORER = Scorer("match@2", options={"reader": "fast"})


def fence(language, code):
    return f"Here you go:\n\n```{language}\n{code}\n```\n\nLet me know if you need more."


def score(answer, sample, question=None):
    return SCORER.score([sample] * 3, answer=answer, question=question).uncertainty


# An answer, what agrees with it, and what does not.
SQL = [
    (
        "SELECT name FROM users WHERE age >= 18 AND age <= 65 AND plan IN ('a', 'b');",
        [
            "select u.name from users u where u.plan in ('b','a') and u.age between 18 and 65",
            "SELECT \"name\" FROM \"users\" WHERE (18 <= age) AND (65 >= age) AND plan IN ('a', 'b')",
            "-- adults\nSELECT `name` FROM users WHERE age>=18 AND age<=65 AND plan IN ('a','b'); -- ok",
        ],
        [
            "SELECT name FROM users WHERE age > 18 AND age <= 65 AND plan IN ('a', 'b');",
            "SELECT name FROM users WHERE age >= 18 AND age <= 65 OR plan IN ('a', 'b');",
            "SELECT name FROM users WHERE age >= 18 AND age <= 65 AND plan NOT IN ('a', 'b');",
            "SELECT name FROM users WHERE age >= 18 AND age <= 65 AND plan IN ('A', 'b');",
            "SELECT DISTINCT name FROM users WHERE age BETWEEN 18 AND 65 AND plan IN ('a', 'b');",
            "SELECT name FROM users WHERE age >= 18 AND",
            "SELECT name FROM users;",
        ],
    ),
    (
        "SELECT c.city, COUNT(*) AS n FROM customers c JOIN orders o ON o.cid = c.id "
        "GROUP BY c.city HAVING COUNT(*) > 5 ORDER BY n DESC LIMIT 3",
        [
            "SELECT x.city, COUNT(1) total FROM orders AS y INNER JOIN customers AS x ON x.id = y.cid "
            "GROUP BY 1 HAVING total > 5 ORDER BY 2 DESC LIMIT 3;",
            "SELECT city, count(*) FROM customers, orders WHERE orders.cid = customers.id "
            "GROUP BY city HAVING count(*) > 5 ORDER BY count(*) DESC LIMIT 3".replace(
                "city", "customers.city"
            ),
        ],
        [
            "SELECT c.city, COUNT(*) AS n FROM customers c LEFT JOIN orders o ON o.cid = c.id "
            "GROUP BY c.city HAVING COUNT(*) > 5 ORDER BY n DESC LIMIT 3",
            "SELECT o.city, COUNT(*) AS n FROM customers c JOIN orders o ON o.cid = c.id "
            "GROUP BY o.city HAVING COUNT(*) > 5 ORDER BY n DESC LIMIT 3",
            "SELECT c.city, COUNT(*) AS n FROM customers c JOIN orders o ON o.cid = c.id "
            "GROUP BY c.city HAVING COUNT(*) > 5 ORDER BY n LIMIT 3",
        ],
    ),
    (
        "WITH big AS (SELECT id, total FROM orders WHERE total > 9) "
        "SELECT b.id FROM big b LEFT JOIN refunds r ON r.oid = b.id WHERE r.id IS NULL ORDER BY 1",
        [
            "with t as (select o.id, o.total from orders o where 9 < o.total) select t.id from t "
            "left outer join refunds on t.id = refunds.oid where refunds.id is null order by t.id asc"
        ],
        [
            "WITH big AS (SELECT id, total FROM orders WHERE total > 9) SELECT b.id FROM big b "
            "LEFT JOIN refunds r ON r.oid = b.id WHERE r.id IS NOT NULL ORDER BY 1"
        ],
    ),
    (
        "SELECT e.name FROM staff e JOIN staff m ON e.boss = m.id WHERE e.pay > m.pay",
        ["SELECT a.name FROM staff a JOIN staff b ON b.id = a.boss WHERE b.pay < a.pay"],
        ["SELECT m.name FROM staff e JOIN staff m ON e.boss = m.id WHERE e.pay > m.pay"],
    ),
    (
        "SELECT name FROM staff s WHERE pay > (SELECT AVG(pay) FROM staff WHERE team = s.team)",
        [
            "SELECT a.name FROM staff a WHERE a.pay > (SELECT AVG(b.pay) FROM staff b WHERE b.team = a.team)"
        ],
        ["SELECT name FROM staff s WHERE pay > (SELECT AVG(pay) FROM staff WHERE team = team)"],
    ),
    (
        "SELECT s.n FROM (SELECT SUM(a) AS n, SUM(b) AS m FROM t) s",
        ["SELECT x FROM (SELECT SUM(a) AS x, SUM(b) AS y FROM t) AS sums"],
        ["SELECT s.n FROM (SELECT SUM(a) AS m, SUM(b) AS n FROM t) s"],
    ),
    (
        "DELETE FROM sessions WHERE expires < NOW() - INTERVAL '7 days';",
        ["Run `delete from sessions where expires < now() - interval '7 days'` to clear them."],
        [
            "DELETE FROM sessions WHERE expires < NOW() - INTERVAL '7 hours';",
            "DELETE FROM sessions;",
        ],
    ),
    (
        "UPDATE t SET a = 1, b = b - 2 WHERE id = 7",
        ["update t set b = b - 2, a = 1 where id = 7;\n\nThis changes one row."],
        ["UPDATE t SET a = 1, b = 2 - b WHERE id = 7", "UPDATE t SET a = 1, b = b - 2"],
    ),
    ("UPDATE t SET a = b", ["update t set a=b;"], ["UPDATE t SET b = a"]),
    (
        "INSERT INTO t (a, b) VALUES (1, 2)",
        ["insert into t(a,b) values(1,2);", "INSERT INTO t (b, a) VALUES (2, 1)"],
        ["INSERT INTO t (a, b) VALUES (2, 1)"],
    ),
    ("SELECT TOP 5 [name] FROM t", ["select top 5 name from t"], ["SELECT TOP 50 name FROM t"]),
    ("SELECT a FROM t UNION SELECT a FROM u", [], ["SELECT a FROM t UNION ALL SELECT a FROM u"]),
]
PYTHON = [
    (
        "def mean(values):\n    total = sum(v for v in values)\n    return total / len(values)",
        [
            "from typing import List\n\ndef mean(xs: List[float]) -> float:\n    '''Mean.'''\n"
            "    s: float = sum(x for x in xs)  # add\n    return (s / len(xs))\n\n"
            "xs = [1, 2]\nprint(mean(xs))",
        ],
        [
            "def mean(values):\n    total = sum(v for v in values)\n    return total // len(values)",
            "def mean(values):\n    total = max(v for v in values)\n    return total / len(values)",
            "def mean(values):\n    total = sum(v for v in values)\n    return total / len(",
            "def avg(values):\n    total = sum(v for v in values)\n    return total / len(values)",
        ],
    ),
    (
        "def mean(a, b):\n    return a - b",
        ["def mean(b, a):\n  return b - a"],
        ["def mean(a, b):\n    return b - a"],
    ),
    (
        "import numpy as np\nimport re\n\ndef mean(x):\n    return np.mean(re.findall('\\d', x))",
        ['import re\nimport numpy\n\ndef mean(y):\n    return numpy.mean(re.findall(r"\\d", y))'],
        [
            "import numpy as np\nimport re\n\ndef mean(x):\n    return np.median(re.findall('\\d', x))"
        ],
    ),
    (
        "def mean(x):\n    for v in x:\n        if v:\n            return v\n    return 0",
        [],
        ["def mean(x):\n    for v in x:\n        if v:\n            return v\n        return 0"],
    ),
]
OTHERS = [
    (
        "java",
        "int total(int[] xs) {\n  int sum = 0;\n  for (int i = 0; i < xs.length; i++) sum += xs[i];\n  return sum;\n}",
        "/** Adds. */\nint total(int[] a) {\n\tint s=0;\n\tfor (int k=0; k<a.length; k++) s += a[k];\n\treturn s;\n}",
        "int total(int[] xs) {\n  int sum = 0;\n  for (int i = 0; i <= xs.length; i++) sum += xs[i];\n  return sum;\n}",
    ),
    (
        "ts",
        "const f = (a: number, b: number): string => { return 'x' + (a - b); };",
        'const f = (m: number, n: number): string => {\n  return "x" + (m - n) // gap\n}',
        "const f = (a: number, b: number): string => { return 'x' + (b - a); };",
    ),
    (
        "go",
        "func Max(a, b int) int {\n\tm := a\n\tif b > m {\n\t\tm = b\n\t}\n\treturn m\n}",
        "// Max picks.\nfunc Max(x, y int) int {\n  best := x\n  if y > best { best = y }\n  return best\n}",
        "func Max(a, b int) int {\n\tm := a\n\tif b < m {\n\t\tm = b\n\t}\n\treturn m\n}",
    ),
    ("bash", "rm -rf /tmp/build", "$ rm  -rf /tmp/build  # clean", "rm -rf / tmp/build"),
    (
        "bash",
        "tar -xzf a.tgz | head -n 5",
        "tar -xzf a.tgz |\n  head -n 5",
        "tar -czf a.tgz | head -n 5",
    ),
    ("bash", 'echo "$HOME"', 'echo   "$HOME"', "echo '$HOME'"),
    ("yaml", "a:\n  b: 1\n  c: 2", "a:\n    b: 1 # one\n    c: 2", "a:\n  b: 1\nc: 2"),
    ("regex", r"^\d{3}-\d{4}$", r"^\d{3}-\d{4}$ ", r"^\d{3}-\d{3}$"),
]


@pytest.mark.parametrize(
    ("language", "question", "answer", "same", "other"),
    [("sql", None, *case) for case in SQL]
    + [("python", "Write a function mean.", *case) for case in PYTHON],
)
def test_parsed_languages(language, question, answer, same, other):
    for written in (answer, fence(language, answer), fence("", answer)):
        assert [text for text in same if score(written, text, question) != 0] == []
        assert [text for text in other if score(written, text, question) != 1] == []


@pytest.mark.parametrize(("language", "answer", "same", "other"), OTHERS)
def test_other_languages(language, answer, same, other):
    assert score(fence(language, answer), fence(language, same)) == 0
    assert score(fence(language, answer), same) == 0
    assert score(fence(language, answer), fence(language, other)) == 1


@pytest.mark.parametrize(
    ("answer", "same", "other"),
    [
        ("[1, 2]", "The call returns `[1,2]`.", "[2, 1]"),
        ("'ab '", '"ab "', "'ab'"),
        ("{'a': 1, 'b': True}", '```python\n{"b": True, "a": 1}\n```', "{'a': 1, 'b': 1}"),
        ("(1, 2)", "f(3) == (1, 2)", "[1, 2]"),
        ("10", "First x is 5, then it doubles. So the output is 10.", "'10'"),
    ],
)
def test_literals(answer, same, other):
    question = "def f(x):\n    ...\n\nWhat does f(3) return?"
    assert (score(answer, same, question), score(answer, other, question)) == (0, 1)


def test_examples_and_alternatives_after_the_code_do_not_count():
    code = "def double(x):\n    return 2 * x"
    chatty = f"```bash\npip install x\n```\nThen:\n```python\n{code}\n```\nExample:\n```python\ndouble(4)\n```"
    assert score(chatty, code, "Write a function double.") == 0


def test_what_stands_before_a_bare_function_counts():
    code = "LIMIT = {}\n\ndef fits(x):\n    return x < LIMIT"
    assert score(code.format(5), code.format(6)) == 1


def test_tables_in_the_question_place_a_bare_column():
    query = "SELECT c.name FROM customers c JOIN orders o ON o.cid = c.id WHERE {} > 5"
    question = "Tables: customers(id, name), orders(id, cid, total DECIMAL(5, 2))"
    assert score(query.format("o.total"), query.format("total"), question) == 0
    assert score(query.format("o.id"), query.format("id"), question) == 1


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("How do I export?", "Select File from the menu, then choose Export."),
        ("How do I reset it?", "Go to Settings, click `Reset password` and follow the link."),
        ("Who sang it?", "jay-z -featuring rihanna"),
        ("Write a poem", "```\nRoses are red\nViolets are blue\n```"),
        ("Does it page?", 'Yes. Pass a cursor, such as: {"cursor": "abc"} and read the next page.'),
        ("Why use let?", "It is scoped to its block, unlike var.\n```js\nlet a = 1\n```"),
        (None, "Paris [1] is the capital [2]."),
    ],
)
def test_prose_stays_prose(question, text):
    assert recognise(text, question) is None


def test_a_second_step_counts():
    steps = (
        "First:\n```bash\ngit fetch origin\n```\nThen:\n```bash\ngit reset --{} origin/main\n```"
    )
    assert score(steps.format("hard"), steps.format("soft")) == 1


def test_code_is_never_run(tmp_path):
    code = f"import pathlib\npathlib.Path({str(tmp_path / 'ran')!r}).touch()"
    assert score(code, code) == 0
    assert not (tmp_path / "ran").exists()


def test_code_that_is_cut_off_is_not_certain_even_if_every_sample_repeats_it():
    cut = "```python\ndef f(x):\n    y = x + 1"
    result = SCORER.score([cut] * 3, answer=cut)
    assert (result.uncertainty, result.flags) == (1, ("malformed",))


def test_marks_fall_on_the_change():
    answer = fence("python", "def net(price, tax):\n    rest = price - tax\n    return rest")
    sample = "def net(price, tax):\n    left = price + tax\n    return left"
    explanation = SCORER.score([sample] * 3, answer=answer, explain=True).explanation
    assert [span.text for span in explanation.unsupported] == ["-"]
    assert explanation.focus[0].text.startswith("def net")


@pytest.mark.parametrize(
    "code",
    ["x = 1\n" * 10_000, "x = " + "-" * 20_000 + "1", "SELECT " + "(" * 3000 + "1" + ")" * 3000],
    ids=["long", "deep", "deep sql"],
)
def test_limits(code):
    answer = fence("sql" if code.startswith("S") else "python", code)
    assert SCORER.score([answer] * 2, answer=answer).reason == "too_large"
