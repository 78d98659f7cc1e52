"""`handful undo`"""

from handful.cli import options
from handful.cli.console import say
from handful.exchange.opening import load_project


def undo(path: options.ProjectFile) -> None:
    """Take back a project's last change, such as an added sheet or a merge."""
    project = load_project(path)
    step = project.undo()
    say(f"Undid {step.title}, of {step.time[:10]}.")
    if earlier := project.next_to_undo():
        say(f"The change before it was {earlier.title}.")
