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
_TEACHER = "Teacher"


def _limit_threads(context: Context, threads: int | None) -> int | None:
    """For as long as the command runs, which therefore need not look at the option."""
    context.with_resource(limited_to(threads))
    return threads


ExamplesFile = Annotated[
    Path,
    Argument(
        metavar="EXAMPLES", help="A sheet or a project. A row with no label is an unlabelled text."
    ),
]
ProjectFile = Annotated[Path, Argument(metavar="PROJECT", help="A .handful file.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder that `handful fit` wrote.")]

Method = Annotated[
    str, Option(help=f"One of: {', '.join(BUILT_IN)}, or a plug-in's.", rich_help_panel=_FITTING)
]
Encoder = Annotated[
    str,
    Option(
        help="default, fast, best, multilingual, bilstm, words, a hub name, or a folder.",
        rich_help_panel=_FITTING,
    ),
]
Prefix = Annotated[
    str | None,
    Option(help="What goes before each text, if not the encoder's own.", rich_help_panel=_FITTING),
]
Labels = Annotated[
    list[str] | None,
    Option(
        "--labels",
        metavar='"A, B"',
        help="Labels that need no example, with commas between them. Repeatable.",
        rich_help_panel=_FITTING,
    ),
]
Unlabelled = Annotated[
    Path | None,
    Option(help="Texts like those you will predict, without labels.", rich_help_panel=_FITTING),
]
Descriptions = Annotated[
    Path | None,
    Option(help="A file with the columns label and description.", rich_help_panel=_FITTING),
]
Background = Annotated[
    Path | None,
    Option(
        help="Labelled texts of another task, for a tuned method. Its labels are never predicted.",
        rich_help_panel=_FITTING,
    ),
]
Preset = Annotated[
    str, Option(help="default, or paper for the method as published.", rich_help_panel=_FITTING)
]
WordVectors = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="A word2vec, GloVe or fastText file, for --encoder bilstm.",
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
Seed = Annotated[int, Option(help="The same seed gives the same model.", rich_help_panel=_FITTING)]

TextColumns = Annotated[
    list[str] | None,
    Option(
        "--text-column",
        help="The column with the text. Repeat it to join several, such as subject and body.",
        rich_help_panel=_FILES,
    ),
]
LabelColumns = Annotated[
    list[str] | None,
    Option(
        "--label-column",
        help="The column with the label. Repeat it for several questions, or with --multi-label.",
        rich_help_panel=_FILES,
    ),
]
ParentColumn = Annotated[
    str | None,
    Option(help="The column with each label's parent, for two levels.", rich_help_panel=_FILES),
]
Forget = Annotated[
    bool,
    Option("--forget", help="Leave out the options that are remembered.", rich_help_panel=_FITTING),
]
Overwrite = Annotated[
    bool,
    Option(
        "--overwrite",
        help="Replace the output even if it holds labels that would be lost.",
        rich_help_panel=_FILES,
    ),
]
SheetName = Annotated[
    str | None, Option("--sheet", help="The sheet to read in a workbook.", rich_help_panel=_FILES)
]
Encoding = Annotated[
    str | None, Option(help="The encoding of text files, such as cp1251.", rich_help_panel=_FILES)
]
Separator = Annotated[
    str | None, Option(help="What separates the cells of a text file.", rich_help_panel=_FILES)
]
HeaderRow = Annotated[
    int | None,
    Option(min=0, help="The row with the columns' names, or 0 for none.", rich_help_panel=_FILES),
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
        rich_help_panel=_FITTING,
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
    Path | None,
    Option("--output", "-o", help="The file to write. Without it, standard output."),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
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
        min=1, help="Give this many labels for each text, best first.", rich_help_panel=_ANSWERS
    ),
]
Abstain = Annotated[
    bool,
    Option("--abstain", help="Give no label to a text that fits none.", rich_help_panel=_ANSWERS),
]
MinConfidence = Annotated[
    float,
    Option(help="Give no label below this confidence, from 0 to 1.", rich_help_panel=_ANSWERS),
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
        rich_help_panel=_FITTING,
    ),
]
Balance = Annotated[
    list[str] | None,
    Option(
        metavar="SHARES",
        help="How common each label is: learn (the default), equal, or shares such as "
        '"spam=10%". Repeatable.',
        rich_help_panel=_FITTING,
    ),
]
Precision = Annotated[
    str,
    Option(
        help="int8, float32, or auto for int8 where the encoder bears it.", rich_help_panel=_MACHINE
    ),
]
Threads = Annotated[
    int | None,
    Option(min=1, callback=_limit_threads, help="The most cores to use.", rich_help_panel=_MACHINE),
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
        metavar="MODEL", help="A language model to ask about some rows.", rich_help_panel=_TEACHER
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
        help=f"The most calls: {USUAL_CALLS} by default, or {USUAL_CELLS:,} answers of a column.",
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
Json = Annotated[bool, Option("--json", help="Print the figures as JSON.")]


def parsed_changes(changes: list[str] | None) -> dict[str, str]:
    for change in changes or ():
        if "=" not in change:
            raise HandfulError(f'--set takes KEY=VALUE, such as ridge=2, but was given "{change}".')
    pairs = [change.split("=", 1) for change in changes or ()]
    if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
        warn(f"--set names {listed(repeated)} more than once. Only the last value is used.")
    return dict(pairs)
