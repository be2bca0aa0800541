"""What `evaluate` returns, and the forms that it takes."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, overload

from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.formats.escaping import escape_id
from mltc_toolkit.formats.runs.given import RunLike
from mltc_toolkit.runs.evaluation.groups import FREQUENCY, Groups
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.measures import Measure
from mltc_toolkit.runs.evaluation.mistakes import assigned_cutoff, label_figures, missed_and_wrong
from mltc_toolkit.runs.evaluation.significance import ALPHA, Inference
from mltc_toolkit.runs.reports.tables import BETTER, WORSE, Cell, Estimate, Table

if TYPE_CHECKING:
    import pandas

Format = Literal["table", "csv", "markdown", "latex", "json"]
#: For each document or label, its figures by name.
Details = dict[str, dict[str, Any]]
#: What `evaluate` was given. A score is a float for one run, and a dict for a collection of runs.
Given_co = TypeVar("Given_co", covariant=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Mapping[str, Any], Generic[Given_co]):
    """The result of `evaluate`: a mapping from each measure to its score.

    Where `evaluate` was given a list or a dict of runs, a score, an interval or a p-value is a
    dict by the runs' names.

    Attributes:
        runs: The runs' names.
        by: For each field that was asked for, an `Evaluation` of each of its groups.

    Examples:
        >>> from mltc_toolkit import evaluate
        >>> runs = {"old": {"d1": {"buses": 0.9}}, "new": {"d1": {"ferries": 0.8}}}
        >>> evaluate(runs, gold={"d1": {"ferries": 1}}, measures=["P@1"])["P@1"]
        {'old': 0.0, 'new': 1.0}
    """

    runs: Sequence[str]
    by: Mapping[str, Mapping[str, "Evaluation[Given_co]"]] = field(default_factory=dict)
    #: Whether a run was given alone, and not in a list or a dict.
    alone: bool
    measures: Sequence[Measure]
    judged: Sequence[Judged]
    inference: Inference
    #: Runs by measures.
    estimates: Sequence[Sequence[Estimate]]
    #: The thesaurus's name for each of the judged runs' labels.
    label_names: Sequence[str] | None = None
    #: The details that its tables and its JSON include.
    details: Sequence[Literal["document", "label"]] = ()
    #: Whether its tables show each measure's best score in bold.
    mark_best: bool = False

    @overload
    def __getitem__(self: "Evaluation[RunLike]", measure: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, measure: str) -> dict[str, float]: ...
    def __getitem__(self, measure: str) -> Any:
        spellings = {name.lower(): name for name in self}
        scores = self._by_measure(lambda estimate: estimate.value)
        return scores[spellings.get(str(measure).lower(), measure)]

    def __iter__(self) -> Iterator[str]:
        return map(str, self.measures)

    def __len__(self) -> int:
        return len(self.measures)

    @property
    def intervals(self) -> dict[str, Any]:
        """The bounds of each measure's 95% interval, if intervals were asked for."""
        return self._by_measure(lambda estimate: estimate.interval)

    @property
    def p_values(self) -> dict[str, dict[str, float]]:
        """For each measure that was tested, the p-value of each run against the baseline."""
        return self._by_measure(lambda estimate: estimate.p_value)

    @property
    def baseline(self) -> str:
        """The name of the run that the others are tested against."""
        return self.runs[self.inference.baseline]

    @property
    def documents(self) -> int:
        """The number of gold documents: in a band of frequency, those with one of its labels."""
        judged = self.judged[0]
        if judged.band is None:
            return len(judged.gold)
        return int((judged.within_band().gold.sizes > 0).sum())

    def to_pandas(self, per: Literal["run", "document", "label"] = "run") -> "pandas.DataFrame":
        """A row for each run and group, or for each run and document or label."""
        table = self._flat_table() if per == "run" else self.detail_table(per)
        return require("pandas", "pandas").DataFrame(table.flattened())

    def to_text(self, format: Format = "table") -> str:
        """The tables as `csv`, `markdown`, `latex` or `json`, or as a plain `table`."""
        if format == "json":
            return json.dumps([self._record(run) for run in range(len(self.runs))]) + "\n"
        details = [self.detail_table(kind) for kind in self.details]
        if format == "csv":
            if len(details) > 1:
                raise MltcError("CSV holds one table: give --per-document or --per-label.")
            return (details[0] if details else self._flat_table()).csv()
        tables = [*details, *self.tables()]
        if format == "markdown":
            return "\n".join(table.markdown() for table in tables)
        if format == "latex":
            return "\n".join(table.latex() for table in tables)
        if format == "table":
            parts = *map(Table.tab_separated, details), *map(Table.plain, self.tables())
            return "\n".join(parts)
        raise MltcError(f"Unknown format '{format}'. Known: table, csv, markdown, latex, json.")

    def __repr__(self) -> str:
        return replace(self, details=()).to_text().rstrip()

    def _repr_html_(self) -> str:
        return "".join(f"{table.html()}<p>{escape(table.note)}</p>" for table in self.tables())

    def grouped(self, groups: Groups) -> dict[str, "Evaluation[Given_co]"]:
        """The same evaluation in each group."""
        found = self.inference.estimates(list(groups.values()), self.measures)
        return {
            name: replace(self, judged=judged, estimates=estimates, by={}, details=())
            for (name, judged), estimates in zip(groups.items(), found, strict=True)
        }

    def assigned(self, run: int) -> Judged:
        """A run with the labels that count as assigned, where mistakes are named."""
        cutoff = assigned_cutoff(self.judged[run], self.measures)
        return self.judged[run].top(cutoff) if cutoff else self.judged[run]

    def shown_labels(self) -> list[str]:
        """The judged runs' labels by name, or failing that by id."""
        ids = self.judged[0].run.label_ids
        return [name or id_ for name, id_ in zip(self.label_names or ids, ids, strict=True)]

    def tables(self) -> list[Table]:
        """As papers print them: the runs' scores, and then those of each field's groups."""
        title = f"Scores on {self.documents:,} documents"
        tables = [Table("scores", title, ["Run", *self], self._rows(), self._note())]
        for name, groups in self.by.items():
            rows = [
                [group, part.documents, *row]
                for group, part in groups.items()
                for row in part._rows()
            ]
            heading = "Training documents" if name == FREQUENCY else name
            columns = [heading, "Documents", "Run", *self]
            tables.append(Table(f"by-{name}", f"Scores by {name}", columns, rows, self._note()))
        return tables

    def detail_table(self, kind: Literal["document", "label"]) -> Table:
        rows: list[list[Cell]] = []
        for run, name in enumerate(self.runs):
            details = self._details(run, kind, self.shown_labels())
            for identifier, figures in details.items():
                values = figures.values()
                cells = ("; ".join(value) if isinstance(value, list) else value for value in values)
                rows.append([name, identifier, *cells])
        columns = ["run", kind, *next(iter(details.values()), ())]
        return Table(kind, f"Scores by {kind}", columns, rows, digits=4)

    def _details(self, run: int, kind: str, labels: Sequence[str]) -> Details:
        """`labels` spells the missed and the wrong ones."""
        judged = self.judged[run]
        if kind == "label":
            ids = judged.run.label_ids
            names = self.label_names
            return {
                escape_id(ids[label]): ({"name": names[label]} if names else {}) | figures
                for label, figures in label_figures(judged.within_band()).items()
            }
        if kind != "document":
            raise MltcError(f"There are figures for each run, document or label, not '{kind}'.")
        columns = {str(m): m.values(judged).tolist() for m in self.measures if m.by_document}
        mistakes = missed_and_wrong(self.assigned(run).within_band())
        for name, pairs in zip(("missed", "wrong"), mistakes, strict=True):
            spelled = replace(pairs, label_ids=labels)
            columns[name] = [list(spelled.ranking(row)) for row in range(len(pairs))]
        return {
            document: {name: values[row] for name, values in columns.items()}
            for row, document in enumerate(judged.gold.document_ids)
        }

    def _by_measure(self, part: Callable[[Estimate], object]) -> dict[str, Any]:
        found = {}
        for measure, column in zip(self, zip(*self.estimates, strict=True), strict=True):
            pairs = zip(self.runs, map(part, column), strict=True)
            if by_run := {run: value for run, value in pairs if value is not None}:
                found[measure] = by_run[self.runs[0]] if self.alone else by_run
        return found

    def _rows(self) -> list[list[Cell]]:
        columns: list[Sequence[Estimate]] = list(zip(*self.estimates, strict=True))
        if self.mark_best:
            columns = list(map(_with_best_marked, columns, self.measures))
        return [list(row) for row in zip(self.runs, *columns, strict=True)]

    def _flat_table(self) -> Table:
        if not self.by:
            return Table("scores", "Scores", ["run", *self], self._rows())
        parts = [("", "all", self)]
        parts += [(name, *group) for name, groups in self.by.items() for group in groups.items()]
        rows: list[list[Cell]] = [
            [run, name, group, part.documents, *estimates]
            for name, group, part in parts
            for run, *estimates in part._rows()
        ]
        return Table("scores", "Scores", ["run", "by", "group", "documents", *self], rows)

    def _note(self) -> str:
        notes = ["In brackets: 95% bootstrap intervals."] if self.inference.intervals else []
        if tested := self.p_values:
            marks = "better" if self.inference.one_tailed else f"better and {WORSE} worse"
            how = f"paired {self.inference.name}, {self.inference.manner}, p < {ALPHA}"
            notes.append(f"{BETTER} {marks} than {self.baseline} ({how}).")
            if untested := [measure for measure in self if measure not in tested]:
                notes.append(f"Not tested: {', '.join(untested)}.")
        return " ".join(notes)

    def _record(self, run: int) -> dict[str, Any]:
        record = {"run": self.runs[run]} | self._figures(run)
        for kind in self.details:
            record[f"per_{kind}"] = self._details(run, kind, self.judged[run].run.label_ids)
        if self.by:
            record["by"] = {
                name: {
                    group: {"documents": part.documents} | part._figures(run)
                    for group, part in groups.items()
                }
                for name, groups in self.by.items()
            }
        return record

    def _figures(self, run: int) -> dict[str, Any]:
        estimates = list(zip(self, self.estimates[run], strict=True))
        figures: dict[str, Any] = {measure: estimate.value for measure, estimate in estimates}
        if self.inference.intervals:
            figures["intervals"] = {measure: estimate.interval for measure, estimate in estimates}
        if run != self.inference.baseline:
            figures["p_values"] = {
                measure: estimate.p_value
                for measure, estimate in estimates
                if estimate.p_value is not None
            }
        return figures


def _with_best_marked(column: Sequence[Estimate], measure: Measure) -> list[Estimate]:
    best = max(measure.sign * estimate.value for estimate in column)
    return [replace(estimate, is_best=measure.sign * estimate.value == best) for estimate in column]
