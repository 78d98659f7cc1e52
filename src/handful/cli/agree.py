"""`handful agree`"""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from handful.cli import options, shared
from handful.core.errors import HandfulError, counted
from handful.insight.agreement import Agreement, agreement_of


def agree(
    path: Annotated[Path, Argument(metavar="SHEET", help="Rows that two people labelled.")],
    as_json: options.Json = False,
    multi_label: options.MultiLabel = False,
    *,
    reader: shared.LabelsReader,
) -> None:
    """Measure how far two people's label columns agree."""
    if len(reader.label_columns) != 2:
        raise HandfulError("Name the two columns: --label-column FIRST --label-column SECOND.")
    first, second = replace(reader, multi_label=multi_label).each_labelled(path)
    found = agreement_of(first.labels, second.labels)
    print(json.dumps(asdict(found), indent=2) if as_json else agreement_in_words(found))


def agreement_in_words(found: Agreement) -> str:
    same = f"{found.same:.1%} of {counted(found.rows, 'row')} are the same."
    if found.kappa is None:
        return same
    return f"{same} Cohen's kappa is {found.kappa:.3f}, and Krippendorff's alpha {found.alpha:.3f}."
