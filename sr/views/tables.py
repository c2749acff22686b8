"""An evaluation's rows as a table: for a terminal, CSV, JSON, Markdown or LaTeX. Users' names stay text in each."""

import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import StringIO

from sr.analysis.evaluation import Row
from sr.analysis.scores import METRICS

_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "*": "{*}", "σ": r"$\sigma$", "×": r"$\times$", "°": r"$^\circ$"},
    **{"Δ": r"$\Delta$", "–": "--", "′": "$'$"},
}


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    best: set[tuple[int, int]]  # the row and column of each score that no rival beats
    names: int  # how many columns are words; the rest are figures


def laid_out(rows: Sequence[Row]) -> Table:
    """For people: rounded, and without the columns that would be empty."""
    against = " or ".join(dict.fromkeys(row["against"] for row in rows if row.get("against")))
    formats: dict[str, tuple[str, Callable[[Row], str]]] = {
        **{key: (key.title(), lambda row, key=key: row[key]) for key in ("set", "picture", "degradation", "method")},
        "pictures": ("Pictures", lambda row: str(row["pictures"])),
        **{key: (metric.title, lambda row, key=key: METRICS[key].text(row[key])) for key, metric in METRICS.items()},
        "paper_psnr": ("Paper's PSNR", lambda row: f"{row['paper_psnr']:.2f}"),
        "difference": (f"ΔPSNR from {against} (95%)", _difference),
        "parameters": ("Parameters", lambda row: f"{row['parameters'] / 1e6:.2f} M"),
        "seconds_per_megapixel": ("s/MP", lambda row: f"{row['seconds_per_megapixel']:.2f}"),
    }
    keys, rivals = [key for key in formats if any(row.get(key) is not None for row in rows)], defaultdict(list)
    for row in rows:
        rivals[row["set"], row.get("picture"), row["degradation"]].append(row)
    cells, best = list[list[str]](), set()
    for group in rivals.values():
        for row in group:
            for key in METRICS.keys() & keys if len(group) > 1 else ():
                top = (max if METRICS[key].higher_is_better else min)(rival[key] for rival in group)
                best |= (
                    {(len(cells), keys.index(key))}
                    if round(row[key], METRICS[key].digits) == round(top, METRICS[key].digits)
                    else set()
                )
            cells.append(["" if row[key] is None else formats[key][1](row) for key in keys])
    return Table([formats[key][0] for key in keys], cells, best, keys.index("method") + 1)


def _difference(row: Row) -> str:
    bounds = (
        "" if row["difference_low"] is None else f" ({row['difference_low']:+.2f} to {row['difference_high']:+.2f})"
    )
    return f"{row['difference']:+.2f}{bounds}"


def as_json(rows: Sequence[Row]) -> str:
    """JSON has no infinity and no NaN."""
    valid = [{k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in row.items()} for row in rows]
    return json.dumps(valid, indent=1) + "\n"


def as_csv(rows: Sequence[Row]) -> str:
    """A name that a spreadsheet would take for a formula gets an apostrophe."""
    (writer := csv.writer(text := StringIO())).writerow(rows[0])
    for row in rows:
        writer.writerow(re.sub(r"^(?=\s*[=+\-@])", "'", v) if isinstance(v, str) else v for v in row.values())
    return text.getvalue()


def as_markdown(rows: Sequence[Row]) -> str:
    table = laid_out(rows)
    head, *body = _lines(table, lambda text: re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text), "**{}**")
    rule = ["---" if column < table.names else "---:" for column in range(len(head))]
    return "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *body))


def as_latex(rows: Sequence[Row]) -> str:
    """A `tabular` that needs no package. Letters beyond Latin-1, which pdfLaTeX cannot set, become question marks."""
    table = laid_out(rows)
    cells = _lines(
        table,
        lambda text: "".join(_LATEX.get(c, c if c <= "\x7f" or "À" <= c <= "ÿ" else "?") for c in text),
        "\\textbf{{{}}}",
    )
    head, *body = (" & ".join(line) + r" \\" for line in cells)
    columns = "l" * table.names + "r" * (len(table.headings) - table.names)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline", "\\end{tabular}\n"]
    )


def _lines(table: Table, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [
            (bold if (row, column) in table.best else "{}").format(escaped(" ".join(text.split())))
            for column, text in enumerate(line)
        ]
        for row, line in enumerate([table.headings, *table.rows], -1)
    ]


WRITERS = {".csv": as_csv, ".json": as_json, ".md": as_markdown, ".tex": as_latex}
