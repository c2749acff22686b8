"""An evaluation's rows as tables: for a terminal, CSV, JSON, Markdown or LaTeX. Users' names stay text in each."""

import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any, NamedTuple

from sr.analysis.cost import RESULT_SIZE
from sr.analysis.rows import UNCHECKED, Row
from sr.analysis.scores import Metric
from sr.words import abbreviated, size_text

MEAN = "mean"
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "*": "{*}", "σ": r"$\sigma$", "×": r"$\times$", "°": r"$^\circ$"},
    **{"–": "--", "′": "$'$", "∞": r"$\infty$", "…": r"\dots{}"},
}


@dataclass(frozen=True)
class Scores:
    """All that a table is made from."""

    rows: Sequence[Row]
    metrics: Mapping[str, Metric]
    scoring: str  # such as "×4, scored on luma"


class Text(NamedTuple):
    text: str
    bold: bool = False


Cell = list[Text]  # its parts stand with slashes between them


@dataclass(frozen=True)
class PaperTable:
    headings: list[str]
    rows: list[list[Cell]]
    name_columns: int  # how many columns hold words; the rest hold figures
    block_starts: set[int]  # the rows above which a rule is drawn
    notes: list[str]


def with_means(scores: Scores) -> list[Row]:
    """Add a row of means for each method that was scored on several degradations of a set."""
    means = []
    for (name, method, picture), rows in _grouped(scores.rows, "set", "method", "picture").items():
        if len(rows) > 1:
            mean: Row = {"set": name, "method": method, "picture": picture, "degradation": MEAN}
            mean |= {key: sum(row[key] for row in rows) / len(rows) for key in scores.metrics}
            means.append(mean)
    return [*scores.rows, *means]


def _grouped(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.get(key) for key in keys)].append(row)
    return groups


def terminal_table(scores: Scores) -> tuple[list[str], list[list[str]]]:
    """Lay every figure out for people: rounded, and without the columns that would be empty."""
    rows = with_means(scores)
    against = " or ".join(dict.fromkeys(row["against"] for row in rows if row.get("against")))
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        **{key: (key.title(), str) for key in ("set", "picture", "degradation", "method", "pictures")},
        **{key: (metric.title, metric.text) for key, metric in scores.metrics.items()},
        "paper_psnr": ("Paper's PSNR", "{:.2f}".format),
        "difference": (f"ΔPSNR from {against} (95%)", "{:+.2f}".format),
        "parameters": ("Parameters", abbreviated),
        "macs": ("Multiply-adds", abbreviated),
        "milliseconds": ("Time, ms", "{:.1f}".format),
        "seconds_per_megapixel": ("s/MP", "{:.2f}".format),
        "notes": ("Notes", str),
    }
    keys = [key for key in columns if any(row.get(key) not in (None, "") for row in rows)]

    def cell(row: Row, key: str) -> str:
        text = "" if row.get(key) is None else columns[key][1](row[key])
        if key == "difference" and row.get("difference_low") is not None:
            text += f" ({row['difference_low']:+.2f} to {row['difference_high']:+.2f})"
        return text

    groups = _grouped(rows, "set", "picture", "degradation").values()
    return [columns[key][0] for key in keys], [[cell(row, key) for key in keys] for group in groups for row in group]


def paper_table(scores: Scores) -> PaperTable:
    """Lay the scores out as papers do: a row for each method, and a column of "PSNR / SSIM" for each set.

    Several degradations or pictures give a block of rows each.
    """
    rows = with_means(scores)
    # Where each method has one degradation, all stand in one block, and the notes say whose is another.
    has_blocks = len(rows) > len(scores.rows)
    block_keys = [key for key in ("picture", "degradation") if any(row.get(key) for row in rows)]
    if not has_blocks:
        block_keys.remove("degradation")
    sets = list(dict.fromkeys(row["set"] for row in rows))
    groups = [[key] for key in scores.metrics if key not in ("psnr", "ssim")]
    if "psnr" in scores.metrics:
        groups.insert(0, ["psnr", "ssim"])
    costs = {"parameters": "Parameters", "macs": "Multiply-adds", "milliseconds": "Time, ms"}
    costs = {key: title for key, title in costs.items() if any(row.get(key) for row in rows)}

    headings = [*(key.title() for key in block_keys), "Method", *costs.values()]
    for name in sets:
        headings += [f"{name} {' / '.join(scores.metrics[key].title for key in group)}" for group in groups]
    body: list[list[Cell]] = []
    block_starts = set()
    for block_names, block in _grouped(rows, *block_keys).items():
        block_starts.add(len(body))
        for number, ((method,), own) in enumerate(_grouped(block, "method").items()):
            line = [[Text(name if number == 0 else "")] for name in block_names]
            line += [[Text(method)], *([Text(_cost_text(key, own[0].get(key)))] for key in costs)]
            for name in sets:
                rivals = [row for row in block if row["set"] == name]
                line += [_score_cell(scores.metrics, group, method, rivals) for group in groups]
            body.append(line)
    return PaperTable(headings, body, len(block_keys) + 1, block_starts, _notes(scores, has_blocks))


