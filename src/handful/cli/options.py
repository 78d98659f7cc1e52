"""The arguments and options that several commands share, with their help texts."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.core.errors import HandfulError, listed
from handful.core.machine import limited_to
from handful.core.notices import warn
from handful.methods.registry import BUILT_IN
from handful.tables.writing import FORMATS
from handful.teacher.options import KEY_VARIABLE, USUAL_CALLS, USUAL_CELLS

# Each of these makes an `Option` that --help lists in the panel of that name.
_fitting = partial(Option, rich_help_panel="Fitting")
_files = partial(Option, rich_help_panel="Files")
_answers = partial(Option, rich_help_panel="Answers")
_machine = partial(Option, rich_help_panel="Machine")
_labels = partial(Option, rich_help_panel="Labels")
_teacher = partial(Option, rich_help_panel="Teacher")


def _limit_threads(context: Context, threads: int | None) -> int | None:
    """Apply --threads for as long as the command runs, so that no command has to read it."""
    context.with_resource(limited_to(threads))
    return threads


ExamplesFile = Annotated[
    Path,
    Argument(
        metavar="EXAMPLES", help="A sheet (.xlsx, .csv and others) or a project, with some labels."
    ),
]
ProjectFile = Annotated[Path, Argument(metavar="PROJECT", help="A project: a .handful file.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder that `handful fit` wrote.")]

Method = Annotated[
    str, _fitting(metavar="NAME", help=f"How to fit: {', '.join(BUILT_IN)}, or a plug-in's.")
]
Encoder = Annotated[
    str,
    _fitting(
        metavar="NAME",
        help="The model that reads the texts: default, fast, best, multilingual, a Hugging Face "
        "name or a folder. To train, also bilstm or words.",
    ),
]
Prefix = Annotated[
    str | None,
    _fitting(
        metavar="TEXT", help="A prompt to put before each text, instead of the encoder's own."
    ),
]
Labels = Annotated[
    list[str] | None,
    _labels(
        "--labels",
        metavar='"A, B"',
        help="Labels that need no example, with commas between them. Repeatable.",
    ),
]
Unlabelled = Annotated[
    Path | None, _fitting(help="Texts like those you will predict, without labels.")
]
Descriptions = Annotated[
    Path | None, _labels(help="A codebook: a sheet of labels and their descriptions.")
]
Background = Annotated[
    Path | None,
    _fitting(
        help="Labelled texts of another task, for a tuned method. Its labels are never predicted."
    ),
]
Preset = Annotated[
    str,
    _fitting(metavar="NAME", help="The method's settings: default, or paper for those published."),
]
WordVectors = Annotated[
    str | None,
    _fitting(
        metavar="FILE", help="A word2vec, GloVe or fastText file, for --encoder bilstm or words."
    ),
]
Pretrained = Annotated[
    str | None, _fitting(metavar="DIR", help="A folder that `handful pretrain` wrote.")
]
Device = Annotated[
    str,
    _machine(
        metavar="NAME",
        help="cpu, cuda, cuda:N or mps. auto trains on CUDA if it can, and predicts on the CPU.",
    ),
]
Changes = Annotated[
    list[str] | None,
    _fitting("--set", metavar="KEY=VALUE", help="Change one of the method's settings. Repeatable."),
]
Seed = Annotated[int, _fitting(metavar="N", help="The same seed gives the same result.")]

TextColumns = Annotated[
    list[str] | None,
    _files(
        "--text-column",
        metavar="COLUMN",
        help="The column with the text. Repeat it to join several, such as subject and body.",
    ),
]
LabelColumns = Annotated[
    list[str] | None,
    _files(
        "--label-column",
        metavar="COLUMN",
        help="The column with the label. Repeat it for several questions, or with --multi-label.",
    ),
]
ParentColumn = Annotated[
    str | None,
    _files(metavar="COLUMN", help="The column with each label's parent, for two levels."),
]
Forget = Annotated[
    bool, _fitting("--forget", help="Ignore the options and labels remembered from earlier runs.")
]
KeepCorrections = Annotated[
    bool,
    _files("--keep-corrections", help="Take labels that were typed over predictions as your own."),
]
Added = Annotated[
    list[Path] | None,
    Option(
        "--add", metavar="FILE", help="Another file of labelled rows to learn from. Repeatable."
    ),
]
Overwrite = Annotated[
    bool,
    _files(
        "--overwrite", help="Replace the output even if your labels or edits in it would be lost."
    ),
]
SheetName = Annotated[
    str | None, _files("--sheet", metavar="NAME", help="The sheet to read in a workbook.")
]
Encoding = Annotated[
    str | None, _files(metavar="NAME", help="The encoding of text files, such as cp1251.")
]
Separator = Annotated[
    str | None, _files(metavar="CHAR", help="What separates the cells of a text file.")
]
HeaderRow = Annotated[
    int | None, _files(min=0, metavar="N", help="The row with the columns' names, or 0 for none.")
]
Ignored = Annotated[
    list[str] | None,
    _files(
        "--ignore-label",
        metavar="VALUE",
        help="Treat this value, such as Uncategorised, as no label. Repeatable.",
    ),
]
MultiLabel = Annotated[
    bool, _labels("--multi-label", help='A row may have several labels, as in "billing; refund".')
]
Tones = Annotated[
    bool,
    _labels(
        "--tones", help='Several labels, each with a tone: "staff (positive); noise (negative)".'
    ),
]
Clean = Annotated[
    str | None,
    _fitting(
        metavar="email",
        help="Ignore HTML, quoted replies and signatures. Output cells stay as they are.",
    ),
]
Window = Annotated[
    int | None,
    _fitting(
        metavar="WORDS",
        help="Read texts in windows of this length, for a method that would cut long ones.",
    ),
]
ContextColumns = Annotated[
    list[str] | None,
    _fitting(
        metavar="COLUMN",
        help="A column that the model may use beside the text, such as a rating. Repeatable.",
    ),
]
NonAnswers = Annotated[
    list[str] | None,
    _fitting(metavar="TEXT", help="A text that says nothing, to be counted apart. Repeatable."),
]
RealAnswers = Annotated[
    list[str] | None,
    _fitting(metavar="TEXT", help="A text that is an answer, although it seems none. Repeatable."),
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="The file to write. Without it, standard output.")
]
Format = Annotated[
    str | None,
    _files(
        "--format",
        metavar="NAME",
        help=f"{', '.join(FORMATS)} or table. By default, the output's extension decides.",
    ),
]
ExactCsv = Annotated[
    bool,
    _files(
        "--exact-csv",
        help="Write cells unchanged, even those that a spreadsheet would run as formulas.",
    ),
]
TopK = Annotated[
    int, _answers(min=1, metavar="K", help="Give this many labels for each text, best first.")
]
Abstain = Annotated[bool, _answers("--abstain", help="Give no label to a text that fits none.")]
MinConfidence = Annotated[
    float, _answers(metavar="P", help="Give no label below this confidence, from 0 to 1.")
]
Explain = Annotated[
    bool,
    _answers(
        "--explain", help="Add the runner-up, the words that mattered and the nearest examples."
    ),
]
Other = Annotated[
    str | None,
    _labels(metavar="LABEL", help="Your catch-all label. It receives the texts that fit no other."),
]
Balance = Annotated[
    list[str] | None,
    _labels(
        metavar="SHARES",
        help="The class balance: learn (the default), equal, or shares such as "
        '"spam=10%". Repeatable.',
    ),
]
Precision = Annotated[
    str,
    _machine(
        metavar="TYPE",
        help="The encoder's arithmetic: int8, float32, or auto for int8 where that is safe.",
    ),
]
Threads = Annotated[
    int | None, _machine(min=1, metavar="N", callback=_limit_threads, help="The most cores to use.")
]
NoExamples = Annotated[
    bool,
    Option(
        "--no-examples",
        help="Keep none of your texts in the model. It then cannot be updated or reported on.",
    ),
]
NoCache = Annotated[bool, _machine("--no-cache", help="Neither read nor write the vector cache.")]
Teacher = Annotated[
    str,
    _teacher(
        metavar="MODEL", help="A language model to label some rows. Their texts are sent to it."
    ),
]
TeacherUrl = Annotated[
    str,
    _teacher(
        metavar="URL",
        help=f"Its server, such as http://localhost:11434/v1. Any key goes in {KEY_VARIABLE}.",
    ),
]
TeacherOption = Annotated[
    list[str] | None,
    _teacher(
        metavar="NAME=VALUE",
        help="A field for each request, such as reasoning_effort=none. Repeat it for more.",
    ),
]
TeacherColumn = Annotated[
    str, _teacher(metavar="COLUMN", help="Another model's answers, already in the sheet.")
]
Budget = Annotated[
    int | None,
    _teacher(
        metavar="N",
        help=f"The most calls. By default {USUAL_CALLS}, or {USUAL_CELLS:,} cells of a column.",
    ),
]
DropTeacher = Annotated[
    bool, _teacher("--drop-teacher", help="Stop learning from a teacher's earlier answers.")
]
ModelOutput = Annotated[Path, Option("--output", "-o", help="The folder to save the model in.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def parse_changes(changes: list[str] | None) -> dict[str, str]:
    """Map each key of the --set options to its value."""
    for change in changes or ():
        if "=" not in change:
            raise HandfulError(f'--set takes KEY=VALUE, such as ridge=2, but was given "{change}".')
    pairs = [change.split("=", 1) for change in changes or ()]
    if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
        warn(f"--set names {listed(repeated)} more than once. Only the last value is used.")
    return dict(pairs)
