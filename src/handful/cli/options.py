"""The arguments that several commands share."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.core.errors import HandfulError, listed
from handful.core.machine import limited_to
from handful.core.notices import warn
from handful.methods.registry import BUILT_IN
from handful.tables.writing import FORMATS
from handful.teacher.options import KEY_VARIABLE, USUAL_CALLS, USUAL_CELLS

_FITTING, _FILES, _ANSWERS, _MACHINE = "Fitting", "Files", "Answers", "Machine"
_LABELS, _TEACHER = "Labels", "Teacher"


def _limit_threads(context: Context, threads: int | None) -> int | None:
    """Limit the threads while the command runs, which therefore need not look at the option."""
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
    str,
    Option(
        metavar="NAME",
        help=f"How to fit: {', '.join(BUILT_IN)}, or a plug-in's.",
        rich_help_panel=_FITTING,
    ),
]
Encoder = Annotated[
    str,
    Option(
        metavar="NAME",
        help="The model that reads the texts: default, fast, best, multilingual, a Hugging Face "
        "name or a folder. To train, also bilstm or words.",
        rich_help_panel=_FITTING,
    ),
]
Prefix = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="A prompt to put before each text, instead of the encoder's own.",
        rich_help_panel=_FITTING,
    ),
]
Labels = Annotated[
    list[str] | None,
    Option(
        "--labels",
        metavar='"A, B"',
        help="Labels that need no example, with commas between them. Repeatable.",
        rich_help_panel=_LABELS,
    ),
]
Unlabelled = Annotated[
    Path | None,
    Option(help="Texts like those you will predict, without labels.", rich_help_panel=_FITTING),
]
Descriptions = Annotated[
    Path | None,
    Option(help="A codebook: a sheet of labels and their descriptions.", rich_help_panel=_LABELS),
]
Background = Annotated[
    Path | None,
    Option(
        help="Labelled texts of another task, for a tuned method. Its labels are never predicted.",
        rich_help_panel=_FITTING,
    ),
]
Preset = Annotated[
    str,
    Option(
        metavar="NAME",
        help="The method's settings: default, or paper for those published.",
        rich_help_panel=_FITTING,
    ),
]
WordVectors = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="A word2vec, GloVe or fastText file, for --encoder bilstm or words.",
        rich_help_panel=_FITTING,
    ),
]
Pretrained = Annotated[
    str | None,
    Option(metavar="DIR", help="A folder that `handful pretrain` wrote.", rich_help_panel=_FITTING),
]
Device = Annotated[
    str,
    Option(
        metavar="NAME",
        help="cpu, cuda, cuda:N or mps. auto trains on CUDA if it can, and predicts on the CPU.",
        rich_help_panel=_MACHINE,
    ),
]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one of the method's settings. Repeatable.",
        rich_help_panel=_FITTING,
    ),
]
Seed = Annotated[
    int, Option(metavar="N", help="The same seed gives the same result.", rich_help_panel=_FITTING)
]

TextColumns = Annotated[
    list[str] | None,
    Option(
        "--text-column",
        metavar="COLUMN",
        help="The column with the text. Repeat it to join several, such as subject and body.",
        rich_help_panel=_FILES,
    ),
]
LabelColumns = Annotated[
    list[str] | None,
    Option(
        "--label-column",
        metavar="COLUMN",
        help="The column with the label. Repeat it for several questions, or with --multi-label.",
        rich_help_panel=_FILES,
    ),
]
ParentColumn = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="The column with each label's parent, for two levels.",
        rich_help_panel=_FILES,
    ),
]
Forget = Annotated[
    bool,
    Option(
        "--forget",
        help="Ignore the options and labels remembered from earlier runs.",
        rich_help_panel=_FITTING,
    ),
]
KeepCorrections = Annotated[
    bool,
    Option(
        "--keep-corrections",
        help="Take labels that were typed over predictions as your own.",
        rich_help_panel=_FILES,
    ),
]
Added = Annotated[
    list[Path] | None,
    Option(
        "--add", metavar="FILE", help="Another file of labelled rows to learn from. Repeatable."
    ),
]
Overwrite = Annotated[
    bool,
    Option(
        "--overwrite",
        help="Replace the output even if your labels or edits in it would be lost.",
        rich_help_panel=_FILES,
    ),
]
SheetName = Annotated[
    str | None,
    Option(
        "--sheet", metavar="NAME", help="The sheet to read in a workbook.", rich_help_panel=_FILES
    ),
]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The encoding of text files, such as cp1251.", rich_help_panel=_FILES
    ),
]
Separator = Annotated[
    str | None,
    Option(metavar="CHAR", help="What separates the cells of a text file.", rich_help_panel=_FILES),
]
HeaderRow = Annotated[
    int | None,
    Option(
        min=0,
        metavar="N",
        help="The row with the columns' names, or 0 for none.",
        rich_help_panel=_FILES,
    ),
]
Ignored = Annotated[
    list[str] | None,
    Option(
        "--ignore-label",
        metavar="VALUE",
        help="Treat this value, such as Uncategorised, as no label. Repeatable.",
        rich_help_panel=_FILES,
    ),
]
MultiLabel = Annotated[
    bool,
    Option(
        "--multi-label",
        help='A row may have several labels, as in "billing; refund".',
        rich_help_panel=_LABELS,
    ),
]
Clean = Annotated[
    str | None,
    Option(
        metavar="email",
        help="Ignore HTML, quoted replies and signatures. Output cells stay as they are.",
        rich_help_panel=_FITTING,
    ),
]
Window = Annotated[
    int | None,
    Option(
        metavar="WORDS",
        help="Read long texts whole, in windows of this length, instead of cutting them.",
        rich_help_panel=_FITTING,
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="The file to write. Without it, standard output.")
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help=f"{', '.join(FORMATS)} or table. By default, the output's extension decides.",
        rich_help_panel=_FILES,
    ),
]
ExactCsv = Annotated[
    bool,
    Option(
        "--exact-csv",
        help="Write cells unchanged, even those that a spreadsheet would run as formulas.",
        rich_help_panel=_FILES,
    ),
]
TopK = Annotated[
    int,
    Option(
        min=1,
        metavar="K",
        help="Give this many labels for each text, best first.",
        rich_help_panel=_ANSWERS,
    ),
]
Abstain = Annotated[
    bool,
    Option("--abstain", help="Give no label to a text that fits none.", rich_help_panel=_ANSWERS),
]
MinConfidence = Annotated[
    float,
    Option(
        metavar="P",
        help="Give no label below this confidence, from 0 to 1.",
        rich_help_panel=_ANSWERS,
    ),
]
Explain = Annotated[
    bool,
    Option(
        "--explain",
        help="Add the runner-up, the words that mattered and the nearest examples.",
        rich_help_panel=_ANSWERS,
    ),
]
Other = Annotated[
    str | None,
    Option(
        metavar="LABEL",
        help="Your catch-all label. It receives the texts that fit no other.",
        rich_help_panel=_LABELS,
    ),
]
Balance = Annotated[
    list[str] | None,
    Option(
        metavar="SHARES",
        help="The class balance: learn (the default), equal, or shares such as "
        '"spam=10%". Repeatable.',
        rich_help_panel=_LABELS,
    ),
]
Precision = Annotated[
    str,
    Option(
        metavar="TYPE",
        help="The encoder's arithmetic: int8, float32, or auto for int8 where that is safe.",
        rich_help_panel=_MACHINE,
    ),
]
Threads = Annotated[
    int | None,
    Option(
        min=1,
        metavar="N",
        callback=_limit_threads,
        help="The most cores to use.",
        rich_help_panel=_MACHINE,
    ),
]
NoExamples = Annotated[
    bool,
    Option(
        "--no-examples",
        help="Keep none of your texts in the model. It then cannot be updated or reported on.",
    ),
]
NoCache = Annotated[
    bool,
    Option("--no-cache", help="Neither read nor write the vector cache.", rich_help_panel=_MACHINE),
]
Teacher = Annotated[
    str,
    Option(
        metavar="MODEL",
        help="A language model to label some rows. Their texts are sent to it.",
        rich_help_panel=_TEACHER,
    ),
]
TeacherUrl = Annotated[
    str,
    Option(
        metavar="URL",
        help=f"Its server, such as http://localhost:11434/v1. Any key goes in {KEY_VARIABLE}.",
        rich_help_panel=_TEACHER,
    ),
]
TeacherColumn = Annotated[
    str,
    Option(
        metavar="COLUMN",
        help="Another model's answers, already in the sheet.",
        rich_help_panel=_TEACHER,
    ),
]
Budget = Annotated[
    int | None,
    Option(
        metavar="N",
        help=f"The most answers to take. By default {USUAL_CALLS}, or {USUAL_CELLS:,} of a column.",
        rich_help_panel=_TEACHER,
    ),
]
DropTeacher = Annotated[
    bool,
    Option(
        "--drop-teacher",
        help="Stop learning from a teacher's earlier answers.",
        rich_help_panel=_TEACHER,
    ),
]
ModelOutput = Annotated[Path, Option("--output", "-o", help="The folder to save the model in.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def parse_changes(changes: list[str] | None) -> dict[str, str]:
    for change in changes or ():
        if "=" not in change:
            raise HandfulError(f'--set takes KEY=VALUE, such as ridge=2, but was given "{change}".')
    pairs = [change.split("=", 1) for change in changes or ()]
    if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
        warn(f"--set names {listed(repeated)} more than once. Only the last value is used.")
    return dict(pairs)