def _cost_text(key: str, value: float | None) -> str:
    if not value:
        return "–"
    return f"{value:.1f}" if key == "milliseconds" else abbreviated(value)


def _score_cell(metrics: Mapping[str, Metric], keys: Sequence[str], method: str, rivals: Sequence[Row]) -> Cell:
    own = next((row for row in rivals if row["method"] == method), None)
    if own is None:
        return [Text("–")]
    cell = []
    for key in keys:
        text = metrics[key].text(own[key])
        cell.append(Text(text, bold=text == metrics[key].best(row[key] for row in rivals)))
    return cell


def _notes(scores: Scores, has_blocks: bool) -> list[str]:
    """Say once what holds for the whole table, and then how single rows differ."""
    usual = scores.rows[0]["degradation"]
    first = f"{scores.scoring}."
    if not has_blocks:
        first += f" Degradation: {usual}."
    if any(row.get("milliseconds") for row in scores.rows):
        first += f" Multiply-adds and time are for a result of {size_text(RESULT_SIZE)}."
    notes = [first]
    for row in scores.rows:
        if row["degradation"] != usual and not has_blocks:
            told = "were not checked" if row["degradation"] == UNCHECKED else f"had {row['degradation']}"
            notes.append(f"{row['method']}: its inputs {told}.")
        if row["notes"]:
            notes.append(f"{row['method']} on {row.get('picture') or row['set']}: {row['notes']}.")
    return list(dict.fromkeys(notes))


def as_json(scores: Scores) -> str:
    def valid(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value  # JSON has no infinity

    return json.dumps([{key: valid(value) for key, value in row.items()} for row in scores.rows], indent=1) + "\n"


def spreadsheet_safe(value: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet would take for a formula."""
    return re.sub(r"^(?=\s*[=+\-@])", "'", value) if isinstance(value, str) else value


def as_csv(scores: Scores) -> str:
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(map(spreadsheet_safe, scores.rows[0]))
    writer.writerows(map(spreadsheet_safe, row.values()) for row in scores.rows)
    return text.getvalue()


def as_markdown(scores: Scores) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))

    table = paper_table(scores)
    rule = ["---" if column < table.name_columns else "---:" for column in range(len(table.headings))]
    body = [[_cell_text(cell, escape, "**{}**") for cell in row] for row in table.rows]
    lines = [f"| {' | '.join(line)} |" for line in (map(escape, table.headings), rule, *body)]
    return "\n".join([*lines, "", *map(escape, table.notes)]) + "\n"


def as_latex(scores: Scores) -> str:
    """Write a `tabular` that needs no package. Letters beyond Latin-1, which pdfLaTeX cannot set, become "?"."""

    def escape(text: str) -> str:
        letters = " ".join(text.split())
        return "".join(_LATEX.get(each, each if each.isascii() or "À" <= each <= "ÿ" else "?") for each in letters)

    table = paper_table(scores)
    columns = "l" * table.name_columns + "c" * (len(table.headings) - table.name_columns)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", " & ".join(map(escape, table.headings)) + r" \\"]
    for number, row in enumerate(table.rows):
        if number in table.block_starts:
            lines.append(r"\hline")
        lines.append(" & ".join(_cell_text(cell, escape, r"\textbf{{{}}}") for cell in row) + r" \\")
    lines += [r"\hline", r"\end{tabular}", r"\par\smallskip", r"{\footnotesize", *map(escape, table.notes), r"\par}"]
    return "\n".join(lines) + "\n"


def _cell_text(cell: Cell, escape: Callable[[str], str], bold: str) -> str:
    return " / ".join(bold.format(escape(part.text)) if part.bold else escape(part.text) for part in cell)


WRITERS = {".csv": as_csv, ".json": as_json, ".md": as_markdown, ".tex": as_latex}
